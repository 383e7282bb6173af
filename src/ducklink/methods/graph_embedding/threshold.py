"""From a network's scores to a decision: link where the best score reaches a threshold, else answer NIL."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, best_in_lists, offsets_of, reduce_lists, take_ranges
from ducklink._core.lists import Lists
from ducklink.evaluation.metrics import precision_recall_curve
from ducklink.methods.graph_embedding.prior import Scored
from ducklink.ranking.decision import Decision


class LabelledScores(NamedTuple):
    """The score of each pair of a span and a candidate, and whether the pair is right."""

    offsets: Array
    scores: Array
    right: Array
    in_kb: Array
    """Whether each span has an entity, listed or not."""

    @classmethod
    def join(cls, parts: Sequence["LabelledScores"]) -> "LabelledScores":
        offsets, *rest = zip(*parts, strict=True)
        return cls(offsets_of(np.concatenate([*map(np.diff, offsets)])), *map(np.concatenate, rest))

    def take(self, spans: Array) -> "LabelledScores":
        offsets, pairs = take_ranges(self.offsets[spans], np.diff(self.offsets)[spans])
        return LabelledScores(offsets, self.scores[pairs], self.right[pairs], self.in_kb[spans])

    def sweep(self, mentions: int | None = None) -> tuple[float, float]:
        """The threshold with the best micro F1, and that F1. `mentions` overrides the gold count."""
        _, best = best_in_lists(self.scores, self.offsets, 1)
        if not len(best):
            return 0.0, 0.0
        gold = max(int(self.in_kb.sum()) if mentions is None else mentions, 1)
        scores, precisions, recalls = precision_recall_curve(self.scores[best], self.right[best], gold)
        f1 = 2 * precisions * recalls / np.maximum(precisions + recalls, 1e-12)
        chosen = int(f1.argmax())
        # If the best cut keeps every answer, there is no evidence against lower scores, so leave room.
        below = np.append(scores[1:], scores[-1] - 2 * np.ptp(self.scores) - 1e-3)[chosen]
        return float(scores[chosen] + below) / 2, float(f1[chosen])


@dataclass(frozen=True)
class Threshold:
    """A softmax over the candidates, NIL and "an entity not listed", in which NIL scores `value`."""

    value: float
    slope: float
    unlisted: float
    """The log odds of an entity that is not listed against NIL."""

    @classmethod
    def fit(cls, results: LabelledScores, mentions: int | None = None) -> "Threshold":
        """Choose the threshold by F1, then the slope and the odds of "not listed" by likelihood."""
        from scipy.optimize import minimize

        value, _ = results.sweep(mentions)
        results = results.take(np.flatnonzero(np.diff(results.offsets)))
        listed = reduce_lists(np.logical_or, results.right, results.offsets)
        spread = float(results.scores.std()) + 1e-6 if len(results.scores) else 1.0

        def of(point: Array) -> Threshold:
            return cls(value, float(np.exp(point[0])) / spread, float(point[1]))

        def cost(point: Array) -> float:
            pairs, nil, unlisted = of(point).probabilities(results.offsets, results.scores)
            truths = reduce_lists(np.add, pairs * results.right, results.offsets)
            truths = np.where(listed, truths, np.where(results.in_kb, unlisted, nil))
            # The prior keeps a few mentions that are all right from passing for certainty.
            return float(-np.log(truths + 1e-6).sum() + point @ point / 2)

        return of(minimize(cost, np.zeros(2), method="Nelder-Mead", options={"xatol": 0.01, "fatol": 0.1}).x)

    def probabilities(self, offsets: Array, scores: Array) -> tuple[Array, Array, Array]:
        """The probability of each pair; then for each span, that of NIL and that of an entity not listed."""
        logits = self.slope * (scores.astype(np.float64) - self.value)
        totals = np.logaddexp(
            reduce_lists(np.logaddexp, logits, offsets, -np.inf), np.logaddexp(0, self.unlisted)
        )
        return np.exp(logits - totals[Lists(offsets).owners]), np.exp(-totals), np.exp(self.unlisted - totals)

    def decide(self, scored: Scored) -> Decision:
        pairs, nil, _ = self.probabilities(scored.offsets, scored.scores)
        return Decision.sorted(
            scored.offsets, scored.rows, pairs, np.where(np.diff(scored.offsets), nil, 1.0)
        )
