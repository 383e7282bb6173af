"""The name index: every name as words, found by its spelling, by its terms in any order, or by one word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged, read_only
from ducklink._core.hashing import EMPTY, HashIndex, bucket_of, find, finish, number_distinct
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.stored import stored_as
from ducklink.kb.name_statistics import NameStatistics, weigh
from ducklink.kb.word_index import index_words
from ducklink.text import name_keys as k
from ducklink.text import words as w
from ducklink.text.lexicon import Lexicon
from ducklink.text.phrases import Phrases, join_phrases
from ducklink.text.word_forms import CODE, NEGATION, NUMERAL

# Flags of a name.
PRIMARY = 1
"""The entity's own name, whole."""
BARE = 2
"""Its own name without a qualifier: "Mercury" for "Mercury (planet)", "Paris" for "Paris, Texas"."""
LOWER_CASE = 4
"""The KB writes it in lower case, as a name or in its entity's description."""
ALL_CAPITALS = 8
BEFORE_COMMA = 16
"""Bare by a cut at a comma, which may as well mark a subtype: "Anemia, Hemolytic" is not "Anemia"."""

MAX_NAMESAKES = 256
"""Of the entities that share a name, this many of the best known are compared. Context brings in others."""
MAX_NAME_WORDS = 16
"""Longer names are matched against given spans, but not looked for in raw text."""
_KEYS_A_NAME = 7


@stored_as(
    entities="entities",
    counts="counts",
    priors="priors",
    flags="flags",
    surfaces="surfaces",
    phrases="phrases",
    keys="keys",
    prefixes="prefixes",
    postings="postings",
    impacts="impacts",
    words="words",
)
class NameIndex(NamedTuple):
    """The first five arrays have one value a name. Lists of names have the best known first."""

    entities: Array
    counts: Array
    priors: Array
    """The log of a rough chance that the name means this entity, up to a constant."""
    flags: Array
    surfaces: Array
    """`surface_key` of the name as written."""
    phrases: Phrases
    keys: HashIndex
    """Names by each of the keys in `text.name_keys`."""
    prefixes: Array
    """A bit for the spelling of each run of words that a longer name begins with."""
    postings: Ragged
    """The names that hold a term, by the term's bucket."""
    impacts: Array
    """For each posting, from 0 to 255: how much of its name the term makes up."""
    words: HashIndex
    """See `kb.word_index`."""


class Names(NamedTuple):
    """Names that are yet to be indexed."""

    phrases: Phrases
    surfaces: Array

    @classmethod
    def read(cls, lexicon: Lexicon, names: Sequence[str]) -> "Names":
        words, phrases = lexicon.read(names)
        return cls(phrases, k.surface_keys(words))

    @classmethod
    def join(cls, parts: Sequence["Names"]) -> "Names":
        return cls(
            join_phrases([part.phrases for part in parts]), np.concatenate([part.surfaces for part in parts])
        )


def index_names(
    names: Names, statistics: NameStatistics, entities: Array, counts: Array, flags: Array, popularity: Array
) -> NameIndex:
    """The last four have one value a name: its entity's row, its count, its flags and its entity's prior."""
    flags = flags.astype(np.uint8) | _case_flags(names.phrases)
    unseen = np.where(flags & PRIMARY, 2.0, np.where(flags & BARE, 0.5, 0.3))
    priors = (np.log(counts + unseen) + popularity).astype(np.float32)
    columns = (entities.astype(np.int32), counts.astype(np.float32), priors, flags, names.surfaces)
    return _indexed(columns, weigh(names.phrases, statistics))


def some_names(chosen: Sequence[tuple[NameIndex, Array]]) -> NameIndex:
    """An index of the given names of each index."""
    columns = [np.concatenate([index[field][names] for index, names in chosen]) for field in range(5)]
    return _indexed(columns, join_phrases([index.phrases.take(names) for index, names in chosen]))


def _indexed(columns: Sequence[Array], phrases: Phrases) -> NameIndex:
    entities, counts, priors, flags, surfaces = columns
    keys, owners, prefixes = _keys(phrases, flags, np.argsort(-priors, kind="stable").astype(np.int32))
    by_key = HashIndex.of(keys, owners)
    del keys, owners
    # Short names come first in postings: they are nearer to a query that shares a word with them.
    norms = _norms(phrases)
    terms = len(number_distinct(phrases.vocabulary["term"])[1])
    order = np.argsort(2 * np.log(norms) - priors, kind="stable")
    postings, impacts = _postings(phrases, flags, norms, order, min(max(8 * terms, 1 << 12), 1 << 24))
    words = index_words(phrases)
    index = NameIndex(
        entities, counts, priors, flags, surfaces, phrases, by_key, prefixes, postings, impacts, words
    )
    return read_only(index)


@kernel
def _case_flags(phrases: Phrases) -> Array:
    flags = np.zeros(len(phrases.offsets) - 1, np.uint8)
    for name in range(len(flags)):
        capitals = lowers = mixed = 0
        for token in phrases.tokens[phrases.offsets[name] : phrases.offsets[name + 1]]:
            shape = phrases.vocabulary[token.word].shape
            capitals += w.capitalised(shape)
            lowers += shape == w.LOWER
            mixed += shape in (w.TITLE, w.MIXED)
        if lowers and not capitals:
            flags[name] = LOWER_CASE
        elif capitals and not lowers and not mixed:
            flags[name] = ALL_CAPITALS
    return flags


