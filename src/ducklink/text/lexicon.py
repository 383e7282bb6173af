"""How common a word is in everyday text, in lower case and capitalised, whatever the knowledge base."""

import numpy as np

from ducklink._core.arrays import Array, places_in
from ducklink._core.hashing import number_distinct
from ducklink.storage.parts import Part

RANK_STEPS = 20
UNKNOWN = 240
"""A rank is stored as `RANK_STEPS` times its logarithm, and as this for a form too rare to be listed."""


def short_keys(keys: Array) -> Array:
    return (keys >> np.uint64(32)).astype(np.uint32)


class Lexicon:
    def __init__(self, part: Part) -> None:
        self._keys, self._ranks = part["keys"], part["ranks"]

    def rarities(self, keys: Array) -> Array:
        """Two columns, lower case and capitalised: the log of each word's rank, scaled so unlisted is 1."""
        numbers, firsts = number_distinct(keys)
        places = places_in(self._keys, short_keys(keys[firsts]))
        ranks = self._ranks.take(places, axis=0)
        ranks[places < 0] = UNKNOWN
        return (ranks * np.float32(1 / UNKNOWN)).take(numbers, axis=0)
