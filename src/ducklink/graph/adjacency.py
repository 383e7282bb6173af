"""A graph as compressed sparse rows: list `i` of a `Ragged` holds the neighbours of node `i`."""

import numpy as np

from ducklink._core.arrays import Array, Ragged, lengths_of, offsets_of
from ducklink._core.kernels import kernel

_LONG = 128
"""numpy sorts the lists longer than this: numba's quicksort can take time quadratic in a hub's degree."""


def undirected_adjacency(subjects: Array, objects: Array, nodes: int) -> Ragged:
    """Each node's neighbours, sorted, once each and without itself, whichever way the edges point.

    Beyond its input this needs 8 bytes an edge and 16 a node.

    Args:
        subjects: Of shape (edges,): the node at one end of each edge.
        objects: The node at the other end.
        nodes: How many nodes there are. They are numbered from 0.
    """
    if len(subjects) != len(objects):
        raise ValueError(f"{len(subjects)} subjects do not pair with {len(objects)} objects.")
    if any(len(ends) and not 0 <= ends.min() <= ends.max() < nodes for ends in (subjects, objects)):
        raise ValueError(f"An edge names a node outside the graph's {nodes}.")
    subjects, objects = (np.ascontiguousarray(ends, np.int32) for ends in (subjects, objects))
    offsets = offsets_of(_count_ends(subjects, objects, nodes))
    neighbours = np.empty(offsets[-1], np.int32)
    _scatter(subjects, objects, offsets[:-1].copy(), neighbours)
    for node in np.flatnonzero(lengths_of(offsets) > _LONG):
        neighbours[offsets[node] : offsets[node + 1]].sort()
    _sort_and_drop_repeats(offsets, neighbours)
    neighbours.resize(offsets[-1], refcheck=False)  # shrinks in place, where a slice would keep it all
    return Ragged(offsets, neighbours)


@kernel
def _count_ends(subjects: Array, objects: Array, nodes: int) -> Array:
    counts = np.zeros(nodes, np.int64)
    for edge in range(len(subjects)):
        if subjects[edge] != objects[edge]:
            counts[subjects[edge]] += 1
            counts[objects[edge]] += 1
    return counts


@kernel
def _scatter(subjects: Array, objects: Array, next_free: Array, neighbours: Array) -> None:
    for edge in range(len(subjects)):
        one, other = subjects[edge], objects[edge]
        if one != other:
            neighbours[next_free[one]] = other
            neighbours[next_free[other]] = one
            next_free[one] += 1
            next_free[other] += 1


@kernel
def _sort_and_drop_repeats(offsets: Array, neighbours: Array) -> None:
    """Sort the short lists, pack the distinct neighbours towards the front, and move `offsets` with them."""
    start = kept = 0
    for node in range(len(offsets) - 1):
        listed = neighbours[start : offsets[node + 1]]
        if len(listed) <= _LONG:
            listed.sort()
        previous = -1
        for neighbour in listed:
            if neighbour != previous:
                neighbours[kept] = previous = neighbour
                kept += 1
        start = offsets[node + 1]
        offsets[node + 1] = kept
