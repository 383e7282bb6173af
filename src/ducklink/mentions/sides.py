"""Features from the word on either side of a run: a name between capitals may be a piece of a longer one."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.lists import Features
from ducklink.mentions.candidate_spans import CandidateSpans
from ducklink.mentions.casing import FUNCTION_WORD, Casing
from ducklink.text import words as w

_SIDE = ("capital", "proper", "capital_ratio", "rarity", "near", "joined", "number", "listed")
_SIDES = tuple(f"{side}_{name}" for side in ("before", "after") for name in _SIDE)
_WIDTH = len(_SIDE)


def side_features(words: w.Words, casing: Casing, runs: CandidateSpans) -> Features:
    features = dict(zip(_SIDES, _sides(words, casing, runs.firsts, runs.lasts), strict=True))
    in_compound = _in_compounds(words.gaps, words.shapes, runs.firsts, runs.lasts)
    return features | {
        "in_compound": in_compound,
        "before_opens": features["before_capital"] * casing.opens[runs.firsts - 1],
    }


@kernel
def _in_compounds(gaps: Array, shapes: Array, firsts: Array, lasts: Array) -> Array:
    """Whether hyphens tie the run to two or more words in lower case, as in "state-of-the-art"."""
    found = np.zeros(len(firsts), np.float32)
    for run in range(len(firsts)):
        first, last = firsts[run], lasts[run]
        while gaps[first] == w.JOINED and shapes[first - 1] == w.LOWER and first > firsts[run] - 2:
            first -= 1
        while last < min(len(gaps), lasts[run] + 2) and gaps[last] == w.JOINED and shapes[last] == w.LOWER:
            last += 1
        found[run] = firsts[run] - first + last - lasts[run] > 1
    return found


@kernel
def _sides(words: w.Words, casing: Casing, firsts: Array, lasts: Array) -> Array:
    found = np.zeros((2 * _WIDTH, len(firsts)), np.float32)
    for run in range(len(firsts)):
        first, last = firsts[run], lasts[run]
        # A sentence's first word has its capital anyway.
        idle = casing.opens[first - 1] and (
            casing.capital_ratio[first - 1] < -0.15 or not casing.capital[first]
        )
        _describe_side(words, casing, first - 1, words.gaps[first], idle, found[:_WIDTH, run])
        if last < len(words.gaps):
            _describe_side(words, casing, last, words.gaps[last], False, found[_WIDTH:, run])
    return found


@subkernel
def _describe_side(
    words: w.Words, casing: Casing, word: int, gap: int, idle_capital: bool, side: Array
) -> None:
    """Fill in `_SIDE` for the word across `gap`."""
    initial = words.ends[word] - words.starts[word] == 1 and casing.capital[word]
    near = w.TOUCHING < gap <= w.WRAPPED or (gap == w.STOPPED and initial)
    rarity, capital_ratio = casing.rarities[word, 0], casing.capital_ratio[word]
    capital = near and casing.capital[word] and rarity > FUNCTION_WORD and not idle_capital
    side[0], side[1] = capital * (0.5 if gap == w.WRAPPED else 1), capital * capital_ratio
    side[2], side[3], side[4] = near * capital_ratio, near * (2 * rarity - 1), near
    side[5], side[6] = gap == w.JOINED, near and words.shapes[word] == w.NUMBER
    side[7] = gap == w.PUNCTUATED and casing.capital[word]
