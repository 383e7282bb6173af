"""Align a query with a name word by word. What is left over on either side is what tells them apart."""

from typing import Any, NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel, subkernel
from ducklink.kb.name_statistics import NameStatistics, synonym_strength
from ducklink.text import likeness as lk
from ducklink.text import words as w
from ducklink.text.name_keys import is_digit
from ducklink.text.phrases import DOT, Phrases
from ducklink.text.word_forms import HAS_SYNONYMS

MAX_WORDS = 48
"""Of a longer query or name, only so many words are aligned."""
_INITIALS = 0.8


class Side(NamedTuple):
    """One side of an alignment. Each array has room for `MAX_WORDS` words."""

    tokens: Array
    words: Array
    likeness: Array
    """To its partner, or 0 if the word is left over."""
    partners: Array
    """The place of its partner on the other side."""
    ways: Array
    """See `likeness.WAYS`."""


@kernel
def make_side(phrases: Phrases) -> Side:
    tokens, words = np.empty(MAX_WORDS, phrases.tokens.dtype), np.empty(MAX_WORDS, phrases.vocabulary.dtype)
    return Side(
        tokens,
        words,
        np.zeros(MAX_WORDS, np.float32),
        np.zeros(MAX_WORDS, np.int32),
        np.zeros(MAX_WORDS, np.int32),
    )


@subkernel
def load(side: Side, phrases: Phrases, first: int, last: int) -> int:
    """Copy in the tokens `first:last`, and return how many are aligned."""
    count = min(last - first, MAX_WORDS)
    for place in range(count):
        side.tokens[place] = phrases.tokens[first + place]
        side.words[place] = phrases.vocabulary[phrases.tokens[first + place].word]
    return count


@subkernel
def align(
    query: Side,
    n: int,
    query_letters: Array,
    name: Side,
    m: int,
    name_letters: Array,
    statistics: NameStatistics,
    scratch: Array,
) -> None:
    """Pair the `n` words of `query` with the `m` of `name`, the surest kinds of match first."""
    for i in range(n):
        query.likeness[i] = 0
    for j in range(m):
        name.likeness[j] = 0
    if _same_terms(query, n, name, m) == min(n, m):
        return
    for i in range(n):
        for j in range(m):
            ours, theirs = query.words[i], name.words[j]
            open_pair = not (query.likeness[i] or name.likeness[j]) and ours.length and theirs.length
            if (
                open_pair
                and query_letters[ours.start] == name_letters[theirs.start]
                and not _compound(query, i, n, query_letters, name, j, m, name_letters)
                and not _initials(query, i, query_letters, name, j, m, name_letters)
            ):
                _initials(name, j, name_letters, query, i, n, query_letters)
    for j in range(m):
        if not (name.likeness[j] or name.tokens[j].optional):
            _likest(query, n, query_letters, name, j, name_letters, statistics, scratch)


@subkernel
def _pair(query: Side, i: int, name: Side, j: int, likeness: float, way: int) -> None:
    query.likeness[i] = name.likeness[j] = likeness
    query.ways[i] = name.ways[j] = way
    query.partners[i], name.partners[j] = j, i


@subkernel
def _same_terms(query: Side, n: int, name: Side, m: int) -> int:
    """Where the query repeats a word, the occurrence is taken that keeps the name in one piece."""
    paired, previous = 0, -2
    for j in range(m):
        best, fit = -1, -1
        for i in range(n):
            if query.words[i].term == name.words[j].term and not query.likeness[i]:
                run = 1
                while i + run < n and j + run < m and query.words[i + run].term == name.words[j + run].term:
                    run += 1
                run += MAX_WORDS * (i == previous + 1)
                if run > fit:
                    best, fit = i, run
        if best >= 0:
            ours, theirs = query.words[best], name.words[j]
            ending = max(ours.length - ours.stem, theirs.length - theirs.stem)
            same = ours.key == theirs.key
            # A stemmer also joins "general" with "generation". The longer the endings, the less sure that is.
            _pair(
                query,
                best,
                name,
                j,
                1.0 if same else 0.99 - 0.015 * min(ending, 8),
                lk.SAME if same else lk.INFLECTED,
            )
            paired, previous = paired + 1, best
    return paired


