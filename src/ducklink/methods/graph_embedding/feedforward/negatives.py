"""Negative examples: entities whose name shares a lemma with the span."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from ducklink._core.arrays import Array, Ragged, group_lists, owners_of
from ducklink.kb.store import Store
from ducklink.methods.graph_embedding.limits import PositiveInt
from ducklink.methods.graph_embedding.vectors import EntityVectors, entity_links

Sampler = Literal["random", "closest"]

_DAMPING, _ITERATIONS = 0.85, 50
_OVERSAMPLING = 3
"""Pruning looks at this many times the entities wanted."""


@dataclass(frozen=True)
class NegativeSettings:
    count: PositiveInt = 10
    sampler: Sampler = "closest"
    """`closest` ranks by shared lemmas × PageRank / the name's length."""
    nearest_cosine: float = 0.8
    """`closest` leaves out entities whose graph vector is nearer than this to the right one's."""


def pagerank(graph: Ragged) -> Array:
    """PageRank, where list `i` holds the nodes that `i` links to. A dangling node links to all."""
    nodes, degrees = len(graph.offsets) - 1, np.diff(graph.offsets)
    shares = 1 / degrees[owners_of(graph.offsets)]
    inflow = sparse.csc_array((shares, graph.values, graph.offsets), shape=(nodes, nodes))
    ranks = np.full(nodes, 1 / nodes)
    for _ in range(_ITERATIONS):
        ranks = _DAMPING * (inflow @ ranks)
        ranks += (1 - ranks.sum()) / nodes
    return ranks


class Negatives:
    """Lemmas are the KB's word stems, which join a word and its plural."""

    def __init__(self, store: Store, graph: EntityVectors | None) -> None:
        offsets, lemmas = store.take_lists("name_terms", np.arange(store.rows))
        present = ~np.isin(owners_of(offsets), store.removed_rows)
        order = np.argsort(lemmas[present], kind="stable")
        self._lemmas, self._rows = lemmas[present][order], owners_of(offsets)[present][order]
        self._base_scores = pagerank(group_lists(*entity_links(store), store.rows)) / np.maximum(
            np.diff(offsets), 1
        )
        self._graph = graph

    def draw(
        self, lemmas: Array, gold: Array, settings: NegativeSettings, random: np.random.Generator
    ) -> Array:
        """Up to `settings.count` rows for one span. `gold` holds its acceptable rows, if any."""
        rows, shared = self._sharing_lemmas(np.unique(lemmas))
        wrong = ~np.isin(rows, gold)
        rows, shared = rows[wrong], shared[wrong]
        if settings.sampler == "random":
            return random.choice(rows, min(settings.count, len(rows)), replace=False)
        rows = _best(rows, shared * self._base_scores[rows], _OVERSAMPLING * settings.count)
        if self._graph is not None and len(gold):
            rows = rows[(self._graph(rows) @ self._graph(gold).T).max(axis=1) <= settings.nearest_cosine]
        return rows[: settings.count]

    def _sharing_lemmas(self, lemmas: Array) -> tuple[Array, Array]:
        ranges = zip(
            *(np.searchsorted(self._lemmas, lemmas, side) for side in ("left", "right")), strict=True
        )
        postings = [self._rows[start:end] for start, end in ranges]
        return np.unique(np.concatenate([self._rows[:0], *postings]), return_counts=True)


def _best(rows: Array, scores: Array, count: int) -> Array:
    if len(rows) > count:
        near = scores >= np.partition(scores, -count)[-count]
        rows, scores = rows[near], scores[near]
    return rows[np.argsort(-scores, kind="stable")[:count]]
