"""Each span's candidates: names like it, what its other forms and the labels propose, and dense search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, group_lists, lengths_of, owners_of, take_ranges
from ducklink._core.hashing import number_distinct
from ducklink._core.kernels import kernel
from ducklink.candidates.matching import MATCH
from ducklink.candidates.queries import Query
from ducklink.candidates.search import Found, compare_entities, compared, merged, read_queries, search
from ducklink.embeddings.static import WordVectors
from ducklink.embeddings.vectors import unit
from ducklink.kb.labels import Labels
from ducklink.kb.names import Names
from ducklink.kb.segment import popularity_prior
from ducklink.kb.store import Store
from ducklink.text import words as w
from ducklink.text.phrases import Phrases
from ducklink.text.word_forms import CODE, NUMERAL

SUPPORT = OTHER_SIMILARITY, LABEL_COUNT, LABEL_SIMILARITY, OTHER_LABEL_COUNT, GIVEN, DENSE, SINGLED_OUT = (
    range(7)
)
"""What speaks for a candidate besides its names: the query's other form, labels, the caller, dense search,
and the context of a name that many entities share."""
OF_LABELLED_NAMES = {
    field: column
    for column, field in enumerate(
        ("similar_names", "same_stems", "trigram_cosine", "query_covered", "name_covered", "replaced"),
        len(SUPPORT),
    )
}
"""Further columns of support: these fields of the `MATCH` of the names that were labelled with it."""

_NAMESAKES = 96
_SIMILAR_IF_KNOWN, _SIMILAR_IF_UNKNOWN = 12, 28
"""A span keeps the entities that bear its name, up to `_NAMESAKES`, and this many more."""
_CROWDED = 500_000
"""In a larger KB so many names are alike that more of them must be kept."""
_FROM_OTHER_FORM = 4
_FROM_LABELS = 8
_FROM_DENSE, _DENSE_PROBES, _WEAK = 6, 8, 0.8


@dataclass(frozen=True)
class Candidates:
    """Span `s` has the pairs `offsets[s]:offsets[s + 1]`, highest prior first."""

    offsets: Array
    rows: Array
    match: Array
    """A `MATCH` for each pair."""
    support: Array
    """(pairs, `SUPPORT`)."""
    queries: Sequence[Query]
    """The distinct queries."""
    query_of: Array
    """Which of them each span asks."""
    phrases: Phrases
    """Their names."""
    word_vectors: WordVectors
    vectors: Array
    """Their names' unit vectors."""


class _Proposal(NamedTuple):
    queries: Array
    rows: Array
    support: dict[int, Array]


_NOTHING = _Proposal(np.empty(0, np.int64), np.empty(0, np.int64), {})


