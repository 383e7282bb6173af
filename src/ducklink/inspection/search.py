"""Find entities by what someone types: an id, a name, or a name with a qualifier."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import regex

from ducklink.candidates.listing import list_candidates
from ducklink.kb.labels import load_labels
from ducklink.kb.store import Store
from ducklink.records import Document, Entity, Mention

_QUALIFIER_MARK = regex.compile(r"\s*[,(，（]\s*")
_MOST_UNMARKED_WORDS = 2
_MOST_NEIGHBOURS = 50


def search(store: Store, query: str, limit: int) -> list[Entity]:
    """The entity with this id, those with this name, those that the qualifier fits, then similar names."""
    if not query:
        return []
    entity, splits = cache(store.entity), list(_splits(query))
    names = [Document(query, [Mention(0, end)]) for end in (len(query), *(end for end, _ in splits))]
    whole, *parts = (
        store.find(ids).tolist() for [ids] in list_candidates(store, load_labels(store.snapshot), names)
    )
    rows = [row for row in store.find([query]).tolist() if row >= 0]
    names_of = cache(partial(_names, store))
    qualified = [
        row
        for (end, qualifier), candidates in zip(splits, parts, strict=True)
        for row in candidates
        if any(name[: len(wanted := _words(query[:end]))] == wanted for name in names_of(row))
        and set(_words(qualifier)) <= _facts(entity(row), [*map(names_of, (row, *_objects(store, row)))])
    ]
    if qualified:
        rows += [row for row in whole if _words(query) in names_of(row)] + qualified
    namesakes = parts[0] if parts and _QUALIFIER_MARK.search(query) else []
    rows += namesakes + whole if qualified else whole + namesakes
    return [entity(row) for row in list(dict.fromkeys(rows))[:limit]]


def _splits(query: str) -> Iterator[tuple[int, str]]:
    """Where the name may end, with the qualifier: at a comma or a bracket, or else before the last words."""
    marked = _QUALIFIER_MARK.search(query)
    for gap in [marked] if marked else list(regex.finditer(r"\s+", query.rstrip()))[-_MOST_UNMARKED_WORDS:]:
        if _words(query[: gap.start()]) and _words(query[gap.end() :]):
            yield gap.start(), query[gap.end() :]


def _names(store: Store, row: int) -> list[list[str]]:
    [name], [aliases] = (store.values(column, np.array([row])) for column in ("name", "aliases"))
    return [_words(name) for name in (name, *aliases)]


def _objects(store: Store, row: int) -> list[int]:
    objects = store.edges(np.array([row])).objects
    return objects[objects >= 0][:_MOST_NEIGHBOURS].tolist()


def _facts(entity: Entity, names: list[list[list[str]]]) -> set[str]:
    """The words of an entity's description and types, and of its own and its neighbours' `names`."""
    own = _words(" ".join([entity.description or "", *entity.types]))
    return {*own, *(word for some in names for name in some for word in name)}


def _words(text: str) -> list[str]:
    return regex.findall(r"\w+", text.casefold())
