"""What a feature provider is given: each mention of a batch, paired with each of its candidates."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ducklink._core.arrays import Array, lengths_of
from ducklink._core.hashing import number_distinct
from ducklink._core.lists import Features, Lists
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.generation import Candidates
from ducklink.embeddings.vectors import QuantisedVectors, pair_cosines
from ducklink.kb.store import Store
from ducklink.text import words as w


class NamePairs:
    """Mentions without their context. Mention `m` has the pairs `lists.offsets[m]:lists.offsets[m + 1]`."""

    def __init__(self, store: Store, candidates: Candidates) -> None:
        self.store, self.candidates, self.lists = store, candidates, Lists(candidates.offsets)
        self.entities, firsts = number_distinct(candidates.rows)
        self.rows = candidates.rows[firsts]
        """The distinct entities: pair `p` has `rows[entities[p]]`."""

    @cached_property
    def queries(self) -> Array:
        """Each pair's place in `candidates.queries`."""
        return self.candidates.query_of[self.lists.owners]

    @cached_property
    def is_phrase(self) -> Array:
        """A phrase such as "kidney stone" means what it says; a proper name is often a shortening."""
        phrases = self.candidates.phrases
        endings = np.append(phrases.per_token("shape"), w.CASELESS)[phrases.offsets[1:] - 1]
        return ((endings == w.LOWER) & (lengths_of(phrases.offsets) > 0))[self.queries]

    @cached_property
    def is_outdone(self) -> Array:
        """Another candidate has a name with just the mention's words, and this one has none."""
        same = self.candidates.match["same_stems"]
        return self.lists.highest(same) - same

    @cached_property
    def mention_vectors(self) -> Array:
        return self.candidates.vectors[self.candidates.query_of]

    @cached_property
    def name_vectors(self) -> QuantisedVectors:
        return QuantisedVectors.of(self.store.take("name_vectors", self.rows))

    @cached_property
    def text_vectors(self) -> QuantisedVectors:
        return QuantisedVectors.of(self.store.take("text_vectors", self.rows))

    def cosines(self, of_spans: Array, of_rows: QuantisedVectors) -> Array:
        """For each pair, the cosine of its span's vector and its entity's."""
        return pair_cosines(of_spans, self.lists.offsets, of_rows, self.entities)


class Pairs(NamePairs):
    """Mentions in their texts: `spans` has one span a mention."""

    def __init__(self, tokenised: TokenisedBatch, spans: Spans, candidates: Candidates) -> None:
        super().__init__(tokenised.store, candidates)
        self.tokenised, self.spans = tokenised, spans


Provider = Callable[[Pairs], Features]
"""Gives some features of the registry, each as an array with one value a pair."""
