"""Candidates as ids, for measuring recall and the prior baseline."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ducklink.batch.splitting import slices_of_sections
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.candidates.generation import generate
from ducklink.candidates.queries import given_queries
from ducklink.kb.labels import Labels
from ducklink.kb.store import Store
from ducklink.records import Document


def list_candidates(
    store: Store, labels: Labels | None, documents: Sequence[Document]
) -> Iterator[list[list[str]]]:
    tokenised = TokenisedBatch([document.text for document in documents], store)
    spans, order = tokenised.given_spans(documents)
    queries = given_queries(tokenised, spans, documents, order)
    lists: list[list[str]] = []
    for part in slices_of_sections(spans):
        candidates = generate(store, labels, queries[part])
        rows, inverse = np.unique(candidates.rows, return_inverse=True)
        ids = np.array(store.values("id", rows), object)[inverse].tolist()
        lists += [ids[start:end] for start, end in pairwise(candidates.offsets.tolist())]
    as_given = (lists[place] for place in np.argsort(order).tolist())
    for document in documents:
        yield [next(as_given) for _ in document.mentions or ()]
