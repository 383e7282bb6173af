"""The name index: every name's spelling, found by exact key, by stems, by acronym, by word or by n-gram."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged, join_lists, take_lists
from ducklink._core.hashing import EMPTY, HashIndex, bucket_of, extend, find, finish
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.stored import stored_as
from ducklink.text import spelling as sp
from ducklink.text import words as w

# Flags of a name.
PRIMARY = 1
"""The entity's own name, whole."""
BARE = 2
"""Its own name without a qualifier: "Mercury" for "Mercury (planet)", "Paris" for "Paris, Texas"."""
LOWER_CASE = 4
ALL_CAPITALS = 8
BEFORE_COMMA = 16
"""Bare by a cut at a comma, which may as well mark a subtype: "Anemia, Hemolytic" is not "Anemia"."""

MAX_NAMESAKES = 256
"""Of the entities that share a name, only this many of the best known are looked at."""
MAX_NAME_WORDS = 16
"""Longer names are matched against given spans, but not looked for in raw text."""


@stored_as(
    entities="entities",
    counts="counts",
    priors="priors",
    flags="flags",
    surfaces="surfaces",
    spellings="spellings",
    keys="keys",
    postings="postings",
    prefixes="prefixes",
)
class NameIndex(NamedTuple):
    """Names are numbered; keys and postings list them best known first."""

    entities: Array
    counts: Array
    priors: Array
    """The log of a rough chance that the name means this entity, up to a constant."""
    flags: Array
    surfaces: Array
    """`surface_key` of the name as written."""
    spellings: Ragged
    keys: HashIndex
    postings: Ragged
    """The names that hold a term, by the term's bucket."""
    prefixes: Array
    """A bit for each run of words that a longer name begins with."""


Described = tuple[Ragged, Array, Array, Array]
"""The spellings, surface keys, flags of case and acronym keys of some names."""


def describe(names: Sequence[str]) -> Described:
    return _describe_names(w.split_words(names))


def index_names(
    chunks: Iterable[Sequence[str]], entities: Array, counts: Array, flags: Array, popularity: Array
) -> NameIndex:
    """Index names that arrive a chunk at a time. The arrays have one value a name."""
    return index_described([*map(describe, chunks)] or [describe([])], entities, counts, flags, popularity)


def index_described(
    described: list[Described], entities: Array, counts: Array, flags: Array, popularity: Array
) -> NameIndex:
    """As `index_names`. It empties `described`, to give its memory back."""
    spellings = join_lists([chunk[0] for chunk in described])
    surfaces, cases, acronyms = (np.concatenate([chunk[i] for chunk in described]) for i in (1, 2, 3))
    described.clear()
    flags = flags.astype(np.uint8) | cases
    unseen = np.where(flags & PRIMARY, 2.0, np.where(flags & BARE, 0.5, 0.3))
    priors = (np.log(counts + unseen) + popularity).astype(np.float32)
    acronyms[flags & (PRIMARY | BARE) == 0] = 0
    numbers = (entities.astype(np.int32), counts.astype(np.float32), priors, flags, surfaces)
    return _indexed(numbers, spellings, acronyms)


def some_names(chosen: Sequence[tuple[NameIndex, Array]]) -> NameIndex:
    """An index of the given names of each index. They are no longer found by their acronyms."""
    numbers = [np.concatenate([index[field][names] for index, names in chosen]) for field in range(5)]
    spellings = join_lists([take_lists(index.spellings, names) for index, names in chosen])
    return _indexed(numbers, spellings, np.zeros(len(numbers[0]), np.uint64))


def _indexed(numbers: Sequence[Array], spellings: Ragged, acronyms: Array) -> NameIndex:
    entities, counts, priors, flags, surfaces = numbers
    keys, owners, prefixes = _keys(spellings, acronyms, np.argsort(-priors, kind="stable").astype(np.int32))
    by_key = HashIndex.of(keys, owners)
    del keys, owners
    # Short names come first in postings: they are nearer to a query that shares a word with them.
    shortness = -np.log(np.diff(spellings.offsets) + 1.0)
    postings = _postings(spellings, flags, np.argsort(-(priors + shortness), kind="stable"))
    return NameIndex(entities, counts, priors, flags, surfaces, spellings, by_key, postings, prefixes)


@subkernel
def surface_key(codes: Array, start: int, end: int) -> np.uint32:
    """Equal for names written alike, white space aside."""
    state = EMPTY
    for position in range(start, end):
        if codes[position] > 32 and codes[position] != 0xA0:
            state = extend(state, codes[position])
    return np.uint32(finish(state) >> np.uint64(32))


