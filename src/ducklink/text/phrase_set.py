"""A set of phrases to look for in text: the same words in the same order, in any case and inflection."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, owners_of, places_in, reduce_lists, take_ranges
from ducklink._core.stored import stored_as
from ducklink.text import words as w
from ducklink.text.phrases import Phrases

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@stored_as(keys="keys", offsets="offsets", members="members", prefixes="prefixes")
class PhraseSet(NamedTuple):
    """Phrases with equal terms form a group. Group `g` has `members[offsets[g]:offsets[g + 1]]`."""

    keys: Array
    offsets: Array
    members: Array
    prefixes: Array
    """The sorted keys of every phrase's first word, first two words, and so on."""

    @classmethod
    def of(cls, phrases: Phrases) -> "PhraseSet":
        firsts, lasts = phrases.offsets[:-1], phrases.offsets[1:]
        members = np.flatnonzero(firsts < lasts)
        keys = _term_keys(phrases, firsts[members], lasts[members])
        order = keys.argsort(kind="stable")
        distinct, starts = np.unique(keys[order], return_index=True)
        offsets, shares = _shares(phrases, _terms(phrases), firsts, lasts)
        totals = np.append(np.uint64(0), shares.cumsum())
        prefixes = np.unique(totals[1:] - totals[offsets[owners_of(offsets)]])
        return cls(distinct, np.append(starts, len(order)), members[order], prefixes)

    def look_up(self, text: Phrases, firsts: Array, lasts: Array) -> tuple[Array, Array]:
        """For each run of words `firsts[r]:lasts[r]`, its phrases: offsets by run, and the phrases."""
        groups = places_in(self.keys, _term_keys(text, firsts, lasts))
        starts = self.offsets[groups]
        offsets, places = take_ranges(starts, np.where(groups >= 0, self.offsets[groups + 1] - starts, 0))
        return offsets, self.members[places]

    def scan(self, text: Phrases) -> tuple[Array, Array]:
        """The first word and the word after of every run that is in the set, sorted. They may overlap."""
        terms, gaps = _terms(text), text.tokens["gap"]
        firsts, keys = np.arange(len(terms)), np.zeros(len(terms), np.uint64)
        found, length = [np.empty(0, np.int64)], 0
        while len(firsts):
            keys = keys + _mixed(terms[firsts + length], gaps[firsts + length], length)
            begun, length = places_in(self.prefixes, keys) >= 0, length + 1
            firsts, keys = firsts[begun], keys[begun]
            whole = firsts[places_in(self.keys, keys) >= 0]
            found.append(whole << 32 | whole + length)
            # A text opens a paragraph, so no run crosses from one text to the next.
            goes_on = (firsts + length < len(terms)) & (
                gaps.take(firsts + length, mode="clip") != w.PARAGRAPH
            )
            firsts, keys = firsts[goes_on], keys[goes_on]
        runs = np.sort(np.concatenate(found))
        return runs >> 32, runs & 0xFFFFFFFF


def written_keys(text: Phrases, firsts: Array, lasts: Array, field: str) -> Array:
    """Equal for runs whose words agree in this `field` of `WORD`, such as "form" or "key"."""
    offsets, shares = _shares(text, text.per_token(field), firsts, lasts)
    return reduce_lists(np.add, shares, offsets)


def _term_keys(text: Phrases, firsts: Array, lasts: Array) -> Array:
    return written_keys(text, firsts, lasts, "term")


def _terms(text: Phrases) -> Array:
    return text.per_token("term")


def _shares(text: Phrases, hashes: Array, firsts: Array, lasts: Array) -> tuple[Array, Array]:
    """What each word of each run adds to the run's key."""
    offsets, words = take_ranges(firsts, lasts - firsts)
    return offsets, _mixed(hashes[words], text.tokens["gap"][words], words - firsts[owners_of(offsets)])


def _mixed(hashes: Array, gaps: Array, places: Array | int) -> Array:
    """Punctuation between two words makes another phrase, so that none is found across a full stop."""
    salts = (2 * places + ((gaps >= w.PUNCTUATED) & (places > 0))).astype(np.uint64)
    state = (hashes.astype(np.uint64) | salts << np.uint64(32)) * _MULTIPLIER
    return (state ^ state >> np.uint64(29)) * _MULTIPLIER
