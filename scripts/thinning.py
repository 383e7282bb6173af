"""A knowledge base with parts of it hidden, so that the shipped weights also suit poorer ones."""

import copy

import numpy as np

from ducklink._core.arrays import Array, Ragged, read_only
from ducklink.kb.segment import STATISTICS
from ducklink.kb.store import Store

PARTS = ("descriptions", "edges", "counts")
_STATISTICS_OF = {
    "descriptions": ("description_links",),
    "edges": ("in_degree", "out_degree"),
    "counts": ("alias_count", "popularity"),
}


class ThinnedStore(Store):
    """Without some of `PARTS`, and without the entities that the mask `absent` marks."""

    def __init__(
        self, store: Store, hidden: frozenset[str] = frozenset(), absent: Array | None = None
    ) -> None:
        vars(self).update(vars(store))
        self._hidden, self._absent = hidden, store.excluded()[1] if absent is None else read_only(absent)
        if "counts" in hidden:
            self.base = copy.copy(store.base)
            self.base.names = store.base.names._replace(
                counts=read_only(np.zeros_like(store.base.names.counts))
            )
            self.segments = [self.base]

    def excluded(self, types: tuple[str, ...] = ()) -> tuple[Array, Array]:
        return self._absent, self._absent

    def find(self, ids: list[str]) -> Array:
        rows = super().find(ids)
        return np.where(self._absent[rows], -1, rows)

    def take(self, array: str, rows: Array) -> Array:
        if array == "text_vectors" and "descriptions" in self._hidden:
            array = "name_vectors"
        taken = super().take(array, rows)
        if array == "statistics":
            taken[:, [STATISTICS.index(name) for part in self._hidden for name in _STATISTICS_OF[part]]] = 0
        return taken * 0 if array == "graph_vectors" and "edges" in self._hidden else taken

    def take_lists(self, name: str, rows: Array) -> Ragged:
        lists = super().take_lists(name, rows)
        if {"text_terms": "descriptions", "neighbours": "edges"}.get(name) in self._hidden:
            return Ragged(np.zeros_like(lists.offsets), lists.values[:0])
        return lists


def thinned_at_random(store: Store, rng: np.random.Generator) -> Store:
    """Each part is hidden half of the time, and at least one always is."""
    pattern = rng.integers(1, 2 ** len(PARTS))
    return ThinnedStore(store, frozenset(part for bit, part in enumerate(PARTS) if pattern >> bit & 1))


def with_entities_missing(store: Store, share: float, rng: np.random.Generator) -> Store:
    """The mentions of the missing entities become examples of NIL."""
    return ThinnedStore(store, absent=rng.random(store.rows) < share)
