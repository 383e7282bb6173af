"""Search name indexes for a batch of strings, and gather the hits by entity."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import (
    Array,
    Ragged,
    best_in_lists,
    group_lists,
    lengths_of,
    owners_of,
    take_ranges,
)
from ducklink._core.hashing import number_distinct
from ducklink.candidates.matching import as_columns, as_match, compare, merge_hits
from ducklink.candidates.retrieval import retrieve
from ducklink.kb.names import NameIndex, Names
from ducklink.kb.store import Store
from ducklink.text.name_keys import surface_keys
from ducklink.text.words import Words

_NAMES_OF_PROPOSED = 4


class Found(NamedTuple):
    """Pairs of a query and an entity, in no order, with their `MATCH`."""

    queries: Array
    rows: Array
    match: Array

    def keys(self) -> Array:
        return self.queries << 32 | self.rows

    def best(self, scores: Array, count: int, limit: int | Array) -> tuple[Array, Array]:
        """For each of `count` queries, its `limit` best pairs: offsets, and places among all pairs."""
        offsets, places = group_lists(self.queries, np.arange(len(scores)), count)
        offsets, kept = best_in_lists(scores[places], offsets, limit)
        return offsets, places[kept]

    def take(self, places: Array) -> "Found":
        return Found(self.queries[places], self.rows[places], as_match(as_columns(self.match)[places]))

    @classmethod
    def join(cls, parts: Sequence["Found"]) -> "Found":
        queries, rows, match = zip(*parts, strict=True)
        return cls(
            np.concatenate(queries), np.concatenate(rows), as_match(np.concatenate([*map(as_columns, match)]))
        )


def read_queries(store: Store, texts: Sequence[str]) -> tuple[Words, Names]:
    words, phrases = store.read(texts)
    return words, Names(phrases, surface_keys(words))


def search(store: Store, index: NameIndex, queries: Names, excluded: Array, *, thorough: bool) -> Found:
    """See `retrieve`. An entity is listed once for each of its names that is found."""
    hits = retrieve(index, store.name_statistics, queries.phrases, excluded, thorough)
    return compared(store, index, queries, hits)


def compared(store: Store, index: NameIndex, queries: Names, hits: Ragged) -> Found:
    match = compare(index, queries, hits, store.name_statistics)
    return Found(owners_of(hits.offsets), index.entities[hits.values].astype(np.int64), match)


def compare_entities(store: Store, queries: Names, owners: Array, rows: Array) -> list[Found]:
    """Compare each entity's first few names with the query that it was proposed for."""
    found = []
    for segment, places, slots in store.locate(rows):
        starts = segment.first_names[slots]
        offsets, names = take_ranges(
            starts, np.minimum(segment.first_names[slots + 1] - starts, _NAMES_OF_PROPOSED)
        )
        hits = group_lists(
            owners[places].repeat(lengths_of(offsets)), names.astype(np.int32), len(queries.surfaces)
        )
        found.append(compared(store, segment.names, queries, hits))
    return found


def merged(found: Sequence[Found]) -> Found:
    """One pair for each query and entity."""
    every = Found.join(found) if len(found) > 1 else found[0]
    groups, firsts = number_distinct(every.keys())
    return Found(every.queries[firsts], every.rows[firsts], merge_hits(groups, len(firsts), every.match))
