"""Where two linkers differ on the same documents, and whether the gap is more than chance."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from ducklink.evaluation import gerbil, metrics
from ducklink.evaluation.evaluator import Evaluation
from ducklink.evaluation.outcomes import Outcome, is_scored
from ducklink.evaluation.summary import Figures, percent

_HEADLINES = ("in_kb", "accuracy", "accuracy_nil", "precision", "recall", "f1", "candidate_recall", "ece")
_Key = tuple[int, int, int, int]


def compare(this: Evaluation, other: Evaluation) -> Figures:
    """Compare two evaluations of the same documents.

    Returns:
        The other linker's main figures; this one's lead in accuracy and F1, with paired bootstrap
        intervals; and each span on which their entities differ.
    """
    pair = [gerbil.count(evaluation.outcomes, len(this.documents)) for evaluation in (this, other)]
    counts = np.stack(pair, axis=1)[[*map(is_scored, this.documents)]]
    differences = list(_differences(this, other))
    verdicts = Counter(difference["right"] for difference in differences)
    return {
        **{name: other.figures[name] for name in _HEADLINES},
        "accuracy_lead": _lead(counts, metrics.recall_of),
        "f1_lead": _lead(counts, metrics.f1_of),
        "only_this_right": verdicts["this"],
        "only_other_right": verdicts["other"],
        "differences": differences,
    }


def _lead(counts: metrics.Floats, measure: Callable[[metrics.Floats], metrics.Floats]) -> Figures:
    """`counts` is (documents, 2, 3), so that each resample holds the same documents for both linkers."""

    def gap(totals: metrics.Floats) -> metrics.Floats:
        return measure(totals[..., 0, :]) - measure(totals[..., 1, :])

    interval = metrics.bootstrap_interval(counts, gap)
    return {"points": percent(float(gap(counts.sum(axis=0)))), "interval": [*map(percent, interval)]}


def _differences(this: Evaluation, other: Evaluation) -> Iterator[Figures]:
    ours, theirs = _by_span(this), _by_span(other)
    for key in sorted(ours.keys() | theirs.keys()):
        number, start, end, _ = key
        absent = Outcome(number, start, end, None, marked=False)
        first, second = ours.get(key, absent), theirs.get(key, absent)
        if first.entity != second.entity:
            document = this.documents[number]
            yield {
                "document": document.id,
                "position": number,
                "start": start,
                "end": end,
                "text": document.text[start:end],
                "gold": list(first.gold or second.gold),
                "this": first.entity,
                "other": second.entity,
                "right": _verdict(first, second),
            }


def _by_span(evaluation: Evaluation) -> dict[_Key, Outcome]:
    repeats: Counter[tuple[int, int, int]] = Counter()
    keyed = {}
    for outcome in evaluation.outcomes:
        span = outcome.document, outcome.start, outcome.end
        repeats[span] += 1
        keyed[*span, repeats[span]] = outcome
    return keyed


def _verdict(first: Outcome, second: Outcome) -> str:
    if not (first.judged and second.judged):
        return "unknown"
    # Here no link at all is as good as NIL wherever the KB has no right entity.
    this, other = (o.hit or (not o.gold and o.entity is None) for o in (first, second))
    return ("both" if other else "this") if this else ("other" if other else "neither")
