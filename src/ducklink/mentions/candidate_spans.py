"""Every run of words that might be a mention, nested and overlapping ones too."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ducklink._core.arrays import Array, places_in
from ducklink._core.hashing import among, number_distinct
from ducklink._core.kernels import kernel
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.kb.names import MAX_NAME_WORDS, scan
from ducklink.mentions import lookup as lk
from ducklink.mentions.casing import FUNCTION_WORD, Casing, groups_in_texts, totals
from ducklink.mentions.marks import place_runs
from ducklink.mentions.markup import in_markup
from ducklink.mentions.variants import (
    after_initials,
    extended_runs,
    identifiers,
    mend_typos,
    modified_runs,
    variant_runs,
)
from ducklink.text import characters as char
from ducklink.text import words as w

_TELLING_RARITY = 0.3
"""A word of the KB's names that is rarer than this may stand for one of them."""


class CandidateSpans(NamedTuple):
    """Runs of words, sorted by first word and then by last. Each array has one value a run."""

    firsts: Array
    lasts: Array
    places: Array
    """Its start and end in `Words.codes`, with the marks that belong to it."""
    named: Array
    """See `lookup.Looked`."""
    match: Array
    coordinated: Array
    """Whether it is a word that shares the rest of its name with a later one."""

    def find(self, wanted: Array) -> Array:
        """Where each (first, last) stands, or -1."""
        return places_in(span_keys(self), run_keys(wanted))

    def take(self, which: Array) -> "CandidateSpans":
        return CandidateSpans(*(values.take(which, axis=0) for values in self))


def run_keys(runs: Array) -> Array:
    return runs[:, 0] << 32 | runs[:, 1]


class _Runs(Protocol):
    @property
    def firsts(self) -> Array: ...
    @property
    def lasts(self) -> Array: ...


def span_keys(spans: _Runs) -> Array:
    """As `run_keys`, for runs whose first and last words are two arrays."""
    return spans.firsts << 32 | spans.lasts


def sorted_runs(*runs: Array) -> Array:
    """The distinct rows (first, last) of some arrays of them."""
    every = np.concatenate(runs)
    keys = run_keys(every)
    distinct = number_distinct(keys)[1]
    return every[distinct[keys[distinct].argsort()]]


def sums(values: Array, firsts: Array, lasts: Array) -> Array:
    """The sum of the words' values over each run."""
    return row_sums(
        values.astype(np.float32)[None], np.ascontiguousarray(firsts), np.ascontiguousarray(lasts)
    )[0]


@kernel
def row_sums(table: Array, firsts: Array, lasts: Array) -> Array:
    """`sums` for each row of a table with one column a word."""
    found = np.zeros((len(table), len(firsts)), np.float32)
    for row in range(len(table)):
        for run in range(len(firsts)):
            for word in range(firsts[run], lasts[run]):
                found[row, run] += table[row, word]
    return found


class RunFinder:
    """Lists a batch's runs cheaply, so that they can be looked up and described some at a time."""

    def __init__(self, tokenised: TokenisedBatch, casing: Casing, sources: Sequence[lk.Source]) -> None:
        self._tokenised, self._casing, self._sources = tokenised, casing, sources
        self._corrected = tokenised.phrases
        for source in sources:
            self._corrected = mend_typos(source.names, self._corrected)
        is_number = tokenised.words.shapes == w.NUMBER
        self._content = (casing.rarities[:, 0] > FUNCTION_WORD) | casing.attached | is_number

    def runs(self, *suggested: Array) -> Array:
        """Each run (first, last), in order. `suggested` holds more of them to consider."""
        tokenised, casing, content = self._tokenised, self._casing, self._content
        learnt = [scan(source.names, tokenised.phrases) for source in self._sources if source.learnt]
        spelt = np.concatenate([*tokenised.matches, *learnt])[:, :2]
        variants = np.concatenate(
            [variant_runs(source.names, self._corrected, content) for source in self._sources]
        )
        found = np.concatenate(
            [
                spelt[~_accidental(tokenised.words, content, spelt)],
                variants,
                modified_runs(self._corrected, variants),
                _capitalised(casing.capital, casing.attached, casing.opens),
                _lone_words(tokenised, casing, content, spelt),
                identifiers(tokenised.words),
            ]
        )
        coordinated = np.add.outer(tokenised.coordinated[:, 0], (0, 1))
        runs = sorted_runs(found, extended_runs(self._corrected, found), coordinated, *suggested)
        markup = in_markup(tokenised)
        return runs[sums(markup, runs[:, 0], runs[:, 1]) == 0] if markup.any() else runs

    def look_up(self, runs: Array) -> CandidateSpans:
        tokenised, casing = self._tokenised, self._casing
        places = place_runs(tokenised.words, casing.texts, runs, char.KINDS)
        named, match, places = lk.look_up(self._sources, tokenised, self._corrected, runs, places)
        coordinated = among(runs[:, 0], tokenised.coordinated[:, 0]) & (runs[:, 1] - runs[:, 0] == 1)
        misread = _misread(tokenised.words, casing.text_has_capitals, self._content, runs, named)
        # A surname goes with its initial, which may well be that of somebody else.
        misread |= after_initials(tokenised.phrases, runs) & (named["namesakes"] == 0)
        return CandidateSpans(runs[:, 0], runs[:, 1], places, named, match, coordinated).take(
            (~misread).nonzero()[0]
        )


