"""What the linker keeps of each entity's names and description: vectors, word stems and citations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ducklink.arrays import Array, Ragged, group_lists, kernel, owners_of, reduce_lists
from ducklink.encoders.static import StaticEncoder
from ducklink.encoders.vectors import quantise, unit
from ducklink.kb.citations import find_citations
from ducklink.kb.names import NameIndex
from ducklink.kb.usage import count_usage
from ducklink.text.lexicon import Lexicon, short_keys
from ducklink.text.words import Words, split_words

DESCRIPTION_CHARACTERS = 1000
"""How much of a description is read."""
ALIASES_READ = 24
"""How many of an entity's aliases, the most frequent first, shape its profile. All of them are indexed."""
_MAX_TERMS = 40
_FUNCTION_WORD = 0.42
"""Words less rare than this in the lexicon say nothing about an entity."""


class Profiles(NamedTuple):
    name_vectors: Array
    text_vectors: Array
    name_terms: Ragged
    alias_terms: Ragged
    text_terms: Ragged
    cited: Ragged


@dataclass
class Profiler:
    encoder: StaticEncoder
    lexicon: Lexicon
    index: NameIndex
    """The names that descriptions may cite."""
    centre: Array | None = None
    """What all of the KB's texts share; it is taken out of each. Set from the first chunk if not given."""
    usage: Array | None = None
    """If given, the words read are counted into it."""

    def profile(
        self, rows: Array, names: Sequence[str], aliases: Ragged, descriptions: Sequence[str], linked: Ragged
    ) -> Profiles:
        """`aliases.values` is a list of strings; `linked` holds each entity's edge objects, sorted."""
        own, other, text = split_words(names), split_words(aliases.values), split_words(descriptions)  # type: ignore[arg-type]
        own_vectors = unit(self._encode(own))
        alias_vectors = reduce_lists(np.add, unit(self._encode(other)), aliases.offsets)
        alias_vectors /= np.maximum(np.diff(aliases.offsets), 2)[:, None]
        text_vectors = unit(unit(self._encode(text)) + 0.4 * own_vectors)
        if self.centre is None:
            # Shrunk for a small KB, whose mean is mostly its own few entities.
            self.centre = text_vectors.sum(axis=0) / np.float32(len(rows) + 50)
        rarities = self.lexicon.rarities(text.keys)
        if self.usage is not None:
            count_usage(self.usage, own, text)
        citations = find_citations(self.index, text, rarities, rows, linked)
        pairs = np.unique(citations[:, 0] << 32 | citations[:, 3])
        return Profiles(
            name_vectors=quantise(own_vectors + 1.5 * alias_vectors),
            text_vectors=quantise(text_vectors - self.centre),
            name_terms=_terms(own, own.offsets, np.ones(len(own.keys), np.bool_)),
            alias_terms=_terms(other, other.offsets[aliases.offsets], np.ones(len(other.keys), np.bool_)),
            text_terms=_terms(text, text.offsets, rarities.min(axis=1) > _FUNCTION_WORD),
            cited=group_lists(pairs >> 32, pairs.astype(np.int32), len(rows)),
        )

    def _encode(self, words: Words) -> Array:
        return self.encoder.word_vectors(words).sums(words.offsets[:-1], words.offsets[1:])


def _terms(words: Words, offsets: Array, wanted: Array) -> Ragged:
    stems = short_keys(words.stems)
    kept = _first_distinct(stems, offsets, wanted)
    return group_lists(owners_of(offsets)[kept], stems[kept], len(offsets) - 1)


@kernel
def _first_distinct(stems: Array, offsets: Array, wanted: Array) -> Array:
    kept, seen = np.zeros(len(stems), np.bool_), np.empty(_MAX_TERMS, np.uint32)
    for index in range(len(offsets) - 1):
        count = 0
        for word in range(offsets[index], offsets[index + 1]):
            fresh = wanted[word] and count < _MAX_TERMS
            for earlier in range(count):
                fresh &= seen[earlier] != stems[word]
            if fresh:
                kept[word], seen[count] = True, stems[word]
                count += 1
    return kept
