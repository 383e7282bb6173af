"""Labelled documents as every trainer reads them: batches of spans with their gold rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ducklink._core.arrays import Array, Ragged, group_lists, owners_of, take_lists
from ducklink.batch.splitting import batches, slices_of_sections
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import Query, given_queries, make_queries
from ducklink.kb.store import Store
from ducklink.records import Document, Mention


@dataclass(slots=True)
class PartlyLabelled(Document):
    """A document whose unlabelled mentions stand apart from `mentions`, where they would pass for NIL."""

    unlabelled: Sequence[Mention] = ()


def with_unlabelled(document: Document) -> Document:
    """The document with every marked span among its `mentions`, as mention detection learns from it."""
    if not isinstance(document, PartlyLabelled):
        return document
    return replace(document, mentions=[*(document.mentions or ()), *document.unlabelled], unlabelled=())


def has_only_unlabelled(document: Document) -> bool:
    return isinstance(document, PartlyLabelled) and not document.mentions


@dataclass(frozen=True)
class Examples:
    tokenised: TokenisedBatch
    spans: Spans
    queries: list[Query]
    gold: Ragged
    """Each span's acceptable rows; none for NIL and for a label outside the KB."""

    def is_gold(self, offsets: Array, rows: Array) -> Array:
        return is_gold(self.gold, offsets, rows)


def is_gold(gold: Ragged, offsets: Array, rows: Array) -> Array:
    """For each pair of a span and a row, whether that row is acceptable."""
    return np.isin(owners_of(offsets) << 32 | rows, owners_of(gold.offsets) << 32 | gold.values)


def gold_rows(store: Store, documents: Sequence[Document]) -> Ragged:
    """For each mention, in the order given, the distinct rows of its labels."""
    labels = [mention.gold or () for document in documents for mention in document.mentions or ()]
    rows = store.find([id for ids in labels for id in ids])
    owners = np.repeat(np.arange(len(labels)), [len(ids) for ids in labels])
    pairs = np.unique(owners[rows >= 0] << 32 | rows[rows >= 0])
    return group_lists(pairs >> 32, pairs & 0xFFFFFFFF, len(labels))


def read_examples(store: Store, documents: Sequence[Document], *, given: bool = False) -> Iterator[Examples]:
    """With `given`, each mention keeps to its own list of candidates, if it has one."""
    for batch in batches(documents):
        tokenised = TokenisedBatch([document.text for document in batch], store)
        spans, order = tokenised.given_spans(batch)
        queries = given_queries(tokenised, spans, batch, order) if given else make_queries(tokenised, spans)
        gold = gold_rows(store, batch)
        for part in slices_of_sections(spans):
            yield Examples(tokenised, spans[part], queries[part], take_lists(gold, order[part]))
