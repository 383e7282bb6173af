"""What the linker keeps of each entity's names and description: vectors, terms and description links."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged, group_lists, owners_of
from ducklink._core.kernels import kernel
from ducklink._core.stored import stored_as
from ducklink.embeddings.static import StaticEncoder
from ducklink.embeddings.vectors import quantise, sum_rows, unit
from ducklink.kb.description_links import find_description_links
from ducklink.kb.names import NameIndex
from ducklink.kb.usage import count_usage
from ducklink.text.lexicon import Lexicon
from ducklink.text.phrases import Phrases
from ducklink.text.words import Words, split_words

DESCRIPTION_CHARACTERS = 1000
"""How much of a description is read."""
ALIASES_READ = 24
"""How many of an entity's aliases, the most frequent first, shape its profile. All of them are indexed."""
_MAX_TERMS = 40
_FUNCTION_WORD = 0.42
"""Words less rare than this in the lexicon say nothing about an entity."""


@stored_as(
    name_vectors="name_vectors",
    text_vectors="text_vectors",
    name_terms="name_terms",
    alias_terms="alias_terms",
    text_terms="text_terms",
    cited="cited",
)
class Profiles(NamedTuple):
    name_vectors: Array
    text_vectors: Array
    name_terms: Ragged
    alias_terms: Ragged
    text_terms: Ragged
    cited: Ragged


@dataclass
class Profiler:
    """Any number of threads may use one at once."""

    encoder: StaticEncoder
    lexicon: Lexicon
    index: NameIndex | Callable[[Phrases], NameIndex]
    """The names that descriptions may link to, or a way to get those that occur in some."""
    centre: Array
    """What all of the KB's texts share; it is taken out of each."""
    usage: Array | None = None
    """If given, the words read are counted into it."""
    _counting: Lock = field(default_factory=Lock)

    def profile(
        self,
        rows: Array,
        names: Sequence[str],
        first_aliases: Array,
        aliases: Sequence[str],
        descriptions: Sequence[str],
        linked: Ragged,
    ) -> Profiles:
        """Entity `e`'s aliases begin at `first_aliases[e]`; `linked` holds its edges' objects, sorted."""
        (own, own_phrases), (text, text_phrases) = self.lexicon.read(names), self.lexicon.read(descriptions)
        other, other_phrases = self.lexicon.read(aliases)
        own_vectors, text_vectors = _own_and_text_vectors(self.encoder, own, text)
        alias_vectors = _directions(self.encoder, other)
        places = np.arange(len(alias_vectors))
        shares = 1.5 / np.maximum(np.diff(first_aliases), 2)[owners_of(first_aliases)]
        own_vectors += sum_rows(alias_vectors, places, shares, first_aliases[:-1], first_aliases[1:])
        rarities = self.lexicon.rarities(text.keys)
        if self.usage is not None:
            with self._counting:
                count_usage(self.usage, own_phrases, text_phrases)
        index = self.index if isinstance(self.index, NameIndex) else self.index(text_phrases)
        links = find_description_links(index, text, text_phrases, rarities, rows, linked)
        pairs = np.unique(links[:, 0] << 32 | links[:, 3])
        name_terms, alias_terms, text_terms = entity_terms(
            own_phrases, other_phrases, first_aliases, text_phrases, rarities
        )
        return Profiles(
            name_vectors=quantise(own_vectors),
            text_vectors=quantise(text_vectors - self.centre),
            name_terms=name_terms,
            alias_terms=alias_terms,
            text_terms=text_terms,
            cited=group_lists(pairs >> 32, pairs.astype(np.int32), len(rows)),
        )


def centre_of(encoder: StaticEncoder, names: Sequence[str], descriptions: Sequence[str]) -> Array:
    """The mean text vector, shrunk for a small KB, whose mean is mostly its own few entities."""
    return text_vectors_of(encoder, names, descriptions).sum(axis=0) / np.float32(len(names) + 50)


def text_vectors_of(encoder: StaticEncoder, names: Sequence[str], descriptions: Sequence[str]) -> Array:
    """Before the centre is taken out."""
    return _own_and_text_vectors(encoder, split_words(names), split_words(descriptions))[1]


def _own_and_text_vectors(encoder: StaticEncoder, names: Words, descriptions: Words) -> tuple[Array, Array]:
    own = _directions(encoder, names)
    return own, unit(_directions(encoder, descriptions) + 0.4 * own)


def _directions(encoder: StaticEncoder, texts: Words) -> Array:
    return unit(encoder.word_vectors(texts).sums(texts.offsets[:-1], texts.offsets[1:]))


def entity_terms(
    names: Phrases, aliases: Phrases, first_aliases: Array, descriptions: Phrases, rarities: Array
) -> tuple[Ragged, Ragged, Ragged]:
    """The distinct terms of each entity's name, aliases and description. `rarities` are the description's."""
    return (
        _terms(names, names.offsets, ~names.tokens["optional"]),
        _terms(aliases, aliases.offsets[first_aliases], ~aliases.tokens["optional"]),
        _terms(descriptions, descriptions.offsets, rarities.min(axis=1) > _FUNCTION_WORD),
    )


def _terms(phrases: Phrases, offsets: Array, wanted: Array) -> Ragged:
    terms = phrases.per_token("term")
    kept = _first_distinct(terms, offsets, wanted)
    return group_lists(owners_of(offsets)[kept], terms[kept], len(offsets) - 1)


@kernel
def _first_distinct(terms: Array, offsets: Array, wanted: Array) -> Array:
    kept, seen = np.zeros(len(terms), np.bool_), np.empty(_MAX_TERMS, np.uint32)
    for index in range(len(offsets) - 1):
        count = 0
        for word in range(offsets[index], offsets[index + 1]):
            fresh = wanted[word] and count < _MAX_TERMS
            for earlier in range(count):
                fresh &= seen[earlier] != terms[word]
            if fresh:
                kept[word], seen[count] = True, terms[word]
                count += 1
    return kept