@subkernel
def _compound(query: Side, i: int, n: int, ours: Array, name: Side, j: int, m: int, theirs: Array) -> bool:
    """Words that have the same letters but are split elsewhere, as in "KX-TS108W" and "KXTS108W"."""
    last_i, last_j, a, b = i, j, 0, 0
    while True:
        one, other = query.words[last_i], name.words[last_j]
        while a < one.length and b < other.length and ours[one.start + a] == theirs[other.start + b]:
            a, b = a + 1, b + 1
        our_end, their_end = a == one.length, b == other.length
        if our_end and their_end:
            break
        if our_end and _joins(query, last_i, n, ours):
            last_i, a = last_i + 1, 0
        elif their_end and _joins(name, last_j, m, theirs):
            last_j, b = last_j + 1, 0
        elif last_i + last_j > i + j and a >= one.stem and b >= other.stem and a > 2 and b > 2:
            break  # Only their endings differ.
        else:
            return False
    for step in range(max(last_i - i, last_j - j), -1, -1):
        _pair(query, min(i + step, last_i), name, min(j + step, last_j), 1.0, lk.SAME)
    return True


@subkernel
def _joins(side: Side, place: int, count: int, letters: Array) -> bool:
    """Whether the next word may be read as part of this one. Two numbers stay two."""
    if place + 1 == count or side.likeness[place + 1] or not side.words[place + 1].length:
        return False
    word = side.words[place]
    return not (
        is_digit(letters[word.start + word.length - 1]) and is_digit(letters[side.words[place + 1].start])
    )


@subkernel
def _initials(short: Side, i: int, ours: Array, long: Side, j: int, m: int, theirs: Array) -> bool:
    """A word in capitals that spells the initials of words on the other side, as in "ES cell"."""
    word = short.words[i]
    letters = word.length - (word.shape != w.UPPER and ours[word.start + word.length - 1] == ord("s"))
    if not 2 <= letters <= 6 or not _in_capitals(word, letters):
        return False
    place, found = j, 0
    while found < letters and place < m and not long.likeness[place]:
        if long.words[place].length and theirs[long.words[place].start] == ours[word.start + found]:
            found += 1
        elif not long.tokens[place].optional:
            return False
        place += 1
    if found == letters:
        for partner in range(place - 1, j - 1, -1):
            _pair(short, i, long, partner, _INITIALS, lk.ABBREVIATED)
    return bool(found == letters)


@subkernel
def _in_capitals(word: Any, letters: int) -> bool:
    """Of a word with a plural ending only the first letter's case is known, so it must be rare too."""
    return bool(
        word.shape == w.UPPER or (word.shape == w.TITLE and letters < word.length and word.rarity > 0.9)
    )


@subkernel
def _likest(
    query: Side,
    n: int,
    ours: Array,
    name: Side,
    j: int,
    theirs: Array,
    statistics: NameStatistics,
    scratch: Array,
) -> None:
    best, best_value, best_way, other = -1, 0.25, lk.UNLIKE, name.words[j]
    for i in range(n):
        if not (query.likeness[i] or query.tokens[i].optional):
            word = query.words[i]
            dotted = (query.tokens[i] if word.length < other.length else name.tokens[j]).symbol == DOT
            value, way = lk.likeness(word, ours, other, theirs, dotted, scratch)
            if word.classes & other.classes & HAS_SYNONYMS:
                strength = synonym_strength(statistics, word.term, other.term)
                if strength > value:
                    value, way = strength, lk.SYNONYM
            if value > best_value:
                best, best_value, best_way = i, value, way
    if best >= 0:
        _pair(query, best, name, j, best_value, best_way)
