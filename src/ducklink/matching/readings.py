"""A cell such as "Paris, Texas" is either one name, or a name with its context."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from anyascii import anyascii

from ducklink.kb.store import Store
from ducklink.records import Alternative, Document, Link, Mention

_QUALIFIED = re.compile(r"([^,(]*[^,(\s])\s*(?:,\s*[^\W\d]|,\s+\w|\(\s*\w)")
_MOST_WORDS = 8
"""A longer cell is a record, such as an address, and any of its parts may be the name."""
_WORD = re.compile(r"\w+")


def with_head(document: Document) -> Document | None:
    """If the first mention has a qualifier after a comma or in brackets, the document with it cut off."""
    whole, *others = document.mentions or ()
    cell = document.text[whole.start : whole.end]
    if len(cell.split(maxsplit=_MOST_WORDS)) > _MOST_WORDS or not (head := _QUALIFIED.match(cell)):
        return None
    return replace(document, mentions=[Mention(whole.start, whole.start + head.end(1)), *others])


def better_reading(store: Store, whole: Link, head: Link) -> Link:
    """The head if it is a name of the KB, unless a name has all the cell's words. Both list candidates."""
    words = _words(whole.text)
    if any(words <= name for name in _names(store, candidates_of(whole)[:1])):
        return whole
    if _words(head.text) not in _names(store, candidates_of(head)[:1]):
        return whole
    return replace(head, end=whole.end, text=whole.text)


def is_name(store: Store, text: str, entities: Sequence[Alternative]) -> bool:
    """Whether one of the entities has a name with just these words."""
    return _words(text) in _names(store, entities)


def candidates_of(link: Link) -> list[Alternative]:
    return [other for other in link.alternatives if other.entity is not None]


def _names(store: Store, entities: Sequence[Alternative]) -> Iterator[set[str]]:
    """The words of each name, with and without its own qualifier."""
    rows = store.find([entity.entity or "" for entity in entities])
    for name, aliases in zip(store.values("name", rows), store.values("aliases", rows), strict=True):
        yield from map(_words, (name, name.partition(" (")[0], *aliases))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(anyascii(text).casefold()))
