"""Every run of words that might be a mention, nested and overlapping ones too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ducklink.arrays import Array, kernel
from ducklink.kb.names import MAX_NAME_WORDS, scan
from ducklink.mentions import lookup as lk
from ducklink.mentions.style import FUNCTION_WORD, Style, groups_in_texts, totals
from ducklink.reading import Reading
from ducklink.text import words as w

_STOP, _COMMA, _OPENING, _CLOSING, _PLUS, _SHARP = map(ord, ".,()+#")
NO_SHORT_FORMS = np.empty((0, 4), np.int64)


class Runs(NamedTuple):
    """Sorted by first word, then by last."""

    firsts: Array
    lasts: Array
    places: Array
    """Each run's start and end in `Words.codes`, with the marks that belong to it."""
    named: Array
    """The columns `lookup.NAMED`."""
    short_forms: Array
    """See `short_forms.find_short_forms`."""

    def find(self, wanted: Array) -> Array:
        """Where each (first, last) stands, or -1."""
        keys, asked = np.append(self.firsts << 32 | self.lasts, 1 << 62), run_keys(wanted)
        places = np.searchsorted(keys, asked)
        return np.where(keys[places] == asked, places, -1)


def run_keys(runs: Array) -> Array:
    return runs[:, 0] << 32 | runs[:, 1]


def sums(values: Array, firsts: Array, lasts: Array) -> Array:
    """The sum of the words' values over each run."""
    return _sums(values.astype(np.float32), np.ascontiguousarray(firsts), np.ascontiguousarray(lasts))


@kernel
def _sums(values: Array, firsts: Array, lasts: Array) -> Array:
    found = np.zeros(len(firsts), np.float32)
    for run in range(len(firsts)):
        for word in range(firsts[run], lasts[run]):
            found[run] += values[word]
    return found


def find_runs(
    reading: Reading,
    style: Style,
    sources: Sequence[lk.Source],
    suggested: Array,
    short_forms: Array = NO_SHORT_FORMS,
) -> Runs:
    """`suggested` holds more runs (first, last) to consider."""
    words = reading.words
    content = style.rarities[:, 0] > FUNCTION_WORD
    learnt = [scan(source.names, words) for source in sources if source.learnt]
    spelt = np.concatenate([*reading.matches, *learnt])[:, :2]
    found = [
        spelt[~_accidental(words, content, spelt)],
        *(lk.loose_matches(source.names, words, content | style.attached) for source in sources),
        _capitalised(style),
        _lone_words(reading, style, content, spelt),
        short_forms[:, :2],
        short_forms[:, 2:],
        suggested,
    ]
    keys = np.sort(run_keys(np.concatenate(found)))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    runs = np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1)
    named, places = lk.look_up(sources, words, runs, _places(words, style, runs[:, 0], runs[:, 1]))
    kept = ~_misread(words, style, content, runs, named)
    return Runs(runs[kept, 0], runs[kept, 1], places[kept], named[kept], short_forms)


def _accidental(words: w.Words, content: Array, runs: Array) -> Array:
    """A large KB has names that spell the commonest words. In lower case these are not worth a look."""
    return sums(content | (words.shapes != w.LOWER), runs[:, 0], runs[:, 1]) == 0


def _misread(words: w.Words, style: Style, content: Array, runs: Array, named: Array) -> Array:
    """Keys ignore spaces and marks, but "to go" is not Togo, nor is "i.e." Ireland's code."""
    firsts, lasts = runs.T
    letter = words.ends - words.starts == 1
    spaced = sums(words.gaps >= w.SPACED, firsts + 1, lasts) > 0
    plain = sums(~content & ~letter, firsts, lasts) > 0
    respaced = named[:, lk.RESPACED] > named[:, lk.EXACT]
    small_letters = sums(letter & (words.shapes == w.LOWER), firsts, lasts) == lasts - firsts
    misread = (respaced & spaced & plain) | (small_letters & style.text_has_capitals[firsts])
    return misread & (named[:, lk.AS_WRITTEN] == 0)


def _capitalised(style: Style) -> Array:
    """Whole runs of capitalised words, and what is left of one without the word that opens a sentence."""
    firsts = np.flatnonzero(style.capital & ~style.attached)
    lasts = np.flatnonzero(style.capital & ~np.roll(style.attached, -1)) + 1
    opening = style.opens[firsts] & (lasts - firsts > 2)
    runs = np.stack([np.append(firsts, firsts[opening] + 1), np.append(lasts, lasts[opening])], axis=1)
    return runs[runs[:, 1] - runs[:, 0] <= MAX_NAME_WORDS]


def _lone_words(reading: Reading, style: Style, content: Array, spelt: Array) -> Array:
    """Words that may be a name or a short form of one, whatever their case here."""
    ends_name = np.zeros(len(content))
    ends_name[spelt[spelt[:, 1] - spelt[:, 0] > 1, 1] - 1] = 1
    surname = (totals(groups_in_texts(reading.words.keys, style.texts), ends_name) > 0) & (style.leaning >= 0)
    cased = reading.words.shapes <= w.MIXED
    lone = np.flatnonzero(content & cased & (style.capital | (style.leaning > 0.2) | surname))
    return np.stack([lone, lone + 1], axis=1)


def _places(words: w.Words, style: Style, firsts: Array, lasts: Array) -> Array:
    """Start and end with the marks that are part of any name, then how far the marks around it reach."""
    texts, ends = style.texts[firsts], words.ends[lasts - 1]
    lowest = np.maximum(np.append(0, words.ends)[firsts], words.text_starts[texts])
    highest = np.minimum(np.append(words.starts, len(words.codes))[lasts], words.text_starts[texts + 1])

    def mark(offset: int) -> Array:
        return np.where(ends + offset < highest, words.codes.take(ends + offset, mode="clip"), 0)

    first, second, finals = mark(0), mark(1), lasts - 1
    short = words.ends - words.starts <= 2
    dotted = (lasts - firsts > 1) & (words.codes[words.starts[finals] - 1] == _STOP)
    dotted &= short[finals] & short[finals - 1]
    # The sentence goes on after the full stop, so the stop marks a contraction.
    goes_on = np.append((words.shapes == w.LOWER) & (words.gaps == w.STOPPED), False)[lasts]
    contracted = (goes_on | (second == _COMMA)) & (words.shapes[finals] == w.TITLE) & (second != _STOP)
    brackets = (words.codes[words.starts - 1] == _OPENING).astype(np.int8)
    brackets -= np.roll(words.codes.take(words.ends, mode="clip") == _CLOSING, 1)
    word_follows = (ends + 1 == highest) & (highest < words.text_starts[texts + 1])
    one_mark = (
        ((first == _SHARP) & ~word_follows)
        | ((first == _STOP) & (dotted | contracted))
        | ((first == _CLOSING) & (sums(brackets, firsts + 1, lasts) > 0))
    )
    two_marks = (first == _PLUS) & (second == _PLUS)
    return np.stack([words.starts[firsts], ends + one_mark + 2 * two_marks, lowest, highest], axis=1)
