"""Find the names worth comparing with each query, at a cost that does not grow with the KB."""

import numpy as np

from ducklink._core.arrays import Array, Ragged
from ducklink._core.hashing import bucket_of, find
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.simd import prefetch
from ducklink.kb.names import MAX_NAMESAKES, NameIndex
from ducklink.text import spelling as sp
from ducklink.text import words as w

_SAME_STEMS = 24
_SAME_INITIALS = 12
_ROOTS, _ROOT_LETTERS, _SUFFIX_LETTERS = 3, 4, 4
_CONTRACTIONS = 8
_CONTRACTIONS_READ = 400
_SIMILAR_IF_KNOWN, _SIMILAR_IF_UNKNOWN = 28, 48
_POSTINGS_IF_KNOWN, _POSTINGS_IF_UNKNOWN = 900, 3000
"""How many postings one query may read. Each list has the best known names first."""
_MAX_HITS = (
    MAX_NAMESAKES
    + (_SUFFIX_LETTERS + 2) * _ROOTS
    + _SAME_STEMS
    + _SAME_INITIALS
    + _CONTRACTIONS
    + _SIMILAR_IF_UNKNOWN
)
_SLOTS = 8192
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LEVELS = 64


@subkernel
def term_weight(frequencies: Array, names: int, term: np.uint64) -> float:
    """The inverse frequency of a term among `names` names, whose postings have the offsets `frequencies`."""
    bucket = bucket_of(term, len(frequencies) - 1)
    return np.log(np.float32(names + 50) / np.float32(frequencies[bucket + 1] - frequencies[bucket] + 1))


@subkernel
def is_short_form(queries: w.Words, query: int) -> bool:
    """Written like "NATO", "W.Va." or "Calif.": a few letters, in capitals or with a full stop."""
    first, last = queries.offsets[query], queries.offsets[query + 1]
    if not 2 <= queries.marks[last] - queries.marks[first] - (last - first) <= 7:
        return False
    stopped = queries.codes[queries.text_starts[query + 1] - 1] == ord(".")
    return stopped or queries.shapes[first] == w.UPPER or queries.ends[last - 1] - queries.starts[first] <= 3


@subkernel
def contracts(letters: Array, start: int, end: int, name: Array) -> bool:
    """Whether the letters are the name's own, in order and from its first, with some left out."""
    if not len(name) or letters[start] != name[0]:
        return False
    for letter in name:
        if letter == letters[start] and letter != sp.BLANK:
            start += 1
            start += letters[start] == sp.BLANK
            if start == end:
                return True
    return False


@kernel
def retrieve(index: NameIndex, queries: w.Words, excluded: Array, thorough: bool) -> Ragged:
    """For each query, names that spell it, and unless that suffices, names like it. None is listed twice."""
    count = len(queries.offsets) - 1
    offsets, hits = np.zeros(count + 1, np.int64), np.empty(count * _MAX_HITS, np.int32)
    slots, totals = np.full(_SLOTS, -1, np.int32), np.zeros(_SLOTS, np.float32)
    used, terms = np.empty(_SLOTS, np.int32), np.empty(sp.MAX_TERMS, np.uint64)
    keys, limits = np.empty(_SUFFIX_LETTERS + 3, np.uint64), np.empty(_SUFFIX_LETTERS + 3, np.int64)
    letters = queries.letters
    for query in range(count):
        start, end = queries.marks[queries.offsets[query]], queries.marks[queries.offsets[query + 1]]
        first = size = offsets[query]
        if start < end:
            short, known = is_short_form(queries, query), False
            for key in range(_keys(letters, start, end, short, keys, limits)):
                size = _by_key(index, keys[key], limits[key], excluded, hits, first, size)
                known |= key == 0 and size > first
            if short:
                size = _by_contraction(index, letters, start, end, excluded, hits, first, size)
            if thorough or not known:
                words = found = sp.word_terms(letters, start, end, terms)
                if words == 2 and queries.offsets[query + 1] - queries.offsets[query] == 1:
                    # The best known names that begin as this word does: "Italy" for "Italian".
                    size = _by_term(index, terms[1], excluded, hits, first, size)
                if not known:
                    found = sp.gram_terms(letters, start, end, terms, found)
                budget = _POSTINGS_IF_KNOWN if known else _POSTINGS_IF_UNKNOWN
                filled = _accumulate(
                    index.postings, len(index.flags), terms[:found], words, budget, slots, totals, used
                )
                wanted = _SIMILAR_IF_KNOWN if known else _SIMILAR_IF_UNKNOWN
                size = _take_best(
                    index.entities, excluded, slots, totals, used[:filled], wanted, hits, first, size
                )
        offsets[query + 1] = size
    return Ragged(offsets, hits[:size])


@subkernel
def _append(hits: Array, first: int, size: int, name: int) -> int:
    listed = False
    for hit in range(first, size):
        listed |= hits[hit] == name
    hits[size] = name
    return size + (not listed)


