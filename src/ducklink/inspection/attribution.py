"""Share out the gap between two candidates' scores among the ranker's inputs, by integrated gradients.

Sundararajan, Taly and Yan (2017), with the rival as the baseline. One layer of rectified units has the
integral in closed form, so the shares add up to the gap exactly.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.mlp import MLP
from ducklink.features.registry import KINDS, kind_of
from ducklink.ranking.given import DEFERENCE
from ducklink.ranking.ranker import CandidateBatch, Ranker

_LOCAL_SCORE = "local_score"
"""The input through which the local pass reaches the rounds of voting."""


def mean_slopes(network: MLP, start: Array, end: Array) -> Array:
    """The first output's slope along each input, averaged over the straight way from `start` to `end`."""
    linear, hidden, hidden_bias, output, _ = (values.astype(np.float64) for values in network.weights)
    before, after = start @ hidden + hidden_bias, end @ hidden + hidden_bias
    active = np.divide(
        after.clip(0) - before.clip(0), after - before, out=(before > 0) * 1.0, where=after != before
    )
    return linear[:, 0] + hidden @ (active * output[:, 0])


@dataclass(frozen=True)
class Trace:
    """One span's candidates as the ranker saw them: on entering, and in the last round."""

    ranker: Ranker
    entered: CandidateBatch
    ranked: CandidateBatch
    span: int

    def gap(self, row: int, rival: int) -> dict[str, float]:
        """How much each input puts the entity at `row` ahead of `rival`, largest first."""
        last, local = self.ranker.rounds[-1], self.ranker.local
        slopes, steps = self._way(last, self.ranked, rival, row)
        shares = dict(zip(last.inputs, (slopes * steps).tolist(), strict=True))
        if shares.pop(_LOCAL_SCORE, None) is not None:
            worth = slopes[last.inputs.index(_LOCAL_SCORE)] * self._local_scale
            slopes, steps = self._way(local, self.entered, rival, row)
            for name, share in zip(local.inputs, (worth * slopes * steps).tolist(), strict=True):
                shares[name] = shares.get(name, 0) + share
        if DEFERENCE in self.ranked.evidence:
            shares[DEFERENCE] = float(
                np.diff(self._evidence(self.ranked, np.array([rival, row]))[DEFERENCE])[0]
            )
        return {name: shares[name] for name in sorted(shares, key=lambda n: -abs(shares[n])) if shares[name]}

    def log_odds(self, row: int, rival: int) -> float:
        """The gap itself, as the ranker scored it."""
        assert self.ranked.scores is not None
        own, other = self.ranked.scores[self._places(self.ranked, np.array([row, rival]))].tolist()
        return own - other

    def _way(self, network: MLP, contest: CandidateBatch, start: int, end: int) -> tuple[Array, Array]:
        """The mean slopes and the change of the inputs from one entity to another."""
        first, last = network.matrix(self._evidence(contest, np.array([start, end]))).astype(np.float64).T
        return mean_slopes(network, first, last), last - first

    @cached_property
    def _local_scale(self) -> float:
        """How much `_LOCAL_SCORE` moves with the local network's output."""
        rows = self.ranked.rows[self._pairs(self.ranked)]
        spread = np.ptp(self.ranker.local(self._evidence(self.entered, rows))[:, 0])
        return float(np.ptp(self._evidence(self.ranked, rows)[_LOCAL_SCORE]) / spread) if spread else 0.0

    def _pairs(self, contest: CandidateBatch) -> slice:
        return slice(*contest.lists.offsets[self.span : self.span + 2])

    def _places(self, contest: CandidateBatch, rows: Array) -> Array:
        pairs = self._pairs(contest)
        return pairs.start + np.argmax(contest.rows[pairs] == rows[:, None], axis=1)

    def _evidence(self, contest: CandidateBatch, rows: Array) -> dict[str, Array]:
        places = self._places(contest, rows)
        return {name: values[places] for name, values in contest.evidence.items()}


def by_kind(shares: Mapping[str, float]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for name, share in shares.items():
        totals[kind_of(name)] += share
    return {kind: totals[kind] for kind in KINDS if kind in totals}
