"""Count the documents in which two entities occur together."""

from collections.abc import Sequence

import numpy as np

from ducklink._core.arrays import Array

NEARBY_LINKS = 50
"""Two mentions with more links between them are not together, so a book does not pair all with all."""
_LEAST_PENDING = 1_000_000


class PairCounts:
    """Takes 16 bytes for each distinct pair."""

    def __init__(self) -> None:
        self._keys, self._counts = np.empty(0, np.int64), np.empty(0, np.int64)
        self._pending: list[Array] = []
        self._size = 0

    def add(self, entities: Sequence[int]) -> None:
        """Count one document, from the number of each link's entity, in the order of the text."""
        if len(entities) < 2:
            return
        numbers = np.array(entities, np.int64)
        steps = range(1, min(NEARBY_LINKS + 2, len(numbers)))
        firsts = np.concatenate([numbers[:-step] for step in steps])
        seconds = np.concatenate([numbers[step:] for step in steps])
        keys = np.minimum(firsts, seconds) << 32 | np.maximum(firsts, seconds)
        self._pending.append(np.unique(keys[firsts != seconds]))
        self._size += len(self._pending[-1])
        if self._size > max(_LEAST_PENDING, len(self._keys)):
            self._merge()

    def commonest(self) -> tuple[Array, Array, Array]:
        """Both entities and the count of each pair, the highest count first."""
        self._merge()
        order = np.argsort(-self._counts, kind="stable")
        return self._keys[order] >> 32, self._keys[order] & 0xFFFFFFFF, self._counts[order]

    def _merge(self) -> None:
        self._keys, places = np.unique(np.concatenate([self._keys, *self._pending]), return_inverse=True)
        weights = np.concatenate([self._counts, np.ones(self._size, np.int64)])
        self._counts = np.bincount(places, weights, len(self._keys)).astype(np.int64)
        self._pending, self._size = [], 0
