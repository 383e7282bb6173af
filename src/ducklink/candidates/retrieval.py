"""Find the names worth comparing with each query, at a cost that does not grow with the KB."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged
from ducklink._core.hashing import bucket_of, find
from ducklink._core.kernels import kernel, subkernel
from ducklink.candidates import short_forms as sf
from ducklink.candidates.postings import MAX_TERMS, best_by_terms, expand, make_scores
from ducklink.kb.name_statistics import NameStatistics
from ducklink.kb.names import MAX_NAME_WORDS, MAX_NAMESAKES, NameIndex
from ducklink.text import name_keys as k
from ducklink.text.phrases import Phrases

_SAME_TERMS, _SAME_ROOTS, _SAME_INITIALS = 24, 8, 12
_CONTRACTIONS, _CONTRACTIONS_READ = 8, 400
_CONTAINED, _OF_EACH_CONTAINED = 32, 3
_SIMILAR_IF_KNOWN, _SIMILAR_IF_UNKNOWN = 24, 56
_POSTINGS_IF_KNOWN, _POSTINGS_IF_UNKNOWN = 600, 3000
"""How many postings one query may read. Each list has the best known and shortest names first."""
_MAX_HITS = (
    MAX_NAMESAKES
    + _SAME_TERMS
    + _SAME_ROOTS
    + 2 * _SAME_INITIALS
    + _CONTRACTIONS
    + _CONTAINED
    + _OF_EACH_CONTAINED
    + _SIMILAR_IF_UNKNOWN
    + 1
)
_NAMES_AN_ENTITY = 3


class _Hits(NamedTuple):
    """The names found so far. The present query's are `names[bounds[0]:bounds[1]]`."""

    names: Array
    bounds: Array
    entities: Array
    excluded: Array


@kernel
def retrieve(
    index: NameIndex, statistics: NameStatistics, queries: Phrases, excluded: Array, thorough: bool
) -> Ragged:
    """For each query, the names that spell it and names like it. None is listed twice.

    Args:
        excluded: A mask of the rows whose names are passed over.
        thorough: Whether to look for similar names even where one spells the query.
    """
    count = len(queries.offsets) - 1
    offsets = np.zeros(count + 1, np.int64)
    hits = _Hits(np.empty(count * _MAX_HITS, np.int32), np.zeros(2, np.int64), index.entities, excluded)
    scores = make_scores(len(queries.vocabulary))
    terms, weights = np.empty(MAX_TERMS, np.uint32), np.empty(MAX_TERMS, np.float32)
    for query in range(count):
        first, last = queries.offsets[query], queries.offsets[query + 1]
        hits.bounds[0] = offsets[query]
        if first < last:
            _by_key(index, k.spelling_key(queries, first, last), MAX_NAMESAKES, hits)
            known = hits.bounds[1] > hits.bounds[0]
            of_terms, of_roots, words = k.bags(queries, first, last)
            _by_key(index, k.salted(of_terms, k.BAG), _SAME_TERMS, hits)
            _by_key(index, k.salted(of_roots, k.ROOTS), _SAME_ROOTS, hits)
            if sf.is_short_form(queries, first, last):
                _by_key(
                    index, k.salted(sf.initials_spelt(queries, first, last), k.ACRONYM), _SAME_INITIALS, hits
                )
                _by_contraction(index, queries, first, last, hits)
            if not known and last - first <= 2:
                _by_key(index, sf.acronym_key(queries, first, last), _SAME_INITIALS, hits)
            if not known and words > 1:
                _contained(index, queries, first, last, hits)
            if thorough or not known:
                found = expand(index, statistics, queries, first, last, known, scores, terms, weights)
                budget = _POSTINGS_IF_KNOWN if known else _POSTINGS_IF_UNKNOWN
                wanted = _SIMILAR_IF_KNOWN if known else _SIMILAR_IF_UNKNOWN
                full = hits.bounds[1] + wanted
                for name in best_by_terms(index, terms[:found], weights[:found], budget, scores):
                    if hits.bounds[1] == full:
                        break
                    _append(hits, name, _NAMES_AN_ENTITY)
        offsets[query + 1] = hits.bounds[1]
    return Ragged(offsets, hits.names[: hits.bounds[1]])


@subkernel
def _append(hits: _Hits, name: int, most_of_entity: int) -> None:
    entity, listed, of_entity = hits.entities[name], False, 0
    for other in hits.names[hits.bounds[0] : hits.bounds[1]]:
        listed |= other == name
        of_entity += hits.entities[other] == entity
    hits.names[hits.bounds[1]] = name
    hits.bounds[1] += not (listed or hits.excluded[entity] or of_entity >= most_of_entity)


@subkernel
def _by_key(index: NameIndex, key: np.uint64, limit: int, hits: _Hits) -> None:
    # More are read than kept, for a filter by type may exclude most of them.
    start, end = find(index.keys, key, 16 * limit)
    full = hits.bounds[1] + limit
    for name in index.keys.values[start:end]:
        _append(hits, name, limit)
        if hits.bounds[1] == full:
            break


@subkernel
def _by_contraction(index: NameIndex, queries: Phrases, first: int, last: int, hits: _Hits) -> None:
    (offsets, names), phrases = index.postings, index.phrases
    initial = queries.letters[queries.vocabulary[queries.tokens[first].word].start]
    bucket, full = bucket_of(k.salted(initial, k.INITIAL), len(offsets) - 1), hits.bounds[1] + _CONTRACTIONS
    for name in names[offsets[bucket] : offsets[bucket + 1]][:_CONTRACTIONS_READ]:
        start, end = phrases.offsets[name], phrases.offsets[name + 1]
        if end - start <= last - first and sf.contracts(queries, first, last, phrases, start, end):
            _append(hits, name, _NAMES_AN_ENTITY)
            if hits.bounds[1] == full:
                break


@subkernel
def _contained(index: NameIndex, queries: Phrases, first: int, last: int, hits: _Hits) -> None:
    """The names that stand inside a longer query, such as an organisation in an address. Longest first."""
    full = hits.bounds[1] + _CONTAINED
    for length in range(min(last - first - 1, MAX_NAME_WORDS), 0, -1):
        for start in range(first, last - length + 1):
            if hits.bounds[1] >= full:
                return
            end = start + length
            if not (queries.tokens[start].optional or queries.tokens[end - 1].optional):
                before = hits.bounds[1]
                if length <= 4:
                    _by_key(index, k.spelling_key(queries, start, end), _OF_EACH_CONTAINED, hits)
                if hits.bounds[1] == before:
                    _by_key(index, k.salted(k.bags(queries, start, end)[0], k.BAG), _OF_EACH_CONTAINED, hits)
