"""An entity with its edges and its nearest neighbours."""

import numpy as np

from ducklink.embeddings.vectors import QuantisedVectors, pair_cosines
from ducklink.inspection.boxes import Boxes, relatives
from ducklink.inspection.connections import Connections
from ducklink.inspection.edges import list_edges
from ducklink.inspection.findings import Neighbour, Portrait
from ducklink.kb.rules import Rules
from ducklink.kb.segment import STATISTICS
from ducklink.kb.store import Store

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
        [str(rule) for rule in Rules.load(store.snapshot) if rule.entity == entity.id],
    )


def in_degree(store: Store, row: int) -> int:
    """How many edges lead to the entity, as the ranker counts them."""
    return round(float(np.expm1(store.take("statistics", np.array([row]))[0, STATISTICS.index("in_degree")])))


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
