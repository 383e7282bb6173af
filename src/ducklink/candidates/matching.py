"""How well a name matches a query, as numbers that mean the same in any knowledge base."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged
from ducklink._core.hashing import EMPTY, bucket_of, extend, finish
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.simd import prefetch
from ducklink.candidates.retrieval import contracts, is_short_form, term_weight
from ducklink.kb import names as n
from ducklink.text import spelling as sp
from ducklink.text import words as w

MATCH = (
    "exact",
    "own_name",
    "bare_name",
    "as_written",
    "count",
    "same_stems",
    "acronym",
    "contraction",
    "trigrams",
    "query_covered",
    "name_covered",
    "similarity",
    "ends_name",
    "begins_name",
    "own_similarity",
    "derived",
)
(
    EXACT,
    OWN_NAME,
    BARE_NAME,
    AS_WRITTEN,
    COUNT,
    SAME_STEMS,
    ACRONYM,
    CONTRACTION,
    TRIGRAMS,
    QUERY_COVERED,
    NAME_COVERED,
    SIMILARITY,
    ENDS_NAME,
    BEGINS_NAME,
    OWN_SIMILARITY,
    DERIVED,
) = range(len(MATCH))
_WIDTH = len(MATCH)
_MAX_WORDS = 24
_TRIGRAM_SLOTS = 2048


class _Parsed(NamedTuple):
    """Room for the words of one spelling."""

    starts: Array
    stems: Array
    weights: Array
    matched: Array


@kernel
def compare(index: n.NameIndex, queries: w.Words, hits: Ragged, frequencies: Array, names: int) -> Array:
    """The `MATCH` columns for each hit. Words are weighed by `term_weight(frequencies, names, ...)`."""
    match = np.zeros((len(hits.values), _WIDTH), np.float32)
    ours, theirs = _room(), _room()
    trigrams = np.full(_TRIGRAM_SLOTS, -1, np.int64)
    letters, (places, spellings) = queries.letters, index.spellings
    for query in range(len(hits.offsets) - 1):
        start, end = queries.marks[queries.offsets[query]], queries.marks[queries.offsets[query + 1]]
        if start == end:
            continue
        _fetch(index, hits.values[hits.offsets[query] : hits.offsets[query + 1]], frequencies)
        key, short = sp.name_key(letters, start, end), is_short_form(queries, query)
        stopped = queries.codes[queries.text_starts[query + 1] - 1] == ord(".")
        phrase = queries.shapes[queries.offsets[query + 1] - 1] == w.LOWER
        surface = n.surface_key(queries.codes, queries.text_starts[query], queries.text_starts[query + 1])
        our_words = _parse(letters, start, end, frequencies, names, ours)
        for position in range(start, end - 1):
            trigrams[_trigram(letters, start, position)] = query
        for hit in range(hits.offsets[query], hits.offsets[query + 1]):
            name, row = hits.values[hit], match[hit]
            begin, stop, flags = places[name], places[name + 1], index.flags[name]
            if phrase and flags & n.BEFORE_COMMA:
                continue
            if sp.name_key(spellings, begin, stop) == key:
                row[EXACT] = row[SAME_STEMS] = 1
                row[TRIGRAMS : SIMILARITY + 1] = 1
                row[OWN_NAME], row[BARE_NAME] = flags & n.PRIMARY > 0, flags & n.BARE > 0
                row[AS_WRITTEN], row[COUNT] = index.surfaces[name] == surface, index.counts[name]
            elif stop - begin > 1:
                shared = 0
                for position in range(begin, stop - 1):
                    shared += trigrams[_trigram(spellings, begin, position)] == query
                row[TRIGRAMS] = 2 * min(shared, end - start - 1) / (end - start + stop - begin - 2)
                their_words = _parse(spellings, begin, stop, frequencies, names, theirs)
                _align(letters, ours, our_words, spellings, theirs, their_words, row)
                if short and flags & (n.PRIMARY | n.BARE):
                    row[ACRONYM] = (
                        _initials_key(spellings, theirs.starts, their_words, end - start - our_words) == key
                    )
                    row[CONTRACTION] = their_words <= max(our_words, 1) and contracts(
                        letters, start, end, spellings[begin:stop]
                    )
                if flags & (n.PRIMARY | n.BARE):
                    row[DERIVED] = (
                        our_words == their_words
                        and not stopped
                        and _derives(letters[start:end], spellings[begin:stop])
                    )
                else:
                    row[ENDS_NAME] = row[BEGINS_NAME] = 0
            if flags & (n.PRIMARY | n.BARE):
                row[OWN_SIMILARITY] = row[SIMILARITY]
    return match


@subkernel
def _fetch(index: n.NameIndex, names: Array, frequencies: Array) -> None:
    """Ask memory for all that comparing will read. One name at a time, it would mostly wait."""
    places, spellings = index.spellings
    for name in names:
        prefetch(places, name)
        prefetch(index.flags, name)
    for name in names:
        prefetch(spellings, places[name])
    for name in names:
        start = places[name]
        while start < places[name + 1]:
            blank = sp.word_end(spellings, start)
            prefetch(frequencies, bucket_of(sp.stem_key(spellings, start, blank), len(frequencies) - 1))
            start = blank + 1


@kernel
def _room() -> _Parsed:
    weights, matched = np.zeros(_MAX_WORDS, np.float32), np.zeros(_MAX_WORDS, np.float32)
    return _Parsed(np.zeros(_MAX_WORDS + 1, np.int64), np.zeros(_MAX_WORDS, np.uint64), weights, matched)


@subkernel
def _parse(letters: Array, start: int, end: int, frequencies: Array, names: int, parsed: _Parsed) -> int:
    count = 0
    while start < end and count < _MAX_WORDS:
        blank = sp.word_end(letters, start)
        stem = sp.stem_key(letters, start, blank)
        parsed.starts[count], parsed.stems[count] = start, stem
        parsed.weights[count] = max(term_weight(frequencies, names, stem), 0.1)
        start = blank + 1
        count += 1
    parsed.starts[count] = start
    return count


@subkernel
def _trigram(letters: Array, start: int, middle: int) -> np.int64:
    before = letters[middle - 1] if middle > start else sp.BLANK
    return (
        np.int64(before) * 1369 + np.int64(letters[middle]) * 37 + np.int64(letters[middle + 1])
    ) % _TRIGRAM_SLOTS


@subkernel
def _align(
    letters: Array,
    ours: _Parsed,
    our_words: int,
    spellings: Array,
    theirs: _Parsed,
    their_words: int,
    row: Array,
) -> None:
    """Let each word find its likeness on the other side, and weigh how much of each side is accounted for."""
    for j in range(their_words):
        theirs.matched[j] = 0
    covered = total = np.float32(0)
    same = our_words == their_words
    ends = begins = our_words < their_words
    for i in range(our_words):
        best = np.float32(0)
        for j in range(their_words):
            likeness = np.float32(1)
            if ours.stems[i] != theirs.stems[j]:
                a, b = ours.starts[i], theirs.starts[j]
                likeness = _likeness(
                    letters, a, ours.starts[i + 1] - 1 - a, spellings, b, theirs.starts[j + 1] - 1 - b
                )
            best, theirs.matched[j] = max(best, likeness), max(theirs.matched[j], likeness)
        same &= best == 1
        begins = begins and ours.stems[i] == theirs.stems[i]
        ends = ends and ours.stems[i] == theirs.stems[their_words - our_words + i]
        covered, total = covered + best * ours.weights[i], total + ours.weights[i]
    query_covered = covered / total
    covered = total = np.float32(0)
    for j in range(their_words):
        covered, total = covered + theirs.matched[j] * theirs.weights[j], total + theirs.weights[j]
    name_covered = covered / total
    row[SAME_STEMS], row[ENDS_NAME], row[BEGINS_NAME] = same and name_covered > 0.999, ends, begins
    row[QUERY_COVERED], row[NAME_COVERED] = query_covered, name_covered
    row[SIMILARITY] = 0.7 * np.sqrt(query_covered * name_covered) + 0.3 * row[TRIGRAMS]


@subkernel
def _likeness(ours: Array, a: int, our_length: int, theirs: Array, b: int, their_length: int) -> np.float32:
    """Two words are alike if they differ by a slip in the middle, or only in how they end."""
    shorter, longer = min(our_length, their_length), max(our_length, their_length)
    head = tail = 0
    while head < shorter and ours[a + head] == theirs[b + head]:
        head += 1
    while head + tail < shorter and ours[a + our_length - 1 - tail] == theirs[b + their_length - 1 - tail]:
        tail += 1
    if head and longer > 4 and head + tail >= longer - 1 - (longer > 7):
        return np.float32(0.85)
    if head >= 4 or (head == 3 and shorter <= 5):
        return np.float32(0.85 * head / np.sqrt(shorter * longer))
    return np.float32(0)


@subkernel
def _derives(query: Array, name: Array) -> bool:
    """Whether the query is the name with another ending, as adjectives and demonyms are."""
    shared = 0
    while shared < min(len(query), len(name)) - 1 and query[shared] == name[shared]:
        shared += 1
    ours, theirs = len(query) - 1 - shared, len(name) - 1 - shared
    return shared >= 4 and theirs <= 2 and (theirs <= ours <= 4 or ours + theirs == 1)


@subkernel
def _initials_key(letters: Array, starts: Array, words: int, wanted: int) -> np.uint64:
    """The key of a name's initials. If it has more than `wanted` words, the short ones are passed over."""
    state = EMPTY
    for word in range(words):
        if words <= wanted or starts[word + 1] - starts[word] > 4:
            state = extend(state, letters[starts[word]])
    return finish(state) if words > 1 else EMPTY


@kernel
def merge_hits(groups: Array, count: int, match: Array) -> Array:
    """One row for each group of hits: the best of each column, and the sum of the counts."""
    merged = np.zeros((count, _WIDTH), np.float32)
    for hit, group in enumerate(groups):
        total = merged[group, COUNT] + match[hit, COUNT]
        for column in range(_WIDTH):
            merged[group, column] = max(merged[group, column], match[hit, column])
        merged[group, COUNT] = total
    return merged
