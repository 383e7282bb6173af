"""Find the words of a KB's names that are like a given word, by how they begin and end."""

from typing import Any

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.hashing import EMPTY, HashIndex, extend, find, finish, number_distinct
from ducklink._core.kernels import kernel, subkernel
from ducklink.text.likeness import likeness
from ducklink.text.name_keys import spread
from ducklink.text.phrases import Phrases

_PIECES = ((0, 0), (6, 0), (4, 0), (3, 0), (0, 6), (0, 4), (2, 2))
"""How many of a word's first and last letters make each key. The first key is of the whole word.

One typo leaves at least one piece whole.
"""
BY_BEGINNING, BY_ANY_PIECE = 3, len(_PIECES) + 1
"""How many keys a search tries. The last one is the word's skeleton."""
_READ = 48


def index_words(phrases: Phrases) -> HashIndex:
    """From each key to the places in the vocabulary, the words of the most entities first."""
    firsts = number_distinct(phrases.vocabulary["key"])[1]
    order = firsts[np.argsort(-phrases.vocabulary["entities"][firsts], kind="stable")]
    keys = _piece_keys(phrases, order).ravel()
    return HashIndex.of(keys[keys != 0], order.repeat(BY_ANY_PIECE)[keys != 0])


@kernel
def _piece_keys(phrases: Phrases, order: Array) -> Array:
    keys = np.empty((len(order), BY_ANY_PIECE), np.uint64)
    for place, number in enumerate(order):
        word = phrases.vocabulary[number]
        for piece in range(BY_ANY_PIECE):
            keys[place, piece] = _key(word, phrases.letters, piece)
    return keys


@subkernel
def _key(word: Any, letters: Array, piece: int) -> np.uint64:
    if piece < len(_PIECES):
        is_ending = piece > 0 and _PIECES[piece] == (0, 6) and word.stem >= 6
        return piece_key(letters[word.start : word.start + (word.stem if is_ending else word.length)], piece)
    return spread(word.skeleton) if word.skeleton else np.uint64(0)


@subkernel
def piece_key(letters: Array, piece: int) -> np.uint64:
    """0 if the word is too short to have the piece."""
    head, tail = _PIECES[piece] if piece else (len(letters), 0)
    if len(letters) < max(head + tail, 1):
        return np.uint64(0)
    state = extend(EMPTY, piece)
    for position in range(head):
        state = extend(state, letters[position])
    for position in range(len(letters) - tail, len(letters)):
        state = extend(state, letters[position])
    return finish(state)


@subkernel
def similar_words(
    words: HashIndex,
    names: Phrases,
    word: Any,
    letters: Array,
    pieces: int,
    terms: Array,
    values: Array,
    scratch: Array,
) -> None:
    """Fill `terms` and `values` with the likest other terms and their likeness, best first, padded with 0.

    Args:
        words: The index of the vocabulary of `names`.
        word: A `WORD`, whose spelling is in `letters`.
        pieces: `BY_BEGINNING` finds relatives and abbreviations; `BY_ANY_PIECE` finds typos too.
    """
    for place in range(len(values)):
        terms[place], values[place] = 0, 0
    for piece in range(1, pieces):
        key = _key(word, letters, piece)
        start, end = find(words, key, _READ) if key else (0, 0)
        for number in words.values[start:end]:
            other = names.vocabulary[number]
            listed = other.term == word.term
            for term in terms:
                listed |= term == other.term
            if not listed:
                value, place = (
                    likeness(word, letters, other, names.letters, False, scratch)[0],
                    len(values) - 1,
                )
                if value > values[place]:
                    while place and value > values[place - 1]:
                        terms[place], values[place] = terms[place - 1], values[place - 1]
                        place -= 1
                    terms[place], values[place] = other.term, value
