"""Fit a method's temperature and its confidence model, so that its probabilities mean what they say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ducklink._core.arrays import Array, Ragged, reduce_lists
from ducklink._core.mlp import MLP
from ducklink.ranking.candidate_batch import CandidateBatch
from ducklink.ranking.confidence import LISTED, NIL, OUTCOMES, UNLISTED, confidence_inputs
from ducklink.training.examples import is_gold
from ducklink.training.optimiser import ListwiseExamples, OptimiserSettings, fit_mlp


@dataclass(frozen=True)
class LabelledBatch:
    batch: CandidateBatch
    gold: Ragged
    """Each mention's acceptable rows; none for NIL."""
    weights: Array
    """How much each mention counts."""

    def right(self) -> Array:
        return is_gold(self.gold, self.batch.lists.offsets, self.batch.rows)

    def outcomes(self) -> Array:
        listed = reduce_lists(np.logical_or, self.right(), self.batch.lists.offsets)
        return np.where(listed, LISTED, np.where(np.diff(self.gold.offsets), UNLISTED, NIL))

    def scaled(self, factor: float) -> "LabelledBatch":
        return replace(self, batch=replace(self.batch, scores=self.batch.scores * np.float32(factor)))

    def as_nil(self, weight: float) -> "LabelledBatch":
        """The same mentions as if the KB lacked their entities."""
        no_gold = Ragged(np.zeros_like(self.gold.offsets), self.gold.values[:0])
        return LabelledBatch(self.batch.only(~self.right()), no_gold, self.weights * weight)


def fit_scale(parts: Sequence[LabelledBatch], scales: Array, prior: float) -> float:
    """The factor for the scores that best predicts whether the first candidate is right.

    Args:
        parts: Ranked mentions that the ranking model has not learnt from.
        scales: The factors to try.
        prior: How firmly the factor is held near 1 where there are few mentions.
    """
    losses = prior * np.log(scales) ** 2
    for part in parts:
        lists, scores = part.batch.lists, part.batch.scores
        leads = (lists.margin(scores) == 0) & (part.outcomes() == LISTED)[lists.owners]
        right = part.right()[leads]
        for number, scale in enumerate(scales):
            probabilities = lists.softmax(scale * scores)[leads]
            losses[number] -= np.log(np.where(right, probabilities, 1 - probabilities) + 1e-3).sum()
    return float(scales[losses.argmin()])


def fit_confidence(
    start: MLP, parts: Sequence[LabelledBatch], settings: OptimiserSettings, rng: np.random.Generator
) -> MLP:
    """Fit `start`, on the inputs that it has, to tell each mention's outcome from its best candidate."""
    examples = []
    for part in parts:
        mentions, features = confidence_inputs(part.batch)
        inputs, outcomes = np.ascontiguousarray(start.matrix(features).T), part.outcomes()[mentions]
        examples.append(ListwiseExamples.of_classes(inputs, outcomes, len(OUTCOMES), part.weights[mentions]))
    return fit_mlp(start, ListwiseExamples.join(examples), settings, rng) if examples else start
