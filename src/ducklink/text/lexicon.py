"""What a linker knows of its language, whatever the knowledge base: how common words are, and their forms."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ducklink._core.arrays import Array, places_in
from ducklink._core.hashing import number_distinct
from ducklink.storage.parts import Part
from ducklink.text import words as w
from ducklink.text.phrases import Phrases, make_phrases
from ducklink.text.word_forms import FORMS_FILE, MAX_LETTERS, Forms, WordForms

NICKNAMES_FILE = "nicknames.json"
RANK_STEPS = 20
UNKNOWN = 240
"""A rank is stored as `RANK_STEPS` times its logarithm, and as this for a form too rare to be listed."""
_COMMONEST = 0.28
"""The thirty commonest words tell nothing."""
_SYMBOL_RARITY = 0.6
"""Of a short word in capitals, which is a symbol however common its letters are as a word."""


def short_keys(keys: Array) -> Array:
    return (keys >> np.uint64(32)).astype(np.uint32)


class Lexicon:
    def __init__(self, part: Part, cached_words: int = 1 << 17) -> None:
        self.part, self._keys, self._ranks = part, part["keys"], part["ranks"]
        self.forms = Forms(**part.json(FORMS_FILE))
        self._normalise = lru_cache(maxsize=cached_words)(WordForms(self.forms))

    def rarities(self, keys: Array) -> Array:
        """For the `keys` of n words, (n, 2): how rare each is in lower case and capitalised.

        That is the log of its rank by frequency, scaled so that an unlisted word has 1.
        """
        return self._rarities(keys)[:, :2].copy()

    def _rarities(self, keys: Array) -> Array:
        """With a third column, for the word in any case."""
        numbers, firsts = number_distinct(keys)
        places = places_in(self._keys, short_keys(keys[firsts]))
        ranks = self._ranks.take(places, axis=0)
        ranks[places < 0] = UNKNOWN
        return (ranks * np.float32(1 / UNKNOWN)).take(numbers, axis=0)

    def nicknames(self) -> Phrases:
        """Each phrase is a given name and one of its nicknames."""
        return self.read(self.part.json(NICKNAMES_FILE))[1]

    def read(self, texts: Sequence[str]) -> tuple[w.Words, Phrases]:
        """Split texts into words, and give each word its normal forms."""
        words = w.split_words(texts)
        ids, firsts = number_distinct(words.forms)
        normalised = [*map(self._normalise, words.written(firsts, MAX_LETTERS))]
        shapes, (lower, capitalised, overall) = words.shapes[firsts], self._rarities(words.keys[firsts]).T
        if self.forms.capitalises_nouns:
            # The capital of a common noun says nothing, so every stage may read it as lower case.
            shapes[(shapes == w.TITLE) & (lower < capitalised)] = w.LOWER
            words = words._replace(shapes=shapes[ids])
        is_symbol = (shapes == w.UPPER) & (words.ends[firsts] - words.starts[firsts] <= 3)
        rarities = np.maximum(
            (overall - _COMMONEST) / (1 - _COMMONEST), is_symbol * np.float32(_SYMBOL_RARITY)
        )
        return words, make_phrases(words, ids, normalised, words.forms[firsts], shapes, rarities)
