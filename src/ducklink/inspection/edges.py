"""The edges from or to an entity, a page at a time."""

from typing import Literal

import numpy as np

from ducklink._core.arrays import Array
from ducklink.inspection.connections import Connections
from ducklink.inspection.findings import Edge
from ducklink.kb.store import Store

Direction = Literal["from", "to"]


def list_edges(
    store: Store, row: int, direction: Direction, offset: int, count: int
) -> tuple[list[Edge], int]:
    """`count` of the edges from or to an entity, after the first `offset`, and how many there are in all."""
    if direction == "from":
        _, objects, relations = store.edges(np.array([row]))
        subjects = np.full(len(objects), row)
    else:
        subjects, relations = _edges_to(store, row)
        objects = np.full(len(subjects), row)
    connections, places = Connections(store), _varied(relations, slice(offset, offset + count))
    triples = np.column_stack([subjects[places], relations[places], objects[places]]).tolist()
    return [connections.labelled(*triple) for triple in triples], len(relations)


def _varied(relations: Array, part: slice) -> Array:
    """The places of some edges, grouped by relation. Each relation gets one before any gets two."""
    order = np.argsort(relations, kind="stable")
    turns = np.arange(len(order)) - np.searchsorted(relations[order], relations[order])
    return order[np.sort(np.argsort(turns, kind="stable")[part])]


def _edges_to(store: Store, row: int) -> tuple[Array, Array]:
    """The subjects and relations of the edges that lead to an entity."""
    subjects, relations = [], []
    for segment, excluded in zip(store.segments, store.excluded(()), strict=False):
        places = np.flatnonzero(segment.edges.objects == row)
        slots = np.searchsorted(segment.edges.offsets, places, side="right") - 1
        rows = slots if segment is store.base else store.edited_rows[slots]
        subjects.append(rows[~excluded[rows]])
        relations.append(segment.edges.relations[places][~excluded[rows]])
    return np.concatenate(subjects), np.concatenate(relations)
