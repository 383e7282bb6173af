"""Split texts into words, keeping their offsets in the text exactly as given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.hashing import code_points, hash_range
from ducklink._core.kernels import kernel, subkernel
from ducklink.text import characters as char
from ducklink.text.cleaning import clean

# How a word is written.
LOWER, TITLE, UPPER, MIXED, NUMBER, CASELESS = range(6)
# What stands between a word and the one before it, from the closest tie to the widest break.
TOUCHING, JOINED, SPACED, WRAPPED, PUNCTUATED, STOPPED, PARAGRAPH = range(7)
BLANK = 32
_LETTERS_BEFORE_NUMBER = 5
"""Digits after so many small letters are a word of their own: a footnote's number, or a version."""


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

    def written(self, which: Array, letters: int) -> list[str]:
        """Some words as they are written, cut to so many `letters`."""
        text, starts = self.codes.tobytes().decode("utf-32-le", "surrogatepass"), self.starts[which]
        ends = np.minimum(self.ends[which], starts + letters)
        return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def split_words(texts: Sequence[str]) -> Words:
    text_starts, codes = code_points([*map(clean, texts)])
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
        last, gap, newlines, spaced, small_letters = char.SPACE, PARAGRAPH, 0, False, 0
        for position in range(text_starts[text], text_starts[text + 1]):
            kind = kinds[codes[position]]
            if kind <= char.ALONE:
                numbered = kind == char.DIGIT and small_letters >= _LETTERS_BEFORE_NUMBER
                if last >= char.ALONE or kind == char.ALONE or numbered:
                    starts[count] = position
                    gaps[count] = _settle_gap(gap, newlines, spaced)
                    count, small_letters = count + 1, 0
                small_letters = small_letters + 1 if kind == char.LOWER else 0
                ends[count - 1] = position + 1
                last, gap, newlines, spaced = kind, TOUCHING, 0, False
            elif kind == char.MARK:
                if last <= char.ALONE:
                    ends[count - 1] = position + 1
            elif kind != char.INVISIBLE:
                last = kind
                newlines += kind == char.NEWLINE
                # A hyphen at the end of a line still joins.
                spaced |= kind <= char.NEWLINE and not (
                    gap == JOINED and not spaced and _breaks_line(codes[position])
                )
                if kind >= char.STOP:
                    gap = max(
                        gap, STOPPED if kind == char.STOP else JOINED if kind == char.JOINER else PUNCTUATED
                    )
        offsets[text + 1] = count
    return offsets, starts[:count].copy(), ends[:count].copy(), gaps[:count].copy()


@subkernel
def _breaks_line(code: int) -> bool:
    return code == ord("\n") or code == ord("\r")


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
) -> tuple[Array, Array, Array, Array, Array]:
    count = len(starts)
    shapes, marks = np.empty(count, np.uint8), np.zeros(count + 1, np.int64)
    forms, keys = np.empty(count, np.uint64), np.empty(count, np.uint64)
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
        letters[size] = BLANK
        size += 1
        marks[word + 1] = size
    return shapes, letters[:size].copy(), marks, forms, keys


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
