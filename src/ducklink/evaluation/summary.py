"""The figures that `evaluate --json` prints. Shares are in percent, and `ece` lies between 0 and 1."""

from collections.abc import Sequence
from typing import Any

from ducklink.evaluation import gerbil, metrics
from ducklink.evaluation.outcomes import Outcome, is_scored
from ducklink.records import Document

Figures = dict[str, Any]


def percent(share: float) -> float:
    return round(100 * share, 1)


def share_of(flags: Sequence[bool]) -> float | None:
    return percent(sum(flags) / len(flags)) if flags else None


def judged_answers(outcomes: Sequence[Outcome]) -> tuple[list[float], list[bool]]:
    """The score of every answer whose truth is known, NIL included, and whether it was right."""
    answers = [(o.link.score, o.right) for o in outcomes if o.link and o.judged]
    return [score for score, _ in answers], [right for _, right in answers]


def answer_figures(outcomes: Sequence[Outcome], documents: Sequence[Document]) -> Figures:
    """The figures that need only labels and links."""
    marked = [outcome for outcome in outcomes if outcome.marked]
    scored = [*map(is_scored, documents)]
    counts = {rule: gerbil.count(outcomes, len(documents), rule)[scored] for rule in gerbil.RULES}
    counts["in_kb_weak"] = gerbil.count_weakly(outcomes, len(documents))[scored]
    in_kb, nil = counts["in_kb"], counts["nil"]
    right_nil, said_nil, gold_nil = nil.sum(axis=0).tolist()
    ece = metrics.calibration_error(*judged_answers(outcomes))
    return {
        "documents": sum(scored),
        "mentions": len(marked),
        "unlabelled": sum(m.is_unlabelled for document in documents for m in document.mentions or ()),
        "in_kb": sum(bool(outcome.gold) for outcome in marked),
        "labels_outside_kb": sum(o.label is not None and not o.gold for o in marked),
        "unanswered": sum(outcome.link is None for outcome in marked),
        "accuracy": share_of([outcome.hit for outcome in marked if outcome.gold]),
        "accuracy_nil": share_of([outcome.right for outcome in marked]),
        **_in_percent(metrics.micro(in_kb)),
        "accuracy_interval": [*map(percent, metrics.bootstrap_interval(in_kb, metrics.recall_of))],
        "f1_interval": [*map(percent, metrics.bootstrap_interval(in_kb, metrics.f1_of))],
        "nil_precision": percent(right_nil / said_nil) if said_nil else None,
        "nil_recall": percent(right_nil / gold_nil) if gold_nil else None,
        "ece": None if ece is None else round(ece, 4),
        "gerbil": {
            rule: {"micro": _in_percent(metrics.micro(rows)), "macro": _in_percent(metrics.macro(rows))}
            for rule, rows in counts.items()
        },
    }


def candidate_figures(outcomes: Sequence[Outcome]) -> Figures:
    """The figures that also need the linker's candidates and its training labels."""
    in_kb = [outcome for outcome in outcomes if outcome.gold]
    groups = {"seen": [o.hit for o in in_kb if o.seen], "unseen": [o.hit for o in in_kb if not o.seen]}
    return {
        "candidate_recall": share_of([outcome.among_candidates for outcome in in_kb]),
        "prior_accuracy": share_of([outcome.prior_right for outcome in in_kb]),
        **{name: {"mentions": len(hits), "accuracy": share_of(hits)} for name, hits in groups.items()},
    }


def _in_percent(scores: metrics.Scores) -> dict[str, float]:
    return {name: percent(value) for name, value in scores._asdict().items()}
