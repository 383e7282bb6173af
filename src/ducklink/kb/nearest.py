"""Dense search over a store's names: the base's index, and the few vectors that edits have changed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ducklink._core.arrays import Array, best_in_lists, offsets_of, owners_of, places_in, take_ranges
from ducklink.embeddings.index import COPIES, VectorIndex
from ducklink.embeddings.vectors import QuantisedVectors, pair_cosines

_SHORTLIST = 4 * COPIES
"""The index ranks by one bit a dimension. This many times the rows wanted are ranked again by all eight."""


@dataclass(frozen=True)
class NameSearch:
    index: VectorIndex
    vectors: Callable[[Array], Array]
    """The current name vectors of some rows. A removed entity's are zeros."""
    unindexed_rows: Array
    """Sorted."""
    unindexed: QuantisedVectors

    def search(self, queries: Array, count: int, *, probes: int) -> Array:
        """The rows nearest each query, best first, padded with -1. More `probes` find more and cost more."""
        listed = np.sort(self.index.search(queries, _SHORTLIST * count, probes=probes))
        listed[:, 1:][listed[:, 1:] == listed[:, :-1]] = -1
        if len(self.unindexed_rows):
            listed[places_in(self.unindexed_rows, listed) >= 0] = -1
            listed = np.hstack(
                [listed, np.array([self._nearest_unindexed(query, count) for query in queries])]
            )
        offsets, rows = offsets_of((listed >= 0).sum(axis=1)), listed[listed >= 0]
        directions = QuantisedVectors.of(self.vectors(rows))
        cosines = pair_cosines(queries, offsets, directions, np.arange(len(rows)))
        offsets, best = best_in_lists(np.where(directions.scales > 0, cosines, -2), offsets, count)
        nearest = np.full((len(queries), count), -1)
        ranks = take_ranges(np.zeros(len(queries), np.int64), np.diff(offsets)).values
        nearest[owners_of(offsets), ranks] = np.where(directions.scales[best] > 0, rows[best], -1)
        return nearest

    def _nearest_unindexed(self, query: Array, count: int) -> Array:
        slots = np.arange(len(self.unindexed_rows))
        cosines = pair_cosines(query[None], offsets_of([len(slots)]), self.unindexed, slots)
        return self.unindexed_rows[np.argpartition(-cosines, min(count, len(slots)) - 1)[:count]]
