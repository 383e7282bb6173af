"""Random walks over an undirected graph, a batch at a time."""

import numpy as np

from ducklink._core.arrays import Array, Ragged
from ducklink._core.kernels import kernel
from ducklink.graph.draws import draw_below, draw_fraction


class Walker:
    """Steps to a neighbour with weight `degree ** -hub_damping`, which at 0 is a uniform choice."""

    def __init__(self, graph: Ragged, length: int, hub_damping: float = 0.0) -> None:
        self._graph = graph
        self._length = length
        degrees = np.diff(graph.offsets)
        self.starts = np.flatnonzero(degrees).astype(np.int32)
        """The nodes that a walk can start from: those with a neighbour."""
        self._log_weights = self._log_ceilings = np.empty(0, np.float32)
        if hub_damping:
            self._log_weights = (-hub_damping * np.log(np.maximum(degrees, 1))).astype(np.float32)
            self._log_ceilings = _highest_among_neighbours(*graph, self._log_weights)

    def walk(self, starts: Array, key: int) -> Array:
        """One walk from each of `starts`, some of `self.starts`, as node numbers (starts, length)."""
        walks = np.empty((len(starts), self._length), np.int32)
        walks[:, 0] = starts
        _extend(walks, *self._graph, self._log_weights, self._log_ceilings, key)
        return walks


@kernel
def _highest_among_neighbours(offsets: Array, neighbours: Array, values: Array) -> Array:
    highest = np.full(len(values), -np.inf, np.float32)
    for node in range(len(values)):
        for edge in range(offsets[node], offsets[node + 1]):
            highest[node] = max(highest[node], values[neighbours[edge]])
    return highest


@kernel
def _extend(
    walks: Array, offsets: Array, neighbours: Array, log_weights: Array, log_ceilings: Array, key: int
) -> None:
    """Fill in each walk from its first node; with weights, by rejecting uniform proposals."""
    draws = 0
    # All walks take a step before any takes the next, so that their cache misses overlap.
    for step in range(1, walks.shape[1]):
        for walk in range(len(walks)):
            here = walks[walk, step - 1]
            first, degree = offsets[here], offsets[here + 1] - offsets[here]
            while True:
                draws += 2
                there = neighbours[first + draw_below(key, draws, degree)]
                if len(log_weights) == 0:
                    break
                if draw_fraction(key, draws + 1) < np.exp(log_weights[there] - log_ceilings[here]):
                    break
            walks[walk, step] = there
