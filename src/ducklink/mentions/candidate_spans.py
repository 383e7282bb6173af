"""Every run of words that might be a mention, nested and overlapping ones too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, places_in
from ducklink._core.hashing import number_distinct
from ducklink._core.kernels import kernel
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.kb.names import MAX_NAME_WORDS, scan
from ducklink.mentions import lookup as lk
from ducklink.mentions.casing import FUNCTION_WORD, Casing, groups_in_texts, totals
from ducklink.mentions.marks import place_runs
from ducklink.text import words as w

NO_SHORT_FORMS = np.empty((0, 4), np.int64)


class CandidateSpans(NamedTuple):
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
        return places_in(self.firsts << 32 | self.lasts, run_keys(wanted))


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
    tokenised: TokenisedBatch,
    casing: Casing,
    sources: Sequence[lk.Source],
    suggested: Array,
    short_forms: Array = NO_SHORT_FORMS,
) -> CandidateSpans:
    """`suggested` holds more runs (first, last) to consider."""
    words = tokenised.words
    content = casing.rarities[:, 0] > FUNCTION_WORD
    learnt = [scan(source.names, words) for source in sources if source.learnt]
    spelt = np.concatenate([*tokenised.matches, *learnt])[:, :2]
    found = [
        spelt[~_accidental(words, content, spelt)],
        *(lk.loose_matches(source.names, words, content | casing.attached) for source in sources),
        _capitalised(casing.capital, casing.attached, casing.opens),
        _lone_words(tokenised, casing, content, spelt),
        short_forms[:, :2],
        short_forms[:, 2:],
        suggested,
    ]
    every = np.concatenate(found)
    keys = run_keys(every)
    distinct = number_distinct(keys)[1]
    runs = every[distinct[keys[distinct].argsort()]]
    named, places = lk.look_up(sources, words, runs, place_runs(words, casing.texts, runs))
    kept = ~_misread(words, casing.text_has_capitals, content, runs, named)
    return CandidateSpans(runs[kept, 0], runs[kept, 1], places[kept], named[kept], short_forms)


def _accidental(words: w.Words, content: Array, runs: Array) -> Array:
    """A large KB has names that spell the commonest words. In lower case these are not worth a look."""
    return sums(content | (words.shapes != w.LOWER), runs[:, 0], runs[:, 1]) == 0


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
        respaced = named[run, lk.RESPACED] > named[run, lk.EXACT]
        misread[run] = not named[run, lk.AS_WRITTEN] and ((respaced and spaced and plain) or small_letters)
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
    cased = tokenised.words.shapes <= w.MIXED
    lone = (content & cased & (casing.capital | (casing.capital_ratio > 0.2) | surname)).nonzero()[0]
    return lone[:, None] + (0, 1)
