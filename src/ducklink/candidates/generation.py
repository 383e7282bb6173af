"""Each span's candidates: names like it, what its other forms and the labels propose, and dense search."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, lengths_of, owners_of, take_ranges
from ducklink._core.hashing import number_distinct
from ducklink._core.kernels import kernel
from ducklink.candidates import matching as m
from ducklink.candidates.queries import Query
from ducklink.candidates.retrieval import retrieve
from ducklink.candidates.search import Found, compare_entities, compared, merged
from ducklink.embeddings.vectors import unit
from ducklink.kb.labels import Labels
from ducklink.kb.segment import popularity_prior
from ducklink.kb.store import Store
from ducklink.text import words as w

OTHER_SIMILARITY, LABEL_COUNT, LABEL_SIMILARITY, OTHER_LABEL_COUNT, GIVEN, DENSE = SUPPORT = range(6)
"""What speaks for a candidate besides its names: the query's other form, labels, the caller, dense search."""

_NAMESAKES = 96
_SIMILAR = 18
"""A span keeps the entities that bear its name, up to `_NAMESAKES`, and this many more."""
_CROWDED = 500_000
"""In a larger KB so many names are alike that more of them must be kept."""
_DIGIT = re.compile(r"\d")
_FROM_OTHER_FORM = 4
_FROM_LABELS = 8
_FROM_DENSE, _DENSE_PROBES, _WEAK = 6, 8, 0.8


@dataclass(frozen=True)
class Candidates:
    """Span `s` has the pairs `offsets[s]:offsets[s + 1]`, highest prior first."""

    offsets: Array
    rows: Array
    match: Array
    support: Array
    queries: Sequence[Query]
    """The distinct queries."""
    query_of: Array
    """Which of them each span asks."""
    words: w.Words
    """The words of their names."""
    vectors: Array
    """Their names' directions."""


class _Proposal(NamedTuple):
    queries: Array
    rows: Array
    support: dict[int, Array]


_NOTHING = _Proposal(np.empty(0, np.int64), np.empty(0, np.int64), {})


def generate(
    store: Store, labels: Labels | None, asked: Sequence[Query], types: tuple[str, ...] = ()
) -> Candidates:
    numbers: dict[Query, int] = {}
    query_of = np.array([numbers.setdefault(query, len(numbers)) for query in asked], np.int64)
    queries = list(numbers)
    words, others = w.split_words([q.name for q in queries]), w.split_words([q.other for q in queries])
    vectors = unit(store.encoder.word_vectors(words).sums(words.offsets[:-1], words.offsets[1:]))
    excluded = store.excluded(types)
    free = np.array([query.given is None for query in queries], np.bool_)

    by_name = _search(store, words, excluded, thorough=True)
    proposals = [
        _given(store, queries),
        _from_other_form(store, others, excluded),
        _dense(store, words, vectors, by_name, free),
        *(_from_labels(store, labels, words, others, excluded[1]) if labels else ()),
    ]
    found, support = _unite(store, words, by_name, proposals)
    prior = _rough_prior(found.match, support, popularity_prior(store.take("statistics", found.rows)))
    allowed = (free[found.queries] | (support[:, GIVEN] > 0)) & ~excluded[1][found.rows]
    allowed &= ~free[found.queries] | _precise_enough(queries, found, support)
    if not allowed.all():
        found, support, prior = found.take(allowed), support[allowed], prior[allowed]
    namesakes = np.bincount(found.queries, found.match[:, m.EXACT], len(queries)).astype(np.int64)
    similar = int(_SIMILAR * max(len(store.base) / _CROWDED, 1) ** 0.2)
    limits = np.where(free, np.minimum(namesakes, _NAMESAKES) + similar, len(prior))
    offsets, kept = found.best(prior, len(queries), limits)

    offsets, places = take_ranges(offsets[query_of], lengths_of(offsets)[query_of])
    pairs = kept[places]
    return Candidates(
        offsets, found.rows[pairs], found.match[pairs], support[pairs], queries, query_of, words, vectors
    )


def _search(store: Store, words: w.Words, excluded: tuple[Array, Array], *, thorough: bool) -> Found:
    pairs = zip(store.segments, excluded, strict=False)
    return merged(
        [compared(store, s.names, words, retrieve(s.names, words, mask, thorough)) for s, mask in pairs]
    )


def _given(store: Store, queries: Sequence[Query]) -> _Proposal:
    """The caller's weights, relative to the heaviest. One of 0 is unlikely, not impossible."""
    listed = [(number, id, weight) for number, q in enumerate(queries) for id, weight in q.given or ()]
    if not listed:
        return _NOTHING
    rows = store.find([id for _, id, _ in listed]).astype(np.int64)
    owners = np.array([number for number, _, _ in listed], np.int64)[rows >= 0]
    weights = np.array([weight for _, _, weight in listed], np.float64)[rows >= 0]
    heaviest = np.zeros(len(queries))
    np.maximum.at(heaviest, owners, weights)
    relative = np.divide(weights, heaviest[owners], out=np.ones(len(weights)), where=heaviest[owners] > 0)
    return _Proposal(owners, rows[rows >= 0], {GIVEN: np.maximum(relative, 1e-3)})


