"""The edges and shared neighbours that tie entities together."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, partial
from itertools import combinations

import numpy as np

from ducklink.inspection.findings import Edge, Named, Subgraph
from ducklink.kb.store import Store

PLAIN_LINK, CITATION = "links to", "description mentions"
"""What stands for the relation of an edge that has none, and of a name in a description."""
_MOST_CONNECTORS = 10


class Connections:
    """The graph around a few entities, known by row. It remembers what it reads, so make one per question."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._relations = store.segments[-1].table("relations")
        self.neighbours = cache(partial(_neighbours, store))
        self.named = cache(partial(_named, store))
        self._edges = cache(lambda row: store.edges(np.array([row])))
        self._cited = cache(lambda row: frozenset(store.take_lists("cited", np.array([row])).values.tolist()))

    def labelled(self, subject: int, relation: int, object: int) -> Edge:
        """An edge as the store numbers it."""
        return Edge(self.named(subject), self._relation(relation), self.named(object))

    def edge(self, one: int, other: int) -> Edge | None:
        """The most telling edge between two entities, in either direction."""
        ways = ((one, other), (other, one))
        found = [(number, a, b) for a, b in ways if (number := self._find_relation(a, b)) is not None]
        if found:
            relation, subject, object = max(found, key=lambda way: way[0] >= 0)
            return self.labelled(subject, relation, object)
        for subject, object in ways:
            if object in self._cited(subject):
                return Edge(self.named(subject), CITATION, self.named(object))
        return None

    def adjacent(self, one: int, other: int) -> bool:
        """Whether the ranker counts the two as neighbours."""
        return other in self.neighbours(one) or one in self.neighbours(other)

    def shared(self, one: int, other: int) -> tuple[float, int] | None:
        """The specificity and row of the least common neighbour that the two share."""
        rows = sorted(self.neighbours(one) & self.neighbours(other))
        if not rows:
            return None
        specificity = self._store.take("specificity", np.array(rows))
        return float(specificity.max()), rows[int(specificity.argmax())]

    def subgraph(self, rows: Sequence[int]) -> Subgraph:
        """Direct edges, then the fewest and least common neighbours that join what those leave apart."""
        rows = list(dict.fromkeys(rows))
        pairs = {pair: edge for pair in combinations(rows, 2) if (edge := self.edge(*pair))}
        islands = _Islands(rows)
        for pair in pairs:
            islands.join(*pair)
        hubs_first = sorted(rows, key=lambda row: -len(self.neighbours(row)))
        bridges = [(*shared, *pair) for pair in combinations(hubs_first, 2) if (shared := self.shared(*pair))]
        connectors: list[int] = []
        for _, middle, one, other in sorted(bridges, key=lambda bridge: -bridge[0]):
            if (middle in connectors or len(connectors) < _MOST_CONNECTORS) and islands.join(one, other):
                connectors += [middle] * (middle not in connectors and middle not in rows)
                pairs |= {(end, middle): edge for end in (one, other) if (edge := self.edge(end, middle))}
        edges = list(dict.fromkeys(pairs.values()))
        return Subgraph(list(map(self.named, rows)), list(map(self.named, connectors)), edges)

    def _find_relation(self, subject: int, object: int) -> int | None:
        """Edges are sorted by object. A named relation wins over a plain link, which sorts before it."""
        _, objects, relations = self._edges(subject)
        last = bisect_right(objects, object) - 1
        return int(relations[last]) if last >= 0 and objects[last] == object else None

    def _relation(self, number: int) -> str:
        if number < 0:
            return PLAIN_LINK
        return self._relations["name"][number].as_py() or self._relations["id"][number].as_py()


def _neighbours(store: Store, row: int) -> frozenset[int]:
    return frozenset(store.take_lists("neighbours", np.array([row])).values.tolist())


def _named(store: Store, row: int) -> Named:
    if row < 0:
        outside = store.segments[-1].table("outside")["id"][-1 - row].as_py()
        return Named(outside, outside, in_kb=False)
    rows = np.array([row])
    return Named(*(store.values(column, rows)[0] for column in ("id", "name", "description")))


class _Islands:
    """Which of a few entities are connected so far."""

    def __init__(self, rows: Sequence[int]) -> None:
        self._members = {row: {row} for row in rows}

    def join(self, one: int, other: int) -> bool:
        """Connect two entities, and tell whether they were apart."""
        if other in self._members[one]:
            return False
        united = self._members[one] | self._members[other]
        self._members.update(dict.fromkeys(united, united))
        return True
