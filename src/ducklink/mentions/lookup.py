"""What the name indexes say about a run of words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.hashing import find
from ducklink._core.kernels import kernel, subkernel
from ducklink.kb import names as n
from ducklink.text import spelling as sp
from ducklink.text import words as w

NAMED = (
    "exact",
    "respaced",
    "inflected",
    "reordered",
    "as_written",
    "own_name",
    "bare_name",
    "lower_name",
    "not_acronym",
    "count",
    "prior",
    "namesakes",
    "learnt",
)
(
    EXACT,
    RESPACED,
    INFLECTED,
    REORDERED,
    AS_WRITTEN,
    OWN_NAME,
    BARE_NAME,
    LOWER_NAME,
    NOT_ACRONYM,
    COUNT,
    PRIOR,
    NAMESAKES,
    LEARNT,
) = range(len(NAMED))
_WIDTH = len(NAMED)
_NAMES_READ = 32
_LOOSE_WORDS = 5
_MARKS_READ = 3


class Source(NamedTuple):
    """Names to look for, and a mask of the rows that they may not stand for."""

    names: n.NameIndex
    excluded: Array
    learnt: bool = False
    """Whether labels gave these names, and not the KB."""


@kernel
def loose_matches(index: n.NameIndex, words: w.Words, content: Array) -> Array:
    """Runs (first, last) with the stems of a name in any order, that begin and end with a `content` word."""
    found = np.empty((_LOOSE_WORDS * len(content), 2), np.int64)
    keys, letters, marks, gaps = index.keys, words.letters, words.marks, words.gaps
    count = 0
    for first in range(len(content)):
        for word in range(first, min(first + _LOOSE_WORDS, len(content))):
            if not content[first] or (word > first and gaps[word] > w.WRAPPED):
                break
            if content[word]:
                start, end = find(keys, sp.bag_key(letters, marks[first], marks[word + 1]), 1)
                if start < end:
                    found[count, 0], found[count, 1] = first, word + 1
                    count += 1
    return found[:count]


def look_up(sources: Sequence[Source], words: w.Words, runs: Array, places: Array) -> tuple[Array, Array]:
    """The `NAMED` columns of each run, and its place (start, end) with the marks that its names have.

    `places` index `words.codes`. Each row has two more columns: how far out the marks may reach.
    """
    named, places = np.zeros((len(runs), _WIDTH), np.float32), places.copy()
    for source in sources:
        found = np.zeros_like(named) if source.learnt else named
        _look_up(source.names, source.excluded, words, runs, places, found)
        if source.learnt:
            # What the KB says of its own names stands, and counts of labels are not counts of the KB.
            counts, unknown = found[:, COUNT].copy(), named[:, NAMESAKES] == 0
            found[:, COUNT] = 0
            named[unknown], named[:, LEARNT] = found[unknown], counts
    return named, places[:, :2]


@kernel
def _look_up(
    index: n.NameIndex, excluded: Array, words: w.Words, runs: Array, places: Array, named: Array
) -> None:
    keys, entities, flags, (offsets, spellings) = index.keys, index.entities, index.flags, index.spellings
    counts, priors, surfaces = index.counts, index.priors, index.surfaces
    letters, marks, codes = words.letters, words.marks, words.codes
    written = np.empty(_NAMES_READ, np.uint32)
    for run in range(len(runs)):
        start, end = marks[runs[run, 0]], marks[runs[run, 1]]
        for loose in range(2):
            key = sp.bag_key(letters, start, end) if loose else sp.name_key(letters, start, end)
            low, high = find(keys, key, n.MAX_NAMESAKES)
            read = 0
            for place in range(low, high):
                name = keys.values[place]
                if excluded[entities[name]]:
                    continue
                # Both spellings have the same letters, or the same words, so a little tells them apart.
                if loose:
                    kind = INFLECTED if spellings[offsets[name]] == letters[start] else REORDERED
                else:
                    kind = EXACT if offsets[name + 1] - offsets[name] == end - start else RESPACED
                named[run, kind] = 1
                named[run, OWN_NAME] = max(named[run, OWN_NAME], flags[name] & n.PRIMARY > 0)
                named[run, BARE_NAME] = max(named[run, BARE_NAME], flags[name] & n.BARE > 0)
                named[run, LOWER_NAME] = max(named[run, LOWER_NAME], flags[name] & n.LOWER_CASE > 0)
                named[run, NOT_ACRONYM] = max(named[run, NOT_ACRONYM], flags[name] & n.ALL_CAPITALS == 0)
                named[run, PRIOR] = max(named[run, PRIOR], priors[name])
                named[run, COUNT] += counts[name]
                named[run, NAMESAKES] += 1
                written[read] = surfaces[name]
                read += 1
                if read == _NAMES_READ:
                    break
            if read:
                if not loose and _fit_marks(codes, places, run, written, read):
                    named[run, AS_WRITTEN] = 1
                break


@subkernel
def _fit_marks(codes: Array, places: Array, run: int, surfaces: Array, count: int) -> bool:
    """Widen a place by the fewest marks that make it one of the surfaces, as in "Yahoo!" or ".NET"."""
    start, end = places[run, 0], places[run, 1]
    for before in range(min(start - places[run, 2], _MARKS_READ) + 1):
        for after in range(min(places[run, 3] - end, _MARKS_READ) + 1):
            if codes[start - before] <= sp.BLANK or codes[end + after - 1] <= sp.BLANK:
                break
            surface = n.surface_key(codes, start - before, end + after)
            for name in range(count):
                if surfaces[name] == surface:
                    places[run, 0], places[run, 1] = start - before, end + after
                    return True
    return False