@subkernel
def _by_key(
    index: NameIndex, key: np.uint64, limit: int, excluded: Array, hits: Array, first: int, size: int
) -> int:
    # More are read than kept, for a filter by type may bar most of them.
    start, end = find(index.keys, key, 16 * limit)
    full = size + limit
    for name in index.keys.values[start:end]:
        if not excluded[index.entities[name]]:
            size = _append(hits, first, size, name)
            if size == full:
                break
    return size


@subkernel
def _keys(letters: Array, start: int, end: int, short: bool, keys: Array, limits: Array) -> int:
    """Write the keys to look up, the exact one first, and how many names each may bring."""
    keys[0], limits[0] = sp.name_key(letters, start, end), MAX_NAMESAKES
    keys[1], limits[1] = sp.bag_key(letters, start, end), _SAME_STEMS
    keys[2], limits[2] = sp.acronym_key(keys[0]), _SAME_INITIALS
    count = 2 + short
    # The names that the query spells once a suffix is cut off.
    for cut in range(end - 2, max(end - 2 - _SUFFIX_LETTERS, start + _ROOT_LETTERS - 1), -1):
        keys[count], limits[count] = sp.name_key(letters, start, cut), _ROOTS
        count += 1
    return count


@subkernel
def _by_term(index: NameIndex, term: np.uint64, excluded: Array, hits: Array, first: int, size: int) -> int:
    offsets, names = index.postings
    bucket = bucket_of(term, len(offsets) - 1)
    for name in names[offsets[bucket] : offsets[bucket + 1]][: 2 * _ROOTS]:
        size = size if excluded[index.entities[name]] else _append(hits, first, size, name)
    return size


@subkernel
def _by_contraction(
    index: NameIndex,
    letters: Array,
    start: int,
    end: int,
    excluded: Array,
    hits: Array,
    first: int,
    size: int,
) -> int:
    offsets, names = index.postings
    places, spellings = index.spellings
    bucket, full = bucket_of(sp.initial_term(letters[start]), len(offsets) - 1), size + _CONTRACTIONS
    for name in names[offsets[bucket] : offsets[bucket + 1]][:_CONTRACTIONS_READ]:
        if contracts(letters, start, end, spellings[places[name] : places[name + 1]]):
            size = size if excluded[index.entities[name]] else _append(hits, first, size, name)
            if size == full:
                break
    return size


@kernel
def _accumulate(
    postings: Ragged,
    names: int,
    terms: Array,
    words: int,
    budget: int,
    slots: Array,
    totals: Array,
    used: Array,
) -> int:
    """Add each term's weight to the names that hold it, rarest terms first, in an open-addressed table."""
    offsets, values = postings
    weights = np.empty(len(terms), np.float32)
    for term in range(len(terms)):
        prefetch(values, offsets[bucket_of(terms[term], len(offsets) - 1)])
    for term in range(len(terms)):
        weights[term] = -term_weight(offsets, names, terms[term]) * (1.0 if term < words else 0.4)
    filled = 0
    for done, term in enumerate(np.argsort(weights, kind="mergesort")):
        bucket = bucket_of(terms[term], len(offsets) - 1)
        share = budget // min(len(terms) - done, 6)
        read = min(offsets[bucket + 1] - offsets[bucket], share)
        budget -= read
        for position in range(offsets[bucket], offsets[bucket] + read):
            name = values[position]
            slot = bucket_of(np.uint64(name) * _GOLDEN, _SLOTS)
            while (slots[slot] >= 0) & (slots[slot] != name):
                slot = (slot + 1) % _SLOTS
            # Without a branch, for whether a name is new cannot be predicted.
            used[filled] = slot
            filled += slots[slot] < 0
            slots[slot] = name
            totals[slot] -= weights[term]
    return filled


@kernel
def _take_best(
    entities: Array,
    excluded: Array,
    slots: Array,
    totals: Array,
    used: Array,
    wanted: int,
    hits: Array,
    first: int,
    size: int,
) -> int:
    """Append the names with the highest totals, and clear the table. Ties go to the first one entered."""
    scale = np.float32(1e-6)
    for slot in used:
        scale = max(scale, totals[slot])
    scale = (_LEVELS - 1) / scale
    places = np.zeros(_LEVELS + 1, np.int64)
    for slot in used:
        places[_LEVELS - int(totals[slot] * scale)] += 1
    for level in range(_LEVELS):
        places[level + 1] += places[level]
    ranked: Array = np.empty(len(used), np.int32)
    for slot in used:
        level = _LEVELS - 1 - int(totals[slot] * scale)
        ranked[places[level]], slots[slot], totals[slot] = slots[slot], -1, 0
        places[level] += 1
    for name in ranked[:wanted]:
        prefetch(entities, name)
    full = size + wanted
    for name in ranked:
        if size == full:
            break
        if not excluded[entities[name]]:
            size = _append(hits, first, size, name)
    return size