def generate(
    store: Store, labels: Labels | None, asked: Sequence[Query], types: tuple[str, ...] = ()
) -> Candidates:
    """Find a few dozen candidates for each query.

    Args:
        labels: The names that training has learnt, if any.
        asked: One query a span.
        types: If any are given, only entities of one of these types are candidates.
    """
    numbers: dict[Query, int] = {}
    query_of = np.array([numbers.setdefault(query, len(numbers)) for query in asked], np.int64)
    queries = list(numbers)
    words, names = read_queries(store, [query.name for query in queries])
    word_vectors = store.encoder.word_vectors(words)
    vectors = unit(word_vectors.sums(words.offsets[:-1], words.offsets[1:]))
    others = read_queries(store, [q.other for q in queries])[1] if any(q.other for q in queries) else None
    excluded = store.excluded(types)
    free = np.array([query.given is None for query in queries], np.bool_)

    hinted, singled_out = _from_context(store, names, queries)
    by_name = merged([*_search(store, names, excluded, thorough=True), *hinted])
    proposals = [
        _given(store, queries),
        _from_other_form(store, others, excluded),
        _dense(store, words, vectors, by_name, free),
        *singled_out,
        *(_from_labels(store, labels, names, others, excluded[1]) if labels else ()),
    ]
    found, support = _unite(store, names, by_name, proposals)
    allowed = np.where(
        free[found.queries], _precise_enough(names.phrases, found, support), support[:, GIVEN] > 0
    )
    allowed &= ~excluded[1][found.rows]
    if barred := [number << 32 | row for number, query in enumerate(queries) for row in query.barred]:
        allowed &= ~np.isin(found.keys(), barred)
    if not allowed.all():
        found, support = found.take(allowed), support[allowed]
    popularity = popularity_prior(store.take("statistics", found.rows))
    prior = _rough_prior(found.queries, len(queries), found.match, support, popularity)
    namesakes = np.bincount(found.queries, found.match["exact"], len(queries)).astype(np.int64)
    similar = (
        np.where(namesakes, _SIMILAR_IF_KNOWN, _SIMILAR_IF_UNKNOWN)
        * max(len(store.base) / _CROWDED, 1) ** 0.2
    )
    limits = np.where(free, np.minimum(namesakes, _NAMESAKES) + similar.astype(np.int64), len(prior))
    offsets, kept = found.best(prior, len(queries), limits)

    offsets, places = take_ranges(offsets[query_of], lengths_of(offsets)[query_of])
    pairs = kept[places]
    match = found.match.take(pairs)
    return Candidates(
        offsets,
        found.rows[pairs],
        match,
        support[pairs],
        queries,
        query_of,
        names.phrases,
        word_vectors,
        vectors,
    )


def _search(store: Store, names: Names, excluded: tuple[Array, Array], *, thorough: bool) -> list[Found]:
    pairs = zip(store.segments, excluded, strict=False)
    return [search(store, segment.names, names, mask, thorough=thorough) for segment, mask in pairs]


def _from_context(
    store: Store, names: Names, queries: Sequence[Query]
) -> tuple[list[Found], list[_Proposal]]:
    """The bearers of a common name that the context points to, however little known they are."""
    found, proposals = [], []
    for number, segment in enumerate(store.segments):
        hints = [
            (q, h.name, h.strength)
            for q, query in enumerate(queries)
            for h in query.hints
            if h.segment == number
        ]
        if hints:
            owners, hits, strengths = map(np.array, zip(*hints, strict=True))
            found += [
                compared(
                    store, segment.names, names, group_lists(owners, hits.astype(np.int32), len(queries))
                )
            ]
            proposals += [_Proposal(found[-1].queries, found[-1].rows, {SINGLED_OUT: strengths})]
    return found, proposals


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


def _from_other_form(store: Store, others: Names | None, excluded: tuple[Array, Array]) -> _Proposal:
    if others is None:
        return _NOTHING
    found = merged(_search(store, others, excluded, thorough=False))
    strength = found.match["similarity"] + 0.1 * found.match["own_name"]
    found = found.take(found.best(strength, len(others.surfaces), _FROM_OTHER_FORM)[1])
    found = found.take(found.match["similarity"] > 0.7)
    return _Proposal(found.queries, found.rows, {OTHER_SIMILARITY: found.match["similarity"]})


def _from_labels(
    store: Store, labels: Labels, names: Names, others: Names | None, excluded: Array
) -> list[_Proposal]:
    proposals = []
    for forms, column in ((names, LABEL_COUNT), (others, OTHER_LABEL_COUNT)):
        if forms is None:
            continue
        found = merged([search(store, labels.names, forms, excluded, thorough=False)])
        strength = found.match["similarity"] + found.match["count"]
        found = found.take(found.best(strength, len(forms.surfaces), _FROM_LABELS)[1])
        found = found.take(found.match["similarity"] > (0.4 if forms is names else 0.99))
        support = {column: found.match["count"]}
        if forms is names:
            support[LABEL_SIMILARITY] = found.match["similarity"]
            support |= {column: found.match[field] for field, column in OF_LABELLED_NAMES.items()}
        proposals.append(_Proposal(found.queries, found.rows, support))
    return proposals


