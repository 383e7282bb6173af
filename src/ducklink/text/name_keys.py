"""The keys under which a run of tokens is looked up. Saved linkers hold them: a change is one of format."""

import numpy as np

from ducklink._core.arrays import Array, read_only
from ducklink._core.hashing import EMPTY, extend, finish
from ducklink._core.kernels import kernel, subkernel
from ducklink.text import characters as char
from ducklink.text import words as w
from ducklink.text.cleaning import FILLER
from ducklink.text.phrases import Phrases

BAG, ROOTS, SHORTENED, ACRONYM, INITIAL = range(1, 6)
"""Salts that keep the kinds of key apart. The first three are of words in any order: their terms, their
roots, and their terms without the least important word's."""

_FILLER = ord(FILLER)


@subkernel
def salted(value: np.uint64, salt: int) -> np.uint64:
    return finish(extend(np.uint64(value), salt))


@subkernel
def spread(short_hash: np.uint32) -> np.uint64:
    """A word's share in a key of words in any order, which is made from the sum of the shares."""
    return finish(np.uint64(short_hash) + EMPTY)


@subkernel
def is_digit(letter: int) -> bool:
    return ord("0") <= letter <= ord("9")


@subkernel
def extend_spelling(state: np.uint64, phrases: Phrases, first: int, token: int) -> np.uint64:
    """Add a token's letters to the state of the run that starts at `first`. "1.5" stays apart from "15"."""
    word = phrases.vocabulary[phrases.tokens[token].word]
    if token > first and word.length and is_digit(phrases.letters[word.start]):
        before = phrases.vocabulary[phrases.tokens[token - 1].word]
        if before.length and is_digit(phrases.letters[before.start + before.length - 1]):
            state = extend(state, ord("."))
    for position in range(word.start, word.start + word.length):
        state = extend(state, phrases.letters[position])
    return state


@subkernel
def spelling_key(phrases: Phrases, first: int, last: int) -> np.uint64:
    """Equal for runs that differ only in case, accents, alphabet, spacing and punctuation."""
    state = EMPTY
    for token in range(first, last):
        state = extend_spelling(state, phrases, first, token)
    return finish(state)


@subkernel
def bags(phrases: Phrases, first: int, last: int) -> tuple[np.uint64, np.uint64, int]:
    """Over the tokens that are not optional: the sums for their terms and their roots, and their number."""
    terms, roots, count = np.uint64(0), np.uint64(0), 0
    for token in range(first, last):
        if not phrases.tokens[token].optional:
            word = phrases.vocabulary[phrases.tokens[token].word]
            terms, roots, count = terms + spread(word.term), roots + spread(word.root), count + 1
    return terms, roots, count


@subkernel
def initials_key(phrases: Phrases, first: int, last: int, every_word: bool) -> np.uint64:
    """The `spelling_key` of the run's initials, or 0 if it has fewer than two."""
    state, count = EMPTY, 0
    for token in range(first, last):
        word = phrases.vocabulary[phrases.tokens[token].word]
        if word.length and (every_word or not phrases.tokens[token].optional):
            state, count = extend(state, phrases.letters[word.start]), count + 1
    return finish(state) if count > 1 else np.uint64(0)


@subkernel
def with_last_word(key: np.uint64, phrases: Phrases, last: int) -> np.uint64:
    """From the key of initials, that of initials and a last word: "ES cell" for "embryonic stem cell"."""
    return salted(key + spread(phrases.vocabulary[phrases.tokens[last - 1].word].term), ACRONYM)


@subkernel
def surface_key(codes: Array, start: int, end: int, kinds: Array) -> np.uint32:
    """Equal for names written alike, but for spacing, a final "()" and the style of quotes and hyphens."""
    state = EMPTY
    for position in range(start, end):
        code = codes[position]
        unseen = char.INVISIBLE <= kinds[code] <= char.NEWLINE or code == _FILLER
        is_call = position >= end - 2 > start and codes[end - 2] == ord("(") and codes[end - 1] == ord(")")
        if not unseen and not is_call:
            plain = ord("'") if code == ord("’") else ord("-") if 0x2010 <= code <= 0x2013 else code
            state = extend(state, plain)
    return np.uint32(finish(state) >> np.uint64(32))


def surface_keys(words: w.Words) -> Array:
    """The `surface_key` of each text."""
    return _surface_keys(words.codes, words.text_starts, char.KINDS)


@kernel
def _surface_keys(codes: Array, starts: Array, kinds: Array) -> Array:
    keys = np.empty(len(starts) - 1, np.uint32)
    for text in range(len(keys)):
        keys[text] = surface_key(codes, starts[text], starts[text + 1], kinds)
    return keys


@kernel
def spelling_keys(phrases: Phrases) -> Array:
    keys = np.empty(len(phrases.offsets) - 1, np.uint64)
    for phrase in range(len(keys)):
        keys[phrase] = spelling_key(phrases, phrases.offsets[phrase], phrases.offsets[phrase + 1])
    return keys


def word_spelling_keys(phrases: Phrases) -> Array:
    """The `spelling_key` of each token alone."""
    return spelling_keys(phrases._replace(offsets=read_only(np.arange(len(phrases.tokens) + 1))))


@kernel
def initials_keys(phrases: Phrases, runs: Array) -> Array:
    """The `initials_key` of each run (first, last)."""
    keys = np.empty(len(runs), np.uint64)
    for run in range(len(runs)):
        keys[run] = initials_key(phrases, runs[run, 0], runs[run, 1], False)
    return keys
