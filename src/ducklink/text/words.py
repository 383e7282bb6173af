"""Split texts into words, keeping their offsets in the text exactly as given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged
from ducklink._core.hashing import EMPTY, code_points, extend, finish, hash_range
from ducklink._core.kernels import kernel, subkernel
from ducklink.text import characters as char
from ducklink.text.spelling import BLANK, stem_key

# How a word is written.
LOWER, TITLE, UPPER, MIXED, NUMBER, CASELESS = range(6)
# What stands between a word and the one before it, from the closest tie to the widest break.
TOUCHING, JOINED, SPACED, WRAPPED, PUNCTUATED, STOPPED, PARAGRAPH = range(7)


class Words(NamedTuple):
    """The words of a batch of texts. `starts` and `ends` index `codes`, the texts laid end to end."""

    codes: Array
    text_starts: Array
    """Where each text begins in `codes`."""
    offsets: Array
    """Text `t` has the words `offsets[t]:offsets[t + 1]`."""
    starts: Array
    ends: Array
    gaps: Array
    shapes: Array
    letters: Array
    """Every word, folded and followed by a blank."""
    marks: Array
    """Where each word begins in `letters`."""
    forms: Array
    """A hash of the word as written."""
    keys: Array
    """A hash of the folded word."""
    stems: Array
    """A hash that the word shares with its plural."""

    def spellings(self) -> Ragged:
        """Each text's folded words, each followed by a blank."""
        return Ragged(self.marks[self.offsets], self.letters)


def split_words(texts: Sequence[str]) -> Words:
    text_starts, codes = code_points(texts)
    char.learn(codes)
    offsets, starts, ends, gaps = _find_words(codes, text_starts, char.KINDS)
    described = _describe_words(codes, starts, ends, char.KINDS, char.FOLDS)
    return Words(codes, text_starts, offsets, starts, ends, gaps, *described)


@kernel
def _find_words(codes: Array, text_starts: Array, kinds: Array) -> tuple[Array, Array, Array, Array]:
    offsets = np.zeros(len(text_starts), np.int64)
    starts, ends = np.empty(len(codes), np.int64), np.empty(len(codes), np.int64)
    gaps = np.empty(len(codes), np.uint8)
    count = 0
    for text in range(len(text_starts) - 1):
        last, gap, newlines, spaced = char.SPACE, PARAGRAPH, 0, False
        for position in range(text_starts[text], text_starts[text + 1]):
            kind = kinds[codes[position]]
            if kind <= char.ALONE:
                if last >= char.ALONE or kind == char.ALONE:
                    starts[count] = position
                    gaps[count] = _settle_gap(gap, newlines, spaced)
                    count += 1
                ends[count - 1] = position + 1
                last, gap, newlines, spaced = kind, TOUCHING, 0, False
            elif kind == char.MARK:
                if last <= char.ALONE:
                    ends[count - 1] = position + 1
            elif kind != char.INVISIBLE:
                last = kind
                newlines += kind == char.NEWLINE
                spaced |= kind <= char.NEWLINE
                if kind >= char.STOP:
                    gap = max(
                        gap, STOPPED if kind == char.STOP else JOINED if kind == char.JOINER else PUNCTUATED
                    )
        offsets[text + 1] = count
    return offsets, starts[:count].copy(), ends[:count].copy(), gaps[:count].copy()


@subkernel
def _settle_gap(punctuation: int, newlines: int, spaced: bool) -> int:
    if newlines > 1:
        return PARAGRAPH
    if not spaced:
        return punctuation
    if punctuation == TOUCHING:
        return WRAPPED if newlines else SPACED
    return max(punctuation, PUNCTUATED)


@kernel
def _describe_words(
    codes: Array, starts: Array, ends: Array, kinds: Array, folds: Array
) -> tuple[Array, Array, Array, Array, Array, Array]:
    count = len(starts)
    shapes, marks = np.empty(count, np.uint8), np.zeros(count + 1, np.int64)
    forms, keys, stems = np.empty(count, np.uint64), np.empty(count, np.uint64), np.empty(count, np.uint64)
    letters = np.empty(len(codes) * char.MAX_FOLD + count, np.uint16)
    size = 0
    for word in range(count):
        uppers = lowers = 0
        for position in range(starts[word], ends[word]):
            code = codes[position]
            uppers += kinds[code] == char.UPPER
            lowers += kinds[code] == char.LOWER
            for letter in range(char.MAX_FOLD):
                if folds[code, letter] == 0:
                    break
                letters[size] = folds[code, letter]
                size += 1
        shapes[word] = _shape(kinds[codes[starts[word]]], uppers, lowers)
        forms[word] = hash_range(codes, starts[word], ends[word])
        keys[word] = hash_range(letters, marks[word], size)
        stems[word] = stem_key(letters, marks[word], size)
        letters[size] = BLANK
        size += 1
        marks[word + 1] = size
    return shapes, letters[:size].copy(), marks, forms, keys, stems


@subkernel
def _shape(first_kind: int, uppers: int, lowers: int) -> int:
    if first_kind == char.DIGIT and not uppers:
        return NUMBER
    if not uppers:
        return LOWER if lowers else CASELESS
    if not lowers:
        return UPPER
    return TITLE if first_kind == char.UPPER else MIXED


@subkernel
def capitalised(shape: int) -> bool:
    return TITLE <= shape <= MIXED


@kernel
def initials_keys(words: Words, runs: Array) -> Array:
    """For each run of words (first, last), the key of the word that its initials spell."""
    keys = np.empty(len(runs), np.uint64)
    for run in range(len(runs)):
        state, proper = EMPTY, capitalised(words.shapes[runs[run, 1] - 1])
        for word in range(runs[run, 0], runs[run, 1]):
            if capitalised(words.shapes[word]) or not proper:
                state = extend(state, words.letters[words.marks[word]])
        keys[run] = finish(state)
    return keys