def _from_other_form(store: Store, others: w.Words, excluded: tuple[Array, Array]) -> _Proposal:
    if not len(others.starts):
        return _NOTHING
    found = _search(store, others, excluded, thorough=False)
    strength = found.match[:, m.SIMILARITY] + 0.1 * found.match[:, m.OWN_NAME]
    found = found.take(found.best(strength, len(others.offsets) - 1, _FROM_OTHER_FORM)[1])
    found = found.take(found.match[:, m.SIMILARITY] > 0.7)
    return _Proposal(found.queries, found.rows, {OTHER_SIMILARITY: found.match[:, m.SIMILARITY]})


def _from_labels(
    store: Store, labels: Labels, words: w.Words, others: w.Words, excluded: Array
) -> list[_Proposal]:
    proposals = []
    for forms, column in ((words, LABEL_COUNT), (others, OTHER_LABEL_COUNT)):
        if not len(forms.starts):
            continue
        hits = retrieve(labels.names, forms, excluded, False)
        found = merged([compared(store, labels.names, forms, hits)])
        strength = found.match[:, m.SIMILARITY] + found.match[:, m.COUNT]
        found = found.take(found.best(strength, len(forms.offsets) - 1, _FROM_LABELS)[1])
        found = found.take(found.match[:, m.SIMILARITY] > (0.5 if forms is words else 0.99))
        support = {column: found.match[:, m.COUNT]}
        if forms is words:
            support[LABEL_SIMILARITY] = found.match[:, m.SIMILARITY]
        proposals.append(_Proposal(found.queries, found.rows, support))
    return proposals


def _dense(store: Store, words: w.Words, vectors: Array, by_name: Found, free: Array) -> _Proposal:
    """Entities named in other words. Only phrases are searched for: a proper name has no paraphrase."""
    alike = np.bincount(by_name.queries, by_name.match[:, m.SIMILARITY] >= _WEAK, len(vectors)) > 0
    plain = (words.shapes == w.LOWER) | (words.shapes == w.CASELESS)
    phrases = np.bincount(owners_of(words.offsets), plain, len(vectors)) > 0
    weak = (free & phrases & ~alike & vectors.any(axis=1)).nonzero()[0]
    if not len(weak):
        return _NOTHING
    rows = store.name_search.search(vectors[weak], _FROM_DENSE, probes=_DENSE_PROBES).ravel()
    return _Proposal(np.repeat(weak, _FROM_DENSE)[rows >= 0], rows[rows >= 0], {DENSE: np.ones(1)})


def _unite(
    store: Store, words: w.Words, by_name: Found, proposals: Sequence[_Proposal]
) -> tuple[Found, Array]:
    """Add the proposed entities that no name has found, and note for every pair what supports it."""
    keys = np.concatenate([by_name.keys(), *(p.queries << 32 | p.rows for p in proposals)])
    groups, firsts = number_distinct(keys)
    pairs, known = keys[firsts], len(by_name.rows)
    fresh = pairs[known:]
    found = by_name
    if len(fresh):
        blank = Found(fresh >> 32, fresh & 0xFFFFFFFF, np.zeros((len(fresh), len(m.MATCH)), np.float32))
        found = merged([by_name, blank, *compare_entities(store, words, blank.queries, blank.rows)])
    support = np.zeros((len(pairs), len(SUPPORT)), np.float32)
    for proposal in proposals:
        places = groups[known : known + len(proposal.rows)]
        known += len(places)
        for column, values in proposal.support.items():
            support[places, column] = values
    return found, support


def _precise_enough(queries: Sequence[Query], found: Found, support: Array) -> Array:
    """A name with a digit means just what it spells, if the KB has it: X-100 is not short for X-1000."""
    numbered = np.array([bool(_DIGIT.search(query.name)) for query in queries], np.bool_)
    if not numbered.any():
        return np.ones(len(found.rows), np.bool_)
    precision = (found.match[:, m.EXACT] + found.match[:, m.AS_WRITTEN]) * numbered[found.queries]
    best = np.zeros(len(queries), np.float32)
    np.maximum.at(best, found.queries, precision)
    return (precision == best[found.queries]) | (support[:, LABEL_COUNT] > 0)


@kernel
def _rough_prior(match: Array, support: Array, popularity: Array) -> Array:
    """A log prior from names and fame alone. It orders the candidates and decides which are kept."""
    prior = np.empty(len(match))
    for pair in range(len(match)):
        own, other = match[pair], support[pair]
        named = max(
            own[m.SIMILARITY],
            0.7 * max(own[m.ACRONYM], own[m.CONTRACTION], own[m.DERIVED]),
            0.65 * other[DENSE],
            0.9 * other[OTHER_SIMILARITY],
            0.95 * other[LABEL_SIMILARITY],
        )
        counts = own[m.COUNT] + 2 * own[m.OWN_NAME] + 10 * other[LABEL_COUNT]
        prior[pair] = (
            9 * named + 2 * own[m.EXACT] + own[m.QUERY_COVERED] + np.log1p(counts) + 0.6 * popularity[pair]
        )
        if other[GIVEN]:
            prior[pair] += 1e3 * np.log(other[GIVEN])
    return prior
