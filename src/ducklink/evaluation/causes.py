"""Why each error happened, in terms of what the user can do about it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from itertools import accumulate

from ducklink.evaluation.outcomes import Outcome


class Cause(Enum):
    WRONG_CANDIDATE = (
        "Wrong candidate chosen",
        "The right entity was a candidate. Labels, descriptions and edges all help to tell namesakes apart.",
    )
    NOT_A_CANDIDATE = (
        "Right entity not a candidate",
        "No name in the KB leads from this text to the entity. Add aliases, or train to learn them.",
    )
    FALSE_NIL = (
        "NIL for an entity in the KB",
        "The right entity was a candidate, but NIL seemed likelier. Train, or pass --no-nil.",
    )
    LINKED_NIL = (
        "Link for an entity outside the KB",
        "The label is NIL or unknown to the KB. Add the entity, or train with such examples.",
    )
    MISSED = ("Mention not found", "Nothing was linked here. Add the name as an alias, or train.")
    BOUNDARIES = (
        "Mention found with other boundaries",
        "A link overlaps the marked span without matching it. Training teaches which spans you mark.",
    )
    SPURIOUS = ("Link on unmarked text", "Either it is no mention, or the corpus left it unmarked.")
    UNJUDGED = (
        "Link on unmarked text of a partial document",
        "It counts against precision, but may well be right: only some mentions are marked here.",
    )
    NO_LIST = ("No candidate list given", "The corpus gives lists for other mentions but none for this one.")

    def __init__(self, title: str, advice: str) -> None:
        self.title = title
        self.advice = advice


def errors_by_cause(outcomes: Sequence[Outcome], *, spans_given: bool) -> dict[Cause, list[Outcome]]:
    """Each error once, with the commonest cause first."""
    overlaps_unmarked_link = _overlap_test(o for o in outcomes if not o.marked)
    overlaps_missed_mention = _overlap_test(o for o in outcomes if o.gold and o.link is None)
    errors: dict[Cause, list[Outcome]] = {}
    for outcome in outcomes:
        if outcome.hit or (not outcome.gold and outcome.entity is None):
            continue
        if not outcome.marked:
            if overlaps_missed_mention(outcome):
                continue  # One boundary error, which is counted at the mention.
            cause = Cause.SPURIOUS if outcome.judged else Cause.UNJUDGED
        elif outcome.link is not None:
            cause = _cause_of_wrong_answer(outcome)
        elif spans_given:
            cause = Cause.NO_LIST
        else:
            cause = Cause.BOUNDARIES if overlaps_unmarked_link(outcome) else Cause.MISSED
        errors.setdefault(cause, []).append(outcome)
    return dict(sorted(errors.items(), key=lambda item: -len(item[1])))


def _cause_of_wrong_answer(outcome: Outcome) -> Cause:
    if not outcome.gold:
        return Cause.LINKED_NIL
    if not outcome.among_candidates:
        return Cause.NOT_A_CANDIDATE
    return Cause.FALSE_NIL if outcome.said_nil else Cause.WRONG_CANDIDATE


def _overlap_test(others: Iterable[Outcome]) -> Callable[[Outcome], bool]:
    spans = sorted(((other.document, other.start), (other.document, other.end)) for other in others)
    starts = [start for start, _ in spans]
    reach = list(accumulate((end for _, end in spans), max))

    def overlaps(outcome: Outcome) -> bool:
        begun = bisect_left(starts, (outcome.document, outcome.end))
        return begun > 0 and reach[begun - 1] > (outcome.document, outcome.start)

    return overlaps
