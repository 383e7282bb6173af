"""The facts behind the evidence, in words: the name that matched, the words shared, the edges."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

import numpy as np

from ducklink.batch.tokenised import TokenisedBatch
from ducklink.features import registry
from ducklink.inspection.connections import Connections
from ducklink.inspection.findings import Reason
from ducklink.inspection.portraits import in_degree
from ducklink.records import Link

_MOST_WORDS, _MOST_CONNECTIONS = 6, 3
_TELLING_WEIGHT = 0.05


class Reasoner:
    """Gives reasons for the links of one text. Like the ranker, it looks no further than their section."""

    def __init__(self, tokenised: TokenisedBatch, links: Sequence[Link], connections: Connections) -> None:
        self._reading, self._store, self._links, self._connections = (
            tokenised,
            tokenised.store,
            links,
            connections,
        )
        starts, ends = np.array([(link.start, link.end) for link in links], np.int64).reshape(-1, 2).T
        self._spans = tokenised.spans(np.zeros(len(links), np.int64), starts, ends)
        self._linked_in: dict[int, list[tuple[Link, int]]] = defaultdict(list)
        """Each section's links to an entity, with its row."""
        rows = self._store.find([link.entity or "" for link in links])
        for section, link, row in zip(self._spans.sections.tolist(), links, rows.tolist(), strict=True):
            if row >= 0:
                self._linked_in[section].append((link, row))
        self._entity = cache(self._store.entity)
        self._last_neighbours: dict[int, list[tuple[Link, int]]] = {}

    def reasons(self, place: int, row: int) -> list[Reason]:
        """For the entity at `row` as the answer to `links[place]`."""
        facts = {
            registry.NAME: self._name(self._links[place].text, row),
            registry.PRIOR: self._popularity(row),
            registry.CONTEXT: self._shared_words(place, row),
            registry.GRAPH: islice(self._graph_connections(place, row), _MOST_CONNECTIONS),
            registry.OTHER_MENTIONS: islice(self._other_names(place, row), 1),
        }
        return [Reason(kind, text) for kind, texts in facts.items() for text in texts]

    def _name(self, mention: str, row: int) -> Iterator[str]:
        entity, wanted = self._entity(row), _folded(mention)
        if _folded(entity.name) == wanted:
            yield f"“{entity.name}” is its name"
        elif alias := next((alias for alias in entity.aliases if _folded(alias) == wanted), None):
            yield f"“{alias}” is one of its aliases"

    def _popularity(self, row: int) -> Iterator[str]:
        if popularity := self._entity(row).popularity:
            yield f"its popularity is {popularity:,.10g}"
        if edges := in_degree(self._store, row):
            yield f"{edges:,} edges lead to it" if edges > 1 else "1 edge leads to it"

    def _shared_words(self, place: int, row: int) -> Iterator[str]:
        tokenised, spans, rows = self._reading, self._spans, np.array([row])
        terms = [self._store.take_lists(name, rows).values for name in ("name_terms", "text_terms")]
        own = tokenised.terms[spans.firsts[place] : spans.lasts[place]]
        words = np.arange(*tokenised.sections[spans.sections[place] :][:2])
        words = words[np.isin(tokenised.terms[words], np.setdiff1d(np.concatenate(terms), own))]
        words = np.sort(words[np.unique(tokenised.terms[words], return_index=True)[1]])
        words = words[tokenised.weights[words] > _TELLING_WEIGHT]
        words = words[np.argsort(-tokenised.weights[words], kind="stable")[:_MOST_WORDS]]
        if shared := [tokenised.texts[0][tokenised.words.starts[w] : tokenised.words.ends[w]] for w in words]:
            yield "its name or description shares with the text: " + ", ".join(shared)

    def _graph_connections(self, place: int, row: int) -> Iterator[str]:
        """Edges to what the other mentions mean, nearest first; then shared neighbours, rarest first."""
        others: dict[int, str] = {}
        for link, other in self._neighbours(place):
            if other != row:
                others.setdefault(other, link.text)
        connections = self._connections
        adjacent = [other for other in others if connections.adjacent(row, other)]
        yield from (str(edge) for other in adjacent if (edge := connections.edge(row, other)))
        shared = [
            (common, other)
            for other in others
            if other not in adjacent and (common := connections.shared(row, other))
        ]
        for (_, middle), other in sorted(shared, key=lambda pair: -pair[0][0]):
            yield f"it shares the neighbour {connections.named(middle).name} with “{others[other]}”"

    def _other_names(self, place: int, row: int) -> Iterator[str]:
        return (f"“{link.text}” is linked to it" for link, other in self._neighbours(place) if other == row)

    def _neighbours(self, place: int) -> list[tuple[Link, int]]:
        """A mention's candidates are asked about in turn. `lru_cache` would put the store in a cycle."""
        if place not in self._last_neighbours:
            self._last_neighbours = {place: self._find_neighbours(place)}
        return self._last_neighbours[place]

    def _find_neighbours(self, place: int) -> list[tuple[Link, int]]:
        """The section's mentions of other names, with their entities' rows, nearest first."""
        own, linked = self._links[place], self._linked_in[self._spans.sections[place]]
        name = _folded(own.text)
        others = [(link, row) for link, row in linked if _folded(link.text) != name]
        return sorted(others, key=lambda other: abs(other[0].start - own.start))


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())
