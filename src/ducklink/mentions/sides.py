"""Evidence from the word on either side of a run: a name between capitals may be a piece of a longer one."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.lists import Features
from ducklink.mentions.candidate_spans import CandidateSpans
from ducklink.mentions.casing import FUNCTION_WORD, Casing
from ducklink.text import words as w

_SIDE = ("capital", "capital_leaning", "leaning", "rarity", "near", "joined", "number", "listed")
_SIDES = tuple(f"{side}_{name}" for side in ("before", "after") for name in _SIDE)
_WIDTH = len(_SIDE)


def side_evidence(words: w.Words, style: Casing, runs: CandidateSpans) -> Features:
    evidence = dict(zip(_SIDES, _sides(words, style, runs.firsts, runs.lasts), strict=True))
    return evidence | {"before_opens": evidence["before_capital"] * style.opens[runs.firsts - 1]}


@kernel
def _sides(words: w.Words, style: Casing, firsts: Array, lasts: Array) -> Array:
    found = np.zeros((2 * _WIDTH, len(firsts)), np.float32)
    for run in range(len(firsts)):
        first, last = firsts[run], lasts[run]
        # A sentence's first word has its capital anyway.
        idle = style.opens[first - 1] and (style.leaning[first - 1] < -0.15 or not style.capital[first])
        _describe_side(words, style, first - 1, words.gaps[first], idle, found[:_WIDTH, run])
        if last < len(words.gaps):
            _describe_side(words, style, last, words.gaps[last], False, found[_WIDTH:, run])
    return found


@subkernel
def _describe_side(
    words: w.Words, style: Casing, word: int, gap: int, idle_capital: bool, side: Array
) -> None:
    """Fill in `_SIDE` for the word across `gap`."""
    initial = words.ends[word] - words.starts[word] == 1 and style.capital[word]
    near = w.TOUCHING < gap <= w.WRAPPED or (gap == w.STOPPED and initial)
    rarity, leaning = style.rarities[word, 0], style.leaning[word]
    capital = near and style.capital[word] and rarity > FUNCTION_WORD and not idle_capital
    side[0], side[1] = capital * (0.5 if gap == w.WRAPPED else 1), capital * leaning
    side[2], side[3], side[4] = near * leaning, near * (2 * rarity - 1), near
    side[5], side[6] = gap == w.JOINED, near and words.shapes[word] == w.NUMBER
    side[7] = gap == w.PUNCTUATED and style.capital[word]
