"""Share out the gap between two candidates' scores among the ranker's inputs, by integrated gradients.

Sundararajan, Taly and Yan (2017), with the rival as the baseline. One layer of rectified units has the
integral in closed form, so the shares add up to the gap exactly.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.mlp import MLP
from ducklink.features.registry import CANDIDATE_FEATURES, FAMILIES
from ducklink.ranking.candidate_batch import CandidateBatch
from ducklink.ranking.given import DEFERENCE
from ducklink.ranking.ranker import LOCAL_SCORE_SCALE, Ranker

_LOCAL_SCORE = "local_score"
"""The input through which the local pass reaches the collective ones."""


def mean_slopes(network: MLP, start: Array, end: Array, contrast: Array | None = None) -> Array:
    """The slope along each input, averaged over the straight way from `start` to `end`.

    It is the slope of `outputs @ contrast`, or by default of the first output.
    """
    linear, hidden, hidden_bias, output, _ = (values.astype(np.float64) for values in network.weights)
    contrast = np.eye(output.shape[1])[0] if contrast is None else contrast
    before, after = start @ hidden + hidden_bias, end @ hidden + hidden_bias
    active = np.divide(
        after.clip(0) - before.clip(0), after - before, out=(before > 0) * 1.0, where=after != before
    )
    return linear @ contrast + hidden @ (active * (output @ contrast))


@dataclass(frozen=True)
class Trace:
    """One span's candidates as the ranker saw them: on entering, and in the last round."""

    ranker: Ranker
    entered: CandidateBatch
    ranked: CandidateBatch
    span: int

    def gap(self, row: int, rival: int) -> dict[str, float]:
        """How much each input puts the entity at `row` ahead of `rival`, largest first."""
        last, local = self.ranker.passes[-1], self.ranker.passes[0]
        slopes, steps = self._path(last, self.ranked, rival, row)
        shares = dict(zip(last.inputs, (slopes * steps).tolist(), strict=True))
        if shares.pop(_LOCAL_SCORE, None) is not None:
            worth = slopes[last.inputs.index(_LOCAL_SCORE)] / LOCAL_SCORE_SCALE
            slopes, steps = self._path(local, self.entered, rival, row)
            for name, share in zip(local.inputs, (worth * slopes * steps).tolist(), strict=True):
                shares[name] = shares.get(name, 0) + share
        if DEFERENCE in self.ranked.features:
            shares[DEFERENCE] = float(
                np.diff(self._features(self.ranked, np.array([rival, row]))[DEFERENCE])[0]
            )
        return {name: shares[name] for name in sorted(shares, key=lambda n: -abs(shares[n])) if shares[name]}

    def has(self, row: int) -> bool:
        """Whether the ranker scored the entity. A rule or a label may bring one that it did not."""
        return row in self.ranked.rows[self._pairs(self.ranked)]

    def log_odds(self, row: int, rival: int) -> float:
        """The gap itself, as the ranker scored it."""
        own, other = self.ranked.scores[self._places(self.ranked, np.array([row, rival]))].tolist()
        return own - other

    def _path(self, network: MLP, batch: CandidateBatch, start: int, end: int) -> tuple[Array, Array]:
        """The mean slopes and the change of the inputs from one entity to another."""
        first, last = network.matrix(self._features(batch, np.array([start, end]))).astype(np.float64).T
        return mean_slopes(network, first, last), last - first

    def _pairs(self, batch: CandidateBatch) -> slice:
        return slice(*batch.lists.offsets[self.span : self.span + 2])

    def _places(self, batch: CandidateBatch, rows: Array) -> Array:
        pairs = self._pairs(batch)
        return pairs.start + np.argmax(batch.rows[pairs] == rows[:, None], axis=1)

    def _features(self, batch: CandidateBatch, rows: Array) -> dict[str, Array]:
        places = self._places(batch, rows)
        return {name: values[places] for name, values in batch.features.items()}


def by_family(shares: Mapping[str, float]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for name, share in shares.items():
        totals[CANDIDATE_FEATURES[name].family] += share
    return {family: totals[family] for family in FAMILIES if family in totals}
