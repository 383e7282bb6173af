"""Pure measures over counts and arrays. All are fractions; `summary` turns them into percent."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

RESAMPLES = 1000
CALIBRATION_BINS = 10


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float


class Bin(NamedTuple):
    """The answers whose scores fall in one tenth of the range."""

    confidence: float
    accuracy: float
    answers: int


def scores(matched: float, predicted: float, gold: float) -> Scores:
    return macro(np.array([[matched, predicted, gold]], float))


def _row_scores(counts: Floats) -> Floats:
    """GERBIL's convention: with no match, all three are 1 if there was nothing to find or say, else 0."""
    matched, predicted, gold = np.hsplit(counts, 3)
    wholes = np.hstack([predicted, gold, (predicted + gold) / 2])
    unmatched = np.broadcast_to(predicted + gold == 0, wholes.shape).astype(float)
    return np.divide(matched, wholes, out=unmatched, where=matched > 0)


def micro(counts: Floats) -> Scores:
    """Scores of the summed counts. `counts` is (documents, 3): matched, predicted, gold."""
    return scores(*counts.sum(axis=0).tolist())


def macro(counts: Floats) -> Scores:
    """Each of the three averaged over documents, so F1 is not the harmonic mean of the other two."""
    return Scores(*_row_scores(counts).mean(axis=0).tolist())


def recall_of(totals: Floats) -> Floats:
    """`totals` is (..., 3): matched, predicted, gold. Recall of in-KB mentions is their accuracy."""
    return totals[..., 0] / totals[..., 2]


def f1_of(totals: Floats) -> Floats:
    return 2 * totals[..., 0] / (totals[..., 1] + totals[..., 2])


def bootstrap_interval(
    counts: Floats, statistic: Callable[[Floats], Floats], *, seed: int = 0
) -> tuple[float, float]:
    """The 95% percentile interval of a statistic of summed counts; `counts` is (documents, ...).

    Whole documents are drawn, because the mentions of one document are right or wrong together.
    """
    # Drawing from the distinct rows is the same distribution, and stays quick with a million documents.
    rows, repeats = np.unique(counts, axis=0, return_counts=True)
    generator, shares = np.random.default_rng(seed), repeats / len(counts)
    totals = [np.tensordot(generator.multinomial(len(counts), shares), rows, 1) for _ in range(RESAMPLES)]
    with np.errstate(invalid="ignore"):  # A draw without any in-KB mention has no accuracy.
        low, high = np.nanpercentile(statistic(np.array(totals)), [2.5, 97.5])
    return float(low), float(high)


def reliability(confidences: ArrayLike, right: ArrayLike) -> list[Bin]:
    """The bins of equal width that hold any answer."""
    confidences, right = np.asarray(confidences, float), np.asarray(right, float)
    edges = np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1]
    bins = np.searchsorted(edges, confidences)
    return [
        Bin(float(confidences[members].mean()), float(right[members].mean()), int(members.sum()))
        for members in (bins == index for index in np.unique(bins))
    ]


def calibration_error(confidences: ArrayLike, right: ArrayLike) -> float | None:
    """Expected calibration error: the gap between score and accuracy, averaged over the answers' bins."""
    bins = reliability(confidences, right)
    gaps = sum(item.answers * abs(item.confidence - item.accuracy) for item in bins)
    return gaps / sum(item.answers for item in bins) if bins else None


def precision_recall_curve(
    confidences: ArrayLike, right: ArrayLike, gold: int
) -> tuple[Floats, Floats, Floats]:
    """Each distinct score, falling, with the precision and recall of the links that reach it."""
    thresholds, groups = np.unique(-np.asarray(confidences, float), return_inverse=True)
    matched = np.bincount(groups, np.asarray(right, float)).cumsum()
    return -thresholds, matched / np.bincount(groups).cumsum(), matched / gold
