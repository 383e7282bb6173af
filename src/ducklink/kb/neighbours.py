"""What a segment keeps of the graph. Two entities are tied by an edge or a citation, in either direction."""

import numpy as np

from ducklink._core.arrays import (
    Array,
    Ragged,
    join_lists,
    keep_in_lists,
    offsets_of,
    owners_of,
    take_lists,
    take_ranges,
)
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.simd import prefetch
from ducklink._core.threads import map_in_order
from ducklink.embeddings.vectors import QuantisedVectors, dot, quantise, sum_rows
from ducklink.graph.adjacency import undirected_adjacency
from ducklink.graph.deepwalk import WalkSettings, deepwalk

MAX_NEIGHBOURS = 32
"""Each entity keeps the neighbours nearest to it in subject. In a large KB most other ties are incidental."""
WALKED_NEIGHBOURS = 8
"""Walks follow the ties that are among this many nearest at either end."""
WALKED = 2_000_000
"""Of a larger graph only this many of the best connected entities are walked."""
_SUBJECT_DIMENSIONS = 64
"""The leading ones of a text vector tell subjects apart as well as all do, and fill one cache line."""
_FETCHED_AHEAD = 16
_SPREADING_ROUNDS = 4
_ROWS_AT_ONCE = 1 << 16


def specificity(degrees: Array, entities: int) -> Array:
    """How much it means to share this entity as a neighbour: 1 for a leaf, near 0 for a hub."""
    return (1 - np.log1p(degrees) / np.log(entities + 20)).clip(0).astype(np.float32)


def degrees_of(specificities: Array, entities: int) -> Array:
    """The inverse of `specificity`."""
    return np.rint(np.expm1((1 - specificities.astype(np.float64)) * np.log(entities + 20)))


def subjects_of(text_vectors: Array) -> QuantisedVectors:
    return QuantisedVectors.of(np.array(text_vectors[:, :_SUBJECT_DIMENSIONS]))


def nearest_neighbours(graph: Ragged, subjects: QuantisedVectors, threads: int = 1) -> Ragged:
    """Each node's `MAX_NEIGHBOURS` nearest in subject, nearest first."""

    def nearest(start: int) -> Ragged:
        offsets = graph.offsets[start : start + _ROWS_AT_ONCE + 1]
        kept = offsets_of(np.minimum(np.diff(offsets), MAX_NEIGHBOURS))
        return Ragged(kept, _nearest(offsets, neighbours, start, subjects, kept))

    neighbours = graph.values.astype(np.int32, copy=False)
    starts = iter(range(0, max(len(graph.offsets) - 1, 1), _ROWS_AT_ONCE))
    return join_lists([*map_in_order(nearest, starts, threads)])


@kernel
def _nearest(offsets: Array, neighbours: Array, first: int, subjects: QuantisedVectors, kept: Array) -> Array:
    chosen, cosines = np.empty(kept[-1], np.int32), np.empty(MAX_NEIGHBOURS, np.float32)
    values, scales = subjects
    for node in range(len(offsets) - 1):
        cosines.fill(-np.inf)
        best = chosen[kept[node] : kept[node + 1]]
        for position in range(offsets[node], offsets[node + 1]):
            coming = neighbours[min(position + _FETCHED_AHEAD, len(neighbours) - 1)]
            prefetch(values, coming * values.shape[1])
            prefetch(values, (coming + 1) * values.shape[1] - 1)
            prefetch(scales, coming)
            other = neighbours[position]
            _insert(best, cosines, other, dot(values[first + node], values[other]) * scales[other])
    return chosen


@subkernel
def _insert(best: Array, scores: Array, node: int, score: float) -> None:
    """Keep `best` in the order of its falling `scores`."""
    place = len(best) - 1
    if score > scores[place]:
        while place and score > scores[place - 1]:
            best[place], scores[place] = best[place - 1], scores[place - 1]
            place -= 1
        best[place], scores[place] = node, score


def walked_graph(nearest: Ragged) -> Ragged:
    pieces = []
    for nodes in _runs(np.arange(len(nearest.offsets) - 1)):
        starts = nearest.offsets[nodes]
        offsets, places = take_ranges(
            starts, np.minimum(nearest.offsets[nodes + 1] - starts, WALKED_NEIGHBOURS)
        )
        pieces.append(np.array([nodes[owners_of(offsets)], nearest.values[places]], np.int32))
    subjects, objects = np.concatenate(pieces, axis=1)
    return undirected_adjacency(subjects, objects, len(nearest.offsets) - 1)


def walk_settings(nodes: int) -> WalkSettings:
    """Small graphs can afford many walks from each node; large ones get few."""
    length = 20
    walks = int(np.clip(25_000_000 // (max(nodes, 1) * length), 3, 40))
    return WalkSettings(dim=64, walks=walks, length=length)


def walk_core(graph: Ragged, *, seed: int, threads: int) -> Array:
    """Quantised DeepWalk vectors for the `WALKED` best connected nodes, and zeros for the rest."""
    degrees = np.diff(graph.offsets)
    core = np.sort(np.argsort(-degrees, kind="stable")[:WALKED])
    walked = graph if len(core) == len(degrees) else _among(graph, core)
    linked = np.flatnonzero(np.diff(walked.offsets))
    learnt = deepwalk(walked, walk_settings(len(linked)), seed=seed, threads=threads)
    # Skip-gram vectors share one large component, which would make any two entities agree.
    shared = (learnt.sum(axis=0, dtype=np.float64) / max(len(linked), 1)).astype(np.float32)
    vectors = np.zeros((len(degrees), learnt.shape[1]), np.int8)
    for nodes in _runs(linked):
        vectors[core[nodes]] = quantise(learnt[nodes] - shared)
    return vectors


def neighbour_sums(neighbours: Ragged, vectors: QuantisedVectors, specificities: Array) -> Array:
    """The sum of each list's directions, in which a hub counts for less."""
    offsets, nodes = neighbours
    weights = vectors.scales[nodes] * (specificities[nodes] + 0.05)
    return sum_rows(vectors.values, nodes, weights, offsets[:-1], offsets[1:])


def spread(vectors: Array, neighbours: Ragged, specificities: Array) -> None:
    """Give each node that has no vector the direction of its neighbours, a few steps outwards."""
    for _ in range(_SPREADING_ROUNDS):
        known = QuantisedVectors.of(vectors)
        for nodes in _runs(np.flatnonzero((known.scales == 0) & (np.diff(neighbours.offsets) > 0))):
            vectors[nodes] = quantise(neighbour_sums(take_lists(neighbours, nodes), known, specificities))


def _among(graph: Ragged, nodes: Array) -> Ragged:
    """The graph between `nodes`, which are numbered anew from 0."""
    numbers = np.full(len(graph.offsets) - 1, -1, np.int32)
    numbers[nodes] = np.arange(len(nodes))
    pieces = []
    for run in _runs(nodes):
        offsets, neighbours = take_lists(graph, run)
        renumbered = numbers[neighbours]
        pieces.append(keep_in_lists(Ragged(offsets, renumbered), renumbered >= 0))
    return join_lists(pieces)


def _runs(nodes: Array) -> list[Array]:
    return [nodes[start : start + _ROWS_AT_ONCE] for start in range(0, len(nodes), _ROWS_AT_ONCE)]