@kernel
def _describe_names(words: w.Words) -> tuple[Ragged, Array, Array, Array]:
    count = len(words.offsets) - 1
    surfaces, cases = np.empty(count, np.uint32), np.zeros(count, np.uint8)
    acronyms = np.zeros(count, np.uint64)
    for name in range(count):
        surfaces[name] = surface_key(words.codes, words.text_starts[name], words.text_starts[name + 1])
        first, last = words.offsets[name], words.offsets[name + 1]
        capitals = lowers = small = 0
        for word in range(first, last):
            capitals += w.capitalised(words.shapes[word])
            lowers += words.shapes[word] == w.LOWER
            small += words.shapes[word] == w.TITLE or words.shapes[word] == w.MIXED
        if lowers and not capitals:
            cases[name] = LOWER_CASE
        elif capitals and not lowers and not small:
            cases[name] = ALL_CAPITALS
        state, initials = EMPTY, 0
        for word in range(first, last):
            if w.capitalised(words.shapes[word]) or (words.shapes[word] == w.LOWER and capitals < 2):
                state = extend(state, words.letters[words.marks[word]])
                initials += 1
        if initials > 1:
            acronyms[name] = sp.acronym_key(finish(state))
    return Ragged(words.marks[words.offsets], words.letters), surfaces, cases, acronyms


@kernel
def _keys(spellings: Ragged, acronyms: Array, order: Array) -> tuple[Array, Array, Array]:
    offsets, letters = spellings
    keys, owners = np.empty(3 * len(order), np.uint64), np.empty(3 * len(order), np.int32)
    prefixes = np.zeros(2 * len(order) + 64, np.uint8)
    count = 0
    for name in order:
        start, end = offsets[name], offsets[name + 1]
        if end - start < 2:
            continue
        for key in (sp.name_key(letters, start, end), sp.bag_key(letters, start, end), acronyms[name]):
            if key:
                keys[count], owners[count] = key, name
                count += 1
        state = EMPTY
        for position in range(start, end - 1):
            if letters[position] == sp.BLANK:
                bit = bucket_of(finish(state), 8 * len(prefixes))
                prefixes[bit // 8] |= 1 << bit % 8
            else:
                state = extend(state, letters[position])
    return keys[:count], owners[:count], prefixes


@kernel
def _postings(spellings: Ragged, flags: Array, order: Array) -> Ragged:
    """A counting sort of (term, name) pairs: the first pass counts, the second fills."""
    buckets = min(max(4 * len(order), 1 << 14), 1 << 24)
    offsets, names = np.zeros(buckets + 2, np.int64), np.empty(0, np.int32)
    terms = np.empty(sp.MAX_TERMS + 1, np.uint64)
    letters = spellings.values
    for filling in (False, True):
        last = np.full(buckets, -1, np.int32)
        for name in order:
            start, end = spellings.offsets[name], spellings.offsets[name + 1]
            count = sp.gram_terms(letters, start, end, terms, sp.word_terms(letters, start, end, terms))
            if flags[name] & (PRIMARY | BARE) and start < end:
                terms[count] = sp.initial_term(letters[start])
                count += 1
            for term in terms[:count]:
                bucket = bucket_of(term, buckets)
                if last[bucket] != name:
                    last[bucket] = name
                    if filling:
                        names[offsets[bucket + 1]] = name
                    offsets[bucket + (1 if filling else 2)] += 1
        if not filling:
            for bucket in range(buckets + 1):
                offsets[bucket + 1] += offsets[bucket]
            names = np.empty(offsets[-1], np.int32)
    return Ragged(offsets[:-1], names)


@kernel
def scan(index: NameIndex, words: w.Words) -> Array:
    """Every run of words that spells a name, nested and overlapping ones too.

    A row holds the run's first word, the word after it, and the range of `index.keys.values` with its names.
    """
    found = np.empty((len(words.starts) + MAX_NAME_WORDS, 4), np.int64)
    keys, prefixes, letters, marks, gaps = index.keys, index.prefixes, words.letters, words.marks, words.gaps
    count = 0
    for first in range(len(gaps)):
        if count + MAX_NAME_WORDS > len(found):
            found = np.concatenate((found, found))
        state = EMPTY
        for word in range(first, min(first + MAX_NAME_WORDS, len(gaps))):
            if word > first and gaps[word] == w.PARAGRAPH:
                break
            state = sp.extend_key(state, letters, marks[word], marks[word + 1])
            key = finish(state)
            start, end = find(keys, key, MAX_NAMESAKES)
            if start < end:
                found[count, 0], found[count, 1], found[count, 2], found[count, 3] = (
                    first,
                    word + 1,
                    start,
                    end,
                )
                count += 1
            bit = bucket_of(key, 8 * len(prefixes))
            if not prefixes[bit // 8] >> bit % 8 & 1:
                break
    return found[:count]
