"""An entity with its edges and its nearest neighbours."""

from typing import Literal

import numpy as np

from ducklink._core.arrays import Array
from ducklink.embeddings.vectors import QuantisedVectors, pair_cosines
from ducklink.inspection.boxes import Boxes, relatives
from ducklink.inspection.connections import Connections
from ducklink.inspection.findings import Edge, Neighbour, Portrait
from ducklink.kb.segment import STATISTICS
from ducklink.kb.store import Store

Direction = Literal["from", "to"]

_CHUNK = 1 << 14
_SUGGESTIONS = 3


def portray(store: Store, row: int, count: int) -> Portrait:
    """`count` bounds each list of edges and neighbours. It reads all edges and vectors of the KB once."""
    entity, connections, boxes = store.entity(row), Connections(store), Boxes(store)
    relations = store.edges(np.array([row])).relations
    edges_from, count_from = list_edges(store, row, "from", 0, count)
    edges_to, count_to = list_edges(store, row, "to", 0, count)

    def neighbours(vectors: str) -> list[Neighbour]:
        return [
            Neighbour(connections.named(other), cosine)
            for other, cosine in _nearest(store, vectors, row, count)
        ]

    return Portrait(
        entity,
        edges_from,
        count_from,
        edges_to,
        count_to,
        neighbours("text_vectors"),
        neighbours("graph_vectors"),
        relatives(store, entity.id, count) if (relations >= 0).any() else [],
        boxes.near_entity(entity.id, count),
        boxes.missing(entity.id, min(count, _SUGGESTIONS)),
    )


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


def in_degree(store: Store, row: int) -> int:
    """How many edges lead to the entity, as the ranker counts them."""
    return round(float(np.expm1(store.take("statistics", np.array([row]))[0, STATISTICS.index("in_degree")])))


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


def _nearest(store: Store, vectors: str, row: int, count: int) -> list[tuple[int, float]]:
    """An exact search. An entity with no vector, such as one without edges, is near to nothing."""
    query = QuantisedVectors.of(store.take(vectors, np.array([row]))).to_float()
    if not query.any():
        return []
    cosines = np.empty(store.rows, np.float32)
    for start in range(0, store.rows, _CHUNK):
        rows = np.arange(start, min(start + _CHUNK, store.rows))
        directions = QuantisedVectors.of(store.take(vectors, rows))
        cosines[rows] = pair_cosines(query, np.array([0, len(rows)]), directions, rows - start)
    cosines[row] = cosines[store.removed_rows] = 0
    best = np.argpartition(-cosines, min(count, len(cosines) - 1))[:count]
    return [
        (int(other), float(cosines[other]))
        for other in best[np.lexsort((best, -cosines[best]))]
        if cosines[other] > 0
    ]
