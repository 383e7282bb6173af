"""The ways to read a cell. Each document begins with the cell as a mention, and its link lists candidates."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from anyascii import anyascii

from ducklink.batch.spelt_names import SpeltName, bearers_of, spelt_names
from ducklink.kb.store import Store
from ducklink.records import Alternative, Document, Link, Mention

MATCH_SCORE = 0.9
"""Scores are probabilities, and those from here up average 0.95."""

_QUALIFIED = re.compile(r"([^,(]*[^,(\s])\s*(?:,\s*[^\W\d]|,\s+\w|\(\s*\w)")
_MOST_WORDS = 8
"""A longer cell is a record, such as an address, and any of its parts may be the name."""
_RIVAL_SCORE = 0.05
_WORD = re.compile(r"\w+")


class Readings:
    """Given the links of whole cells in their context, it asks for `others` and then chooses.

    "Paris, Texas" is one name, or a name with its context. And context that the only likely entity's own
    description holds must not count against it, so such a cell is also read alone.
    """

    def __init__(self, store: Store, documents: Sequence[Document], links: Sequence[Link]) -> None:
        self._store, self._links = store, links
        self._heads = dict(self._qualified())
        self._alone = [at for at, link in enumerate(links) if self._context_agrees(at, documents[at], link)]
        self.others = [
            *(_with_first_mention(documents[at], end) for at, (end, _) in self._heads.items()),
            *(Document(links[at].text, [Mention(0, links[at].end)]) for at in self._alone),
        ]
        """The documents to link next."""

    def choose(self, others: Sequence[Link]) -> list[tuple[Link, bool]]:
        """Each cell's link, and whether the cell names no second entity, given the links of `others`."""
        links, answers, qualified = list(self._links), iter(others), set()
        for (at, (_, bearers)), head in zip(self._heads.items(), answers, strict=False):
            if bearers.intersection(_rows(self._store, candidates_of(head)[:1])):
                links[at] = replace(head, end=links[at].end, text=links[at].text)
                qualified.add(at)
        for at, alone in zip(self._alone, answers, strict=True):
            best = candidates_of(links[at])[0]
            if alone.entity == best.entity and alone.score > best.score:
                links[at] = alone
        # Two names of two words each take four.
        long = [
            at
            for at, link in enumerate(links)
            if link.entity and link.text.count(" ") > 2 and at not in qualified
        ]
        names = spelt_names(self._store, [links[at].text for at in long])
        rows = self._store.find([links[at].entity or "" for at in long]).tolist()
        mixed = {at for at, row, own in zip(long, rows, names, strict=True) if _names_another(row, own)}
        return [(link, at not in mixed) for at, link in enumerate(links)]

    def _qualified(self) -> Iterator[tuple[int, tuple[int, set[int]]]]:
        """The cells that are a name of the KB with a qualifier, unless one name has all their words."""
        heads = {
            at: found[1]
            for at, link in enumerate(self._links)
            if (found := _QUALIFIED.match(link.text)) and len(link.text.split()) <= _MOST_WORDS
        }
        for (at, head), bearers in zip(
            heads.items(), bearers_of(self._store, [*heads.values()]), strict=True
        ):
            if bearers and not _covers(self._store, self._links[at]):
                yield at, (len(head), bearers)

    def _context_agrees(self, at: int, document: Document, link: Link) -> bool:
        if at in self._heads or link.end == len(document.text) or not (candidates := candidates_of(link)):
            return False
        best = candidates[0]
        if not _RIVAL_SCORE < best.score < MATCH_SCORE or has_rival(candidates):
            return False
        [description] = self._store.values("description", self._store.find([best.entity or ""]))
        held = _words(description or "")
        return any(words and words <= held for words in map(_words, document.text[link.end :].split(",")))


def is_name(store: Store, text: str, entities: Sequence[Alternative]) -> bool:
    """Whether one of the entities has a name with just these words."""
    return _words(text) in _names(store, entities)


def candidates_of(link: Link) -> list[Alternative]:
    return [other for other in link.alternatives if other.entity is not None]


def has_rival(candidates: Sequence[Alternative]) -> bool:
    return len(candidates) > 1 and candidates[1].score > _RIVAL_SCORE


def _with_first_mention(document: Document, end: int) -> Document:
    return replace(document, mentions=[Mention(0, end), *(document.mentions or ())[1:]])


def _names_another(row: int, names: Sequence[SpeltName]) -> bool:
    """As an address may name a laboratory and its university. A name of one word may be chance."""
    own = {word for name in names if row in name.bearers for word in name.words}
    return bool(own) and any(len(name.words) > 1 and own.isdisjoint(name.words) for name in names)


def _covers(store: Store, link: Link) -> bool:
    words = _words(link.text)
    return any(words <= name for name in _names(store, candidates_of(link)[:1]))


def _rows(store: Store, entities: Sequence[Alternative]) -> list[int]:
    return store.find([entity.entity or "" for entity in entities]).tolist()


def _names(store: Store, entities: Sequence[Alternative]) -> Iterator[set[str]]:
    """The words of each name, with and without its own qualifier."""
    for entity in map(store.entity, _rows(store, entities)):
        yield from map(_words, (entity.name, entity.name.partition(" (")[0], *entity.aliases))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(anyascii(text).casefold()))
