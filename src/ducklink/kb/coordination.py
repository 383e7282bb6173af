"""Names that share their last words, as in "lung and bladder cancer" or "North and South Dakota"."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.hashing import find
from ducklink._core.kernels import kernel, subkernel
from ducklink.kb.names import NameIndex
from ducklink.text import name_keys as k
from ducklink.text import words as w
from ducklink.text.phrases import AMPERSAND, Phrases
from ducklink.text.word_forms import CONJUNCTION

_SHARED_WORDS, _LISTED = 3, 4


@kernel
def find_coordinated(index: NameIndex, text: Phrases) -> Array:
    """A row for each word that makes a name with words further on: itself, then their first and last."""
    tokens, count = text.tokens, 0
    found = np.empty((len(tokens), 3), np.int64)
    for place in range(1, len(tokens) - 1):
        spelt = text.vocabulary[tokens[place].word].classes & CONJUNCTION > 0
        if not (spelt or tokens[place - 1].symbol == AMPERSAND) or tokens[place].gap > w.PUNCTUATED:
            continue
        # The last member must be a name itself: its first word, then those that all members share.
        second, last = place + spelt, 0
        for end in range(second + 2, min(second + 2 + _SHARED_WORDS, len(tokens) + 1)):
            if tokens[end - 1].gap > w.WRAPPED or tokens[second].gap > w.PUNCTUATED:
                break
            last = end if _is_name(index, text, second, second + 1, end) else last
        word = place - 1
        while last and word >= max(place - _LISTED, 0) and _is_name(index, text, word, second + 1, last):
            found[count, 0], found[count, 1], found[count, 2] = word, second + 1, last
            count += count + 1 < len(found)
            word = word - 1 if tokens[word].gap == w.PUNCTUATED else -1
    return found[:count]


@subkernel
def _is_name(index: NameIndex, text: Phrases, word: int, first: int, last: int) -> bool:
    if text.tokens[word].optional or text.tokens[last - 1].optional:
        return False
    terms = k.bags(text, first, last)[0] + k.spread(text.vocabulary[text.tokens[word].word].term)
    start, end = find(index.keys, k.salted(terms, k.BAG), 1)
    return start < end