@kernel
def _accidental(words: w.Words, content: Array, runs: Array) -> Array:
    """A large KB has names that spell the commonest words in lower case, or any few letters in a row."""
    accidental = np.zeros(len(runs), np.bool_)
    for run in range(len(runs)):
        first, last = runs[run, 0], runs[run, 1]
        common, loose_letters = True, last - first > 2
        for word in range(first, last):
            common &= not content[word] and words.shapes[word] == w.LOWER
            is_letter = words.ends[word] - words.starts[word] == 1 and words.shapes[word] != w.CASELESS
            loose_letters &= is_letter and (word == first or words.gaps[word] == w.SPACED)
        accidental[run] = common or loose_letters
    return accidental


@kernel
def _misread(words: w.Words, text_has_capitals: Array, content: Array, runs: Array, named: Array) -> Array:
    """Keys ignore spaces and marks, but "to go" is not Togo, nor is "i.e." Ireland's code."""
    misread = np.zeros(len(runs), np.bool_)
    for run in range(len(runs)):
        first = runs[run, 0]
        spaced, plain, small_letters = False, False, text_has_capitals[first]
        for word in range(first, runs[run, 1]):
            letter = words.ends[word] - words.starts[word] == 1
            spaced |= word > first and words.gaps[word] >= w.SPACED
            plain |= not content[word] and not letter
            small_letters &= letter and words.shapes[word] == w.LOWER
        respaced = named[run].respaced > named[run].exact
        misread[run] = not named[run].as_written and ((respaced and spaced and plain) or small_letters)
    return misread


@kernel
def _capitalised(capital: Array, attached: Array, opens: Array) -> Array:
    """Whole runs of capitalised words, and what is left of one without the word that opens a sentence."""
    runs, count, first = np.empty((len(capital), 2), np.int64), 0, 0
    for word in range(len(capital)):
        first, last = first if attached[word] else word, word + 1
        if capital[word] and not (last < len(capital) and attached[last]):
            for start in range(first, first + 1 + (opens[first] and last - first > 2)):
                if last - start <= MAX_NAME_WORDS:
                    runs[count, 0], runs[count, 1] = start, last
                    count += 1
    return runs[:count]


def _lone_words(tokenised: TokenisedBatch, casing: Casing, content: Array, spelt: Array) -> Array:
    """Words that may be a name or a short form of one, whatever their case here."""
    ends_name = np.zeros(len(content))
    ends_name[spelt[spelt[:, 1] - spelt[:, 0] > 1, 1] - 1] = 1
    surname = (totals(groups_in_texts(tokenised.words.keys, casing.texts), ends_name) > 0) & (
        casing.capital_ratio >= 0
    )
    in_names = (tokenised.phrases.per_token("entities") > 0) & (
        tokenised.phrases.per_token("rarity") > _TELLING_RARITY
    )
    cased = tokenised.words.shapes <= w.MIXED
    lone = (content & cased & (casing.capital | (casing.capital_ratio > 0.2) | surname | in_names)).nonzero()[
        0
    ]
    return lone[:, None] + (0, 1)