@kernel
def _keys(phrases: Phrases, flags: Array, order: Array) -> tuple[Array, Array, Array]:
    keys, owners = (
        np.empty(_KEYS_A_NAME * len(order), np.uint64),
        np.empty(_KEYS_A_NAME * len(order), np.int32),
    )
    prefixes = np.zeros(2 * len(order) + 64, np.uint8)
    count, none = 0, np.uint64(0)
    for name in order:
        first, last = phrases.offsets[name], phrases.offsets[name + 1]
        state = EMPTY
        for token in range(first, last):
            if token > first:
                bit = bucket_of(finish(state), 8 * len(prefixes))
                prefixes[bit // 8] |= 1 << bit % 8
            state = k.extend_spelling(state, phrases, first, token)
        terms, roots, words = k.bags(phrases, first, last)
        spare = _least_important(phrases, first, last, none) if words > 2 else none
        next_spare = _least_important(phrases, first, last, spare) if words > 3 else none
        initials = k.initials_key(phrases, first, last, False) if flags[name] & (PRIMARY | BARE) else none
        is_concept = 2 < words < 6 and phrases.vocabulary[phrases.tokens[last - 1].word].shape == w.LOWER
        for key in (
            finish(state) if state != EMPTY else none,
            k.salted(terms, k.BAG) if words else none,
            k.salted(roots, k.ROOTS) if 0 < words < 4 else none,
            k.salted(terms - spare, k.SHORTENED) if spare else none,
            k.salted(terms - next_spare, k.SHORTENED) if next_spare else none,
            k.salted(initials, k.ACRONYM) if initials else none,
            k.with_last_word(k.initials_key(phrases, first, last - 1, False), phrases, last)
            if is_concept
            else none,
        ):
            if key:
                keys[count], owners[count] = key, name
                count += 1
    return keys[:count], owners[:count], prefixes


@subkernel
def _least_important(phrases: Phrases, first: int, last: int, but: np.uint64) -> np.uint64:
    """The share in a bag key of the word that people would leave out first `but` one, or 0 if none."""
    least, share = 2.0, np.uint64(0)
    for place in range(first, last):
        token = phrases.tokens[place]
        word = phrases.vocabulary[token.word]
        initial = word.length == 1 and word.shape == w.UPPER and first < place < last - 1
        # What kind of thing a proper name is, its last word says, and people leave it out.
        importance = (
            0.0
            if initial
            else word.importance * (0.7 if place == last - 1 and word.shape == w.TITLE else 1.0)
        )
        importance += 2 * (k.spread(word.term) == but)
        if (
            not token.optional
            and importance < least
            and (initial or not word.classes & (NUMERAL | CODE | NEGATION))
        ):
            least, share = importance, k.spread(word.term)
    return share


@kernel
def _norms(phrases: Phrases) -> Array:
    norms = np.full(len(phrases.offsets) - 1, 1e-4, np.float32)
    for name in range(len(norms)):
        for token in phrases.tokens[phrases.offsets[name] : phrases.offsets[name + 1]]:
            norms[name] += (not token.optional) * phrases.vocabulary[token.word].importance ** 2
    return np.sqrt(norms)


@kernel
def _postings(
    phrases: Phrases, flags: Array, norms: Array, order: Array, buckets: int
) -> tuple[Ragged, Array]:
    """A counting sort of (term, name) pairs: the first pass counts, the second fills.

    An entity's own name is also listed under its first letter, for contractions such as "Calif.".
    """
    offsets, names, impacts = np.zeros(buckets + 2, np.int64), np.empty(0, np.int32), np.empty(0, np.uint8)
    for filling in (False, True):
        latest = np.full(buckets, -1, np.int32)
        for name in order:
            first, last = phrases.offsets[name], phrases.offsets[name + 1]
            for place in range(first - (first < last and flags[name] & (PRIMARY | BARE) > 0), last):
                token = phrases.tokens[max(place, first)]
                word = phrases.vocabulary[token.word]
                if not word.length or (token.optional and place >= first):
                    continue
                key = (
                    k.spread(word.term)
                    if place >= first
                    else k.salted(phrases.letters[word.start], k.INITIAL)
                )
                bucket = bucket_of(key, buckets)
                if latest[bucket] != name:
                    latest[bucket] = name
                    if filling:
                        names[offsets[bucket + 1]] = name
                        impacts[offsets[bucket + 1]] = (
                            255 * min(word.weight / norms[name], 1) * (place >= first)
                        )
                    offsets[bucket + (1 if filling else 2)] += 1
        if not filling:
            for bucket in range(buckets + 1):
                offsets[bucket + 1] += offsets[bucket]
            names, impacts = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.uint8)
    return Ragged(offsets[:-1], names), impacts


@kernel
def scan(index: NameIndex, text: Phrases) -> Array:
    """Every run of words that spells a name, nested and overlapping ones too.

    A row holds the run's first word, the word after it, and the range of `index.keys.values` with its names.
    """
    found = np.empty((len(text.tokens) + MAX_NAME_WORDS, 4), np.int64)
    keys, prefixes, count = index.keys, index.prefixes, 0
    for first in range(len(text.tokens)):
        if count + MAX_NAME_WORDS > len(found):
            found = np.concatenate((found, found))
        state = EMPTY
        for word in range(first, min(first + MAX_NAME_WORDS, len(text.tokens))):
            if word > first and text.tokens[word].gap == w.PARAGRAPH:
                break
            state = k.extend_spelling(state, text, first, word)
            key = finish(state)
            start, end = find(keys, key, MAX_NAMESAKES)
            if start < end:
                found[count, 0], found[count, 1] = first, word + 1
                found[count, 2], found[count, 3] = start, end
                count += 1
            bit = bucket_of(key, 8 * len(prefixes))
            # A hyphen may have broken a word at the end of a line.
            hyphenated = (
                word + 1 < len(text.tokens) and text.tokens[word + 1].gap == w.JOINED and word < first + 4
            )
            if not (hyphenated or prefixes[bit // 8] >> bit % 8 & 1):
                break
    return found[:count]
