"""The punctuation that belongs to a run of words, whatever names the knowledge base has."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel, subkernel
from ducklink.text import characters as char
from ducklink.text import words as w

_STOP, _COMMA, _OPENING, _CLOSING, _PLUS, _SHARP = map(ord, ".,()+#")
_CONTRACTION_LETTERS = 6


@kernel
def place_runs(words: w.Words, texts: Array, runs: Array, kinds: Array) -> Array:
    """Each run's start and end with its marks, then how far the marks around it reach.

    Word `w` is in the text `texts[w]`.
    """
    places = np.empty((len(runs), 4), np.int64)
    for run in range(len(runs)):
        first, last = runs[run, 0], runs[run, 1]
        text = texts[first]
        lowest = words.ends[first - 1] if first > words.offsets[text] else words.text_starts[text]
        followed = last < words.offsets[text + 1]
        highest = words.starts[last] if followed else words.text_starts[text + 1]
        places[run, 0] = words.starts[first]
        places[run, 1] = words.ends[last - 1] + _final_marks(words, first, last, highest, followed, kinds)
        places[run, 2], places[run, 3] = lowest, highest
    return places


@subkernel
def _final_marks(words: w.Words, first: int, last: int, highest: int, followed: bool, kinds: Array) -> int:
    """How many characters after the last word are part of the name, as in "C++", "C#" and "U.S."."""
    end = words.ends[last - 1]
    mark = words.codes[end] if end < highest else 0
    second = words.codes[end + 1] if end + 1 < highest else 0
    if mark == _PLUS:
        return 2 * int(second == _PLUS)
    if mark == _SHARP:
        return int(not (followed and end + 1 == highest))
    if mark == _STOP:
        # The sentence goes on after the full stop, so the stop marks a contraction.
        goes_on = second == _COMMA or (
            followed
            and kinds[words.codes[words.starts[last]]] == char.LOWER
            and words.gaps[last] == w.STOPPED
        )
        is_short = end - words.starts[last - 1] <= _CONTRACTION_LETTERS
        contracted = goes_on and is_short and words.shapes[last - 1] == w.TITLE and second != _STOP
        return int(contracted or (last - first > 1 and _dotted(words, last - 1)))
    return int(mark == _CLOSING and _open_brackets(words, first, last) > 0)


@subkernel
def _dotted(words: w.Words, word: int) -> bool:
    """It and the word before it are a letter or two, with a full stop between them."""
    longest = max(words.ends[word] - words.starts[word], words.ends[word - 1] - words.starts[word - 1])
    return bool(longest <= 2 and words.codes[words.starts[word] - 1] == _STOP)


@subkernel
def _open_brackets(words: w.Words, first: int, last: int) -> int:
    count = 0
    for word in range(first + 1, last):
        count += int(words.codes[words.starts[word] - 1] == _OPENING)
        count -= int(words.codes[words.ends[word - 1]] == _CLOSING)
    return count


@kernel
def with_call_brackets(codes: Array, places: Array) -> Array:
    """Each place's start and end, taking in a function's "()" and its outer underscores."""
    found = places[:, :2].copy()
    for run in range(len(places)):
        end = places[run, 1]
        while end < places[run, 3] and codes[end] == ord("_"):
            end += 1
        if end + 2 <= places[run, 3] and codes[end] == _OPENING and codes[end + 1] == _CLOSING:
            found[run, 1] = end + 2
            while found[run, 0] > places[run, 2] and codes[found[run, 0] - 1] == ord("_"):
                found[run, 0] -= 1
    return found
