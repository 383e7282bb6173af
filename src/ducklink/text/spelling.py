"""Keys of a spelling: a run of folded words in an array of letters, each followed by a blank.

Saved linkers hold these keys, so a change here is a change of format.
"""

import numpy as np

from ducklink._core.arrays import Array, Ragged
from ducklink._core.hashing import EMPTY, extend, finish
from ducklink._core.kernels import kernel, subkernel

BLANK = 32
GRAM = 4
MAX_TERMS = 160
_S, _E, _Y, _I = map(ord, "seyi")
# Salts that keep the kinds of key apart.
_BAG, _ACRONYM, _PREFIX, _GRAM, _INITIAL = range(1, 6)


@subkernel
def word_end(letters: Array, start: int) -> int:
    while letters[start] != BLANK:
        start += 1
    return start


@subkernel
def extend_key(state: np.uint64, letters: Array, start: int, end: int) -> np.uint64:
    for position in range(start, end):
        if letters[position] != BLANK:
            state = extend(state, letters[position])
    return state


@subkernel
def name_key(letters: Array, start: int, end: int) -> np.uint64:
    """Equal for names that differ only in case, accents, spacing and punctuation."""
    return finish(extend_key(EMPTY, letters, start, end))


@subkernel
def stem_key(letters: Array, start: int, end: int) -> np.uint64:
    """Equal for a word and its plural in -s, -es or -ies. `end` is the word's blank."""
    if end - start > 3 and letters[end - 1] == _S and letters[end - 2] != _S:
        end -= 1
    if end - start > 3 and letters[end - 1] == _E:
        end -= 1
    state = EMPTY
    for position in range(start, end):
        final_y = position == end - 1 and letters[position] == _Y
        state = extend(state, _I if final_y else letters[position])
    return finish(state)


@subkernel
def bag_key(letters: Array, start: int, end: int) -> np.uint64:
    """Equal for names with the same stems in any order."""
    total = np.uint64(_BAG)
    while start < end:
        blank = word_end(letters, start)
        total += stem_key(letters, start, blank)
        start = blank + 1
    return finish(total)


@subkernel
def acronym_key(key_of_initials: np.uint64) -> np.uint64:
    return finish(extend(key_of_initials, _ACRONYM))


@subkernel
def initial_term(letter: int) -> np.uint64:
    return finish(extend(extend(EMPTY, _INITIAL), letter))


@subkernel
def word_terms(letters: Array, start: int, end: int, terms: Array) -> int:
    """Write each word's stem and its first letters to `terms`, and return how many there are."""
    count = 0
    while start < end and count + 2 <= MAX_TERMS // 2:
        blank = word_end(letters, start)
        terms[count] = stem_key(letters, start, blank)
        count += 1
        if blank - start >= GRAM:
            terms[count] = finish(extend_key(extend(EMPTY, _PREFIX), letters, start, start + GRAM))
            count += 1
        start = blank + 1
    return count


@subkernel
def gram_terms(letters: Array, start: int, end: int, terms: Array, count: int) -> int:
    """Append the character n-grams after the first `count` terms, and return the new count."""
    for position in range(start + 1, min(end - GRAM + 1, start + 1 + MAX_TERMS // 2)):
        state = extend(EMPTY, _GRAM)
        for letter in range(position, position + GRAM):
            state = extend(state, letters[letter])
        terms[count] = finish(state)
        count += 1
    return count


@kernel
def name_keys(spellings: Ragged) -> Array:
    keys = np.empty(len(spellings.offsets) - 1, np.uint64)
    for name in range(len(keys)):
        keys[name] = name_key(spellings.values, spellings.offsets[name], spellings.offsets[name + 1])
    return keys
