"""Score names by the terms that they share with a query, its words' near spellings and synonyms included."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.hashing import bucket_of, find
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.simd import prefetch
from ducklink.candidates.alignment import MAX_WORDS
from ducklink.kb import word_index as wi
from ducklink.kb.name_statistics import NameStatistics
from ducklink.kb.names import NameIndex
from ducklink.text import likeness as lk
from ducklink.text import name_keys as k
from ducklink.text.phrases import Phrases
from ducklink.text.word_forms import MAX_LETTERS

_SIMILAR, _SYNONYMS, _JOINED = 4, 3, 2
MAX_TERMS = MAX_WORDS * (1 + _SIMILAR + _SYNONYMS + _JOINED + 2)
_SLOTS = 8192
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LEVELS = 256
_LEAST_LIKENESS = 0.4


class Scores(NamedTuple):
    """Working memory for a batch of queries."""

    names: Array
    """An open-addressed table, -1 where it is free."""
    totals: Array
    used: Array
    similar_terms: Array
    """For each word of the queries' vocabulary, once `searched`: the terms like it, and how like."""
    similarities: Array
    searched: Array
    letters: Array
    scratch: Array


@kernel
def make_scores(words: int) -> Scores:
    return Scores(
        np.full(_SLOTS, -1, np.int32),
        np.zeros(_SLOTS, np.float32),
        np.empty(_SLOTS, np.int32),
        np.empty((words, _SIMILAR), np.uint32),
        np.empty((words, _SIMILAR), np.float32),
        np.zeros(words, np.bool_),
        np.empty((_JOINED + 1) * MAX_LETTERS, np.uint16),
        np.empty(lk.SCRATCH, np.int32),
    )


@kernel
def expand(
    index: NameIndex,
    statistics: NameStatistics,
    queries: Phrases,
    first: int,
    last: int,
    known: bool,
    scores: Scores,
    terms: Array,
    weights: Array,
) -> int:
    """Write the terms to search for and their weights, and return how many there are.

    A query that is `known` to spell a name is searched for with fewer.
    """
    count = 0
    for place in range(first, min(last, first + MAX_WORDS)):
        number = queries.tokens[place].word
        word = queries.vocabulary[number]
        if queries.tokens[place].optional or word.term in terms[:count]:
            continue
        terms[count], weights[count] = word.term, word.weight
        count += 1
        if known and last - first > 1:
            continue
        similar, values = scores.similar_terms[number], scores.similarities[number]
        if not scores.searched[number]:
            pieces = wi.BY_BEGINNING if word.entities > 2 or word.rarity < 0.7 else wi.BY_ANY_PIECE
            wi.similar_words(
                index.words, index.phrases, word, queries.letters, pieces, similar, values, scores.scratch
            )
            scores.searched[number] = True
        for rank in range(_SIMILAR):
            if values[rank] >= _LEAST_LIKENESS:
                terms[count], weights[count] = similar[rank], word.weight * values[rank] ** 2
                count += 1
        start, end = find(statistics.synonyms, k.spread(word.term), _SYNONYMS)
        for synonym in statistics.synonyms.values[start:end]:
            terms[count] = statistics.synonym_terms[synonym]
            weights[count] = word.weight * statistics.synonym_strengths[synonym] ** 2
            count += 1
        count = _respaced(index, queries, place, last, scores.letters, terms, weights, count)
    return count


@subkernel
def _respaced(
    index: NameIndex,
    queries: Phrases,
    place: int,
    last: int,
    letters: Array,
    terms: Array,
    weights: Array,
    count: int,
) -> int:
    """Append the KB's words that are this one joined to the next, or, if the KB lacks it, its two halves."""
    vocabulary, size = index.phrases.vocabulary, 0
    for token in range(place, min(place + _JOINED + 1, last)):
        word = queries.vocabulary[queries.tokens[token].word]
        for letter in queries.letters[word.start : word.start + word.length]:
            letters[size] = letter
            size += 1
        joined = _word_spelt(index, letters[:size]) if token > place else -1
        if joined >= 0:
            terms[count], weights[count] = vocabulary[joined].term, vocabulary[joined].weight
            count += 1
    word = queries.vocabulary[queries.tokens[place].word]
    for cut in range(2, word.length - 1 if not word.entities else 0):
        head, tail = _word_spelt(index, letters[:cut]), _word_spelt(index, letters[cut : word.length])
        if min(head, tail) >= 0:
            for half in (head, tail):
                terms[count], weights[count] = vocabulary[half].term, 0.8 * vocabulary[half].weight
                count += 1
            break
    return count


@subkernel
def _word_spelt(index: NameIndex, letters: Array) -> int:
    start, end = find(index.words, wi.piece_key(letters, 0), 1)
    return int(index.words.values[start]) if start < end else -1


@kernel
def best_by_terms(index: NameIndex, terms: Array, weights: Array, budget: int, scores: Scores) -> Array:
    """The names that hold any of the terms, by falling cosine. Ties go to the one listed first.

    At most `budget` postings are read, those of the rarest terms first.
    """
    offsets, listed = index.postings
    buckets, lengths = np.empty(len(terms), np.int64), np.empty(len(terms), np.int64)
    for term in range(len(terms)):
        bucket = buckets[term] = bucket_of(k.spread(terms[term]), len(offsets) - 1)
        lengths[term] = offsets[bucket + 1] - offsets[bucket]
        prefetch(listed, offsets[bucket])
        prefetch(index.impacts, offsets[bucket])
    names, totals, used, filled = scores.names, scores.totals, scores.used, 0
    unread = weights.sum() + np.float32(1e-6)
    for term in np.argsort(lengths, kind="mergesort"):
        read = min(lengths[term], int(budget * min(1.5 * weights[term] / unread, 1)))
        budget, unread = budget - read, max(unread - weights[term], np.float32(1e-6))
        for position in range(offsets[buckets[term]], offsets[buckets[term]] + read):
            name = listed[position]
            slot = bucket_of(np.uint64(name) * _GOLDEN, _SLOTS)
            while (names[slot] >= 0) & (names[slot] != name):
                slot = (slot + 1) % _SLOTS
            # Without a branch, for whether a name is new cannot be predicted.
            used[filled] = slot
            filled += names[slot] < 0
            names[slot] = name
            totals[slot] += weights[term] * _damped(
                index.impacts[position], position - offsets[buckets[term]]
            )
    return _emptied(names, totals, used[:filled])


@subkernel
def _damped(impact: int, rank: int) -> np.float32:
    """A name near the head of a list is well known, which makes up for some of its other words."""
    return np.float32(impact + 64) * (np.float32(1) + np.float32(3) / np.float32(rank + 10))


@kernel
def _emptied(names: Array, totals: Array, used: Array) -> Array:
    """The names of the table by falling total, by a counting sort. The table is left empty."""
    scale = np.float32(1e-6)
    for slot in used:
        scale = max(scale, totals[slot])
    scale = (_LEVELS - 1) / scale
    places = np.zeros(_LEVELS + 1, np.int64)
    for slot in used:
        places[_LEVELS - int(totals[slot] * scale)] += 1
    for level in range(_LEVELS):
        places[level + 1] += places[level]
    ranked = np.empty(len(used), np.int32)
    for slot in used:
        level = _LEVELS - 1 - int(totals[slot] * scale)
        ranked[places[level]], names[slot], totals[slot] = names[slot], -1, 0
        places[level] += 1
    return ranked
