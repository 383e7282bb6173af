"""How common a word is in everyday text, in lower case and capitalised, whatever the knowledge base."""

import numpy as np

from ducklink.arrays import Array
from ducklink.parts import Part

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
        distinct, inverse = np.unique(short_keys(keys), return_inverse=True)
        places = np.minimum(np.searchsorted(self._keys, distinct), len(self._keys) - 1)
        ranks = np.where((self._keys[places] == distinct)[:, None], self._ranks[places], UNKNOWN)
        return (ranks * np.float32(1 / UNKNOWN)).astype(np.float32)[inverse]