def _dense(store: Store, words: w.Words, vectors: Array, by_name: Found, free: Array) -> _Proposal:
    """Entities named in other words. Only phrases are searched for: a proper name has no paraphrase."""
    alike = np.bincount(by_name.queries, by_name.match["similarity"] >= _WEAK, len(vectors)) > 0
    plain = (words.shapes == w.LOWER) | (words.shapes == w.CASELESS)
    # A heading or a job title capitalises its words. What it resembles shows that it names a concept.
    concepts = np.bincount(by_name.queries, by_name.match["name_lower"] - 0.5, len(vectors)) > 0
    phrases = (np.bincount(owners_of(words.offsets), plain, len(vectors)) > 0) | concepts
    weak = (free & phrases & ~alike & vectors.any(axis=1)).nonzero()[0]
    if not len(weak):
        return _NOTHING
    rows = store.name_search.search(vectors[weak], _FROM_DENSE, probes=_DENSE_PROBES).ravel()
    return _Proposal(np.repeat(weak, _FROM_DENSE)[rows >= 0], rows[rows >= 0], {DENSE: np.ones(1)})


def _unite(store: Store, names: Names, by_name: Found, proposals: Sequence[_Proposal]) -> tuple[Found, Array]:
    """Add the proposed entities that no name has found, and note for every pair what supports it."""
    keys = np.concatenate([by_name.keys(), *(p.queries << 32 | p.rows for p in proposals)])
    groups, firsts = number_distinct(keys)
    pairs, known = keys[firsts], len(by_name.rows)
    fresh = pairs[known:]
    found = by_name
    if len(fresh):
        blank = Found(fresh >> 32, fresh & 0xFFFFFFFF, np.zeros(len(fresh), MATCH))
        added = merged([blank, *compare_entities(store, names, blank.queries, blank.rows)])
        found = Found.join([by_name, added])
    support = np.zeros((len(pairs), len(SUPPORT) + len(OF_LABELLED_NAMES)), np.float32)
    for proposal in proposals:
        places = groups[known : known + len(proposal.rows)]
        known += len(places)
        for column, values in proposal.support.items():
            support[places, column] = values
    return found, support


def _precise_enough(phrases: Phrases, found: Found, support: Array) -> Array:
    """A name with a number means just what it spells, if the KB has it: X-100 is not short for X-1000."""
    numbers = phrases.per_token("classes") & (NUMERAL | CODE) > 0
    numbered = np.bincount(owners_of(phrases.offsets), numbers, len(phrases.offsets) - 1) > 0
    known = np.bincount(found.queries, found.match["exact"], len(numbered)) > 0
    spelt = (found.match["exact"] > 0) | (found.match["same_stems"] > 0)
    return ~(numbered & known)[found.queries] | spelt | (support[:, LABEL_COUNT] > 0)


@kernel
def _rough_prior(queries: Array, count: int, match: Array, support: Array, popularity: Array) -> Array:
    """A log prior from names and popularity alone. It orders the candidates and decides which are kept."""
    named, best = np.empty(len(match)), np.full(count, 0.3)
    for pair, own in enumerate(match):
        named[pair] = max(
            0.7 * own.similarity + 0.3 * own.trigram_cosine, 0.75 * own.contained, 0.8 * own.code_shared
        )
        best[queries[pair]] = max(best[queries[pair]], named[pair])
    prior = np.empty(len(match))
    for pair, own in enumerate(match):
        other = support[pair]
        strength = max(
            named[pair] / best[queries[pair]],
            0.8 * max(own.acronym, own.contraction, own.derived),
            0.75 * other[DENSE],
            0.9 * other[OTHER_SIMILARITY],
            0.95 * np.sqrt(other[LABEL_SIMILARITY]),
        )
        counts = own.count + 2 * own.own_name + 10 * other[LABEL_COUNT]
        prior[pair] = (
            9 * strength + 2 * own.exact + own.query_covered + np.log1p(counts) + 0.6 * popularity[pair]
        )
        prior[pair] += own.same_stems + 8 * other[SINGLED_OUT] + 3 * other[OTHER_SIMILARITY] ** 3
        if other[GIVEN]:
            prior[pair] += 1e3 * np.log(other[GIVEN])
    return prior
