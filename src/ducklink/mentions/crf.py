"""A conditional random field that learns from labels which runs of words their author marks.

A word is outside every mention, or has one of four tags. A tag's score is the sum of the word's hashed
features and of a linear function of its own and its neighbours' vectors. Being outside scores 0.
"""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, read_only
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.lists import Features
from ducklink._core.stored import stored_as
from ducklink.kb.names import MAX_NAME_WORDS
from ducklink.mentions.candidate_spans import CandidateSpans, sums
from ducklink.mentions.confirmation import log_odds
from ducklink.mentions.crf_inputs import DIMENSIONS, SLOTS, Inputs

BEGINS, CONTINUES, ENDS, ALONE, OUTSIDE = range(5)
TAGS = 4
_SUGGESTED = 0.04
_NEVER = -1e4


@stored_as(sparse="sparse", dense="dense")
class CRF(NamedTuple):
    sparse: Array
    """One row a slot, one column a tag."""
    dense: Array
    """By word (before, itself, after), tag and dimension."""

    @classmethod
    def blank(cls) -> "CRF":
        return cls(np.zeros((SLOTS, TAGS), np.float32), np.zeros((3, TAGS, DIMENSIONS), np.float32))


class Lattice(NamedTuple):
    """A run's log probability is `entering[first] + its tags' scores + leaving[last - 1]`."""

    scores: Array
    chances: Array
    """Each tag's probability."""
    entering: Array
    leaving: Array

    def suggestions(self) -> Array:
        """The runs (first, last) that have some chance of being a mention."""
        return _likely_runs(self)

    def features(self, runs: CandidateSpans) -> Features:
        firsts, finals, chances = runs.firsts, runs.lasts - 1, self.chances
        whole = np.exp(_log_chances(self, firsts, runs.lasts))
        return {
            "tagged": whole,
            "tagged_odds": log_odds(whole) / 4,
            "tagged_start": chances[firsts, BEGINS] + chances[firsts, ALONE],
            "tagged_end": chances[finals, ENDS] + chances[finals, ALONE],
            "tagged_words": sums(chances.sum(axis=1), firsts, runs.lasts) / (runs.lasts - firsts),
        }


def tag(crf: CRF, inputs: Inputs) -> Lattice:
    lattice = empty_lattice(len(inputs.rows))
    _tag(read_only(crf), inputs, lattice)
    return lattice


def empty_lattice(words: int) -> Lattice:
    return Lattice(np.zeros((words, TAGS)), np.zeros((words, TAGS)), np.zeros(words), np.zeros(words))


@kernel
def _tag(crf: CRF, inputs: Inputs, lattice: Lattice) -> None:
    for passage in range(len(inputs.passages) - 1):
        infer(crf, inputs, inputs.passages[passage], inputs.passages[passage + 1], lattice)


@kernel
def infer(crf: CRF, inputs: Inputs, start: int, end: int, lattice: Lattice) -> None:
    """Fill the lattice for the words `start:end`, by the forward-backward algorithm."""
    scores, chances, entering, leaving = lattice
    _score(crf, inputs, start, end, scores)
    # Between two words, a path is either outside every mention or within one.
    within = np.empty(end - start)
    outer, inner = 0.0, _NEVER
    for word in range(start, end):
        entering[word], within[word - start] = outer, inner
        outer, inner = (
            np.logaddexp(outer + np.logaddexp(0.0, scores[word, ALONE]), inner + scores[word, ENDS]),
            np.logaddexp(outer + scores[word, BEGINS], inner + scores[word, CONTINUES]),
        )
    outer, inner = -outer, _NEVER - outer
    for word in range(end - 1, start - 1, -1):
        leaving[word] = outer
        chances[word, BEGINS] = np.exp(entering[word] + scores[word, BEGINS] + inner)
        chances[word, CONTINUES] = np.exp(within[word - start] + scores[word, CONTINUES] + inner)
        chances[word, ENDS] = np.exp(within[word - start] + scores[word, ENDS] + outer)
        chances[word, ALONE] = np.exp(entering[word] + scores[word, ALONE] + outer)
        outer, inner = (
            np.logaddexp(outer + np.logaddexp(0.0, scores[word, ALONE]), inner + scores[word, BEGINS]),
            np.logaddexp(outer + scores[word, ENDS], inner + scores[word, CONTINUES]),
        )


@subkernel
def _score(crf: CRF, inputs: Inputs, start: int, end: int, scores: Array) -> None:
    (sparse, dense), slots, vectors, rows = crf, inputs.slots, inputs.vectors, inputs.rows
    for word in range(start, end):
        for tag in range(TAGS):
            total = np.float32(0)
            for feature in range(slots.shape[1]):
                total += sparse[slots[word, feature], tag]
            for near in range(max(word - 1, start), min(word + 2, end)):
                side, row = near - word + 1, rows[near]
                for dimension in range(DIMENSIONS):
                    total += dense[side, tag, dimension] * vectors[row, dimension]
            scores[word, tag] = total
    # No mention reaches across the start of a passage.
    scores[start, CONTINUES] = scores[start, ENDS] = _NEVER


@subkernel
def _log_chance(lattice: Lattice, first: int, last: int) -> float:
    total = lattice.entering[first] + lattice.leaving[last - 1]
    if last - first == 1:
        return float(total + lattice.scores[first, ALONE])
    for word in range(first + 1, last - 1):
        total += lattice.scores[word, CONTINUES]
    return float(total + lattice.scores[first, BEGINS] + lattice.scores[last - 1, ENDS])


@kernel
def _log_chances(lattice: Lattice, firsts: Array, lasts: Array) -> Array:
    logs = np.empty(len(firsts))
    for run in range(len(firsts)):
        logs[run] = min(_log_chance(lattice, firsts[run], lasts[run]), 0.0)
    return logs


@kernel
def _likely_runs(lattice: Lattice) -> Array:
    chances = lattice.chances
    firsts = np.flatnonzero(chances[:, BEGINS] + chances[:, ALONE] > _SUGGESTED)
    runs, count = np.empty((len(firsts) * MAX_NAME_WORDS, 2), np.int64), 0
    for place in range(len(firsts)):
        first = int(firsts[place])
        for last in range(first + 1, min(first + MAX_NAME_WORDS, len(chances)) + 1):
            if _log_chance(lattice, first, last) > np.log(_SUGGESTED):
                runs[count, 0], runs[count, 1] = first, last
                count += 1
    return runs[:count]
