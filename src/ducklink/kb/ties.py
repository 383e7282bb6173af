"""What a segment keeps of the graph. Two entities are tied by an edge or a citation, in either direction."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ducklink.arrays import Array, Ragged, best_in_lists, join_lists, keep_in_lists, take_lists
from ducklink.encoders.vectors import Directions, quantise, sum_rows
from ducklink.graph.deepwalk import WalkSettings, deepwalk

MAX_NEIGHBOURS = 48
"""Each entity keeps its best connected neighbours, so an edge is nearly always kept at one of its ends."""
WALKED = 2_000_000
"""Of a larger graph only this many of the best connected entities are walked."""
_SPREADING_ROUNDS = 4
_ROWS_AT_ONCE = 1 << 16


def specificity(degrees: Array, entities: int) -> Array:
    """How much it means to share this entity as a neighbour: 1 for a leaf, near 0 for a hub."""
    return (1 - np.log1p(degrees) / np.log(entities + 20)).clip(0).astype(np.float32)


def degrees_of(specificities: Array, entities: int) -> Array:
    """The inverse of `specificity`."""
    return np.rint(np.expm1((1 - specificities.astype(np.float64)) * np.log(entities + 20)))


def best_neighbours(graph: Ragged, degrees: Array) -> Ragged:
    """`degrees` has a value for each node that `graph` lists."""
    best = []
    for piece in _pieces(graph):
        offsets, kept = best_in_lists(degrees[piece.values], piece.offsets, MAX_NEIGHBOURS)
        best.append(Ragged(offsets, piece.values[kept]))
    return join_lists(best)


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


def neighbour_sums(neighbours: Ragged, vectors: Directions, specificities: Array) -> Array:
    """The sum of each list's directions, in which a hub counts for less."""
    offsets, nodes = neighbours
    weights = vectors.scales[nodes] * (specificities[nodes] + 0.05)
    return sum_rows(vectors.values, nodes, weights, offsets[:-1], offsets[1:])


def spread(vectors: Array, neighbours: Ragged, specificities: Array) -> None:
    """Give each node that has no vector the direction of its neighbours, a few steps outwards."""
    for _ in range(_SPREADING_ROUNDS):
        known = Directions.of(vectors)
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


def _pieces(graph: Ragged) -> Iterator[Ragged]:
    """At least one."""
    nodes = len(graph.offsets) - 1
    for start, end in pairwise([0, *range(_ROWS_AT_ONCE, nodes, _ROWS_AT_ONCE), nodes]):
        offsets = graph.offsets[start : end + 1]
        yield Ragged(offsets - offsets[0], graph.values[offsets[0] : offsets[-1]])
