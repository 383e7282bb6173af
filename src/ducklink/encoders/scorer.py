"""A trained bi-encoder as linking uses it: the dot product of mentions and entities, without torch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ducklink._core.arrays import Array, owners_of
from ducklink._core.hashing import number_distinct
from ducklink._core.lists import Features
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import Query
from ducklink.embeddings.vectors import QuantisedVectors, pair_cosines, quantise
from ducklink.encoders.protocol import BiEncoder
from ducklink.encoders.registry import load_encoder
from ducklink.features.pairs import Pairs
from ducklink.kb.store import Store
from ducklink.storage.parts import Part

ROLE = "biencoder"
_FEATURE_SCALE = 4.0


def quantise_with_lengths(vectors: Array) -> QuantisedVectors:
    """Eight bits a dimension, with scales that keep each vector's length, which holds DUCK's prior."""
    return QuantisedVectors(
        quantise(vectors), np.abs(vectors).max(axis=1, initial=0).astype(np.float32) / 127
    )


def pair_products(mentions: Array, offsets: Array, entities: QuantisedVectors, places: Array) -> Array:
    """The dot product of each mention `m` with the entities `places[offsets[m]:offsets[m + 1]]`."""
    lengths = np.sqrt(np.square(mentions).sum(axis=1))
    return pair_cosines(mentions, offsets, entities, places) * lengths[owners_of(offsets)]


def _on_half_sphere(vectors: Array) -> Array:
    """Make the last coordinate positive, in place, as training does."""
    vectors[:, -1] = np.abs(vectors[:, -1])
    return vectors


@dataclass(frozen=True)
class Scorer:
    """Scores pairs of a mention and an entity with a `BiEncoder` and its stored entity vectors."""

    store: Store
    encoder: BiEncoder
    table: QuantisedVectors
    """The entities' vectors as of training, by row. It may end before the KB does."""
    fingerprints: Array

    def mentions(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query] | None = None
    ) -> Array:
        """The vectors of the spans, of shape (spans, dim)."""
        if not len(spans):
            return np.empty((0, self.table.values.shape[1]), np.float32)
        return _on_half_sphere(self.encoder.mentions(tokenised, spans, queries))

    def is_current(self, rows: Array) -> Array:
        """Whether the table has each entity as it is now."""
        current = rows < len(self.fingerprints)
        known = rows[current]
        current[current] = self.fingerprints[known] == self.encoder.fingerprints(self.store, known)
        return current

    def entities(self, rows: Array) -> QuantisedVectors:
        """The vectors of `rows`. An entity that was added or changed since training is encoded now."""
        current = self.is_current(rows)
        if current.all():
            return QuantisedVectors(self.table.values.take(rows, axis=0), self.table.scales[rows])
        vectors = quantise_with_lengths(np.zeros((len(rows), self.table.values.shape[1]), np.float32))
        fresh = quantise_with_lengths(_on_half_sphere(self.encoder.entities(self.store, rows[~current])))
        for column, kept, made in zip(vectors, self.table, fresh, strict=True):
            column[current], column[~current] = kept[rows[current]], made
        return vectors

    def products(self, mentions: Array, offsets: Array, rows: Array) -> Array:
        """The dot product of each mention `m` with the entities `rows[offsets[m]:offsets[m + 1]]`."""
        places, firsts = number_distinct(rows)
        return pair_products(mentions, offsets, self.entities(rows[firsts]), places)

    def features(self, pairs: Pairs) -> Features:
        """The feature provider through which a ranker weighs the bi-encoder."""
        mentions = self.mentions(pairs.tokenised, pairs.spans)
        products = self.products(mentions, pairs.lists.offsets, pairs.candidates.rows) / np.float32(
            _FEATURE_SCALE
        )
        return {"biencoder": products, "biencoder_margin": pairs.lists.margin(products)}


def load_scorer(store: Store, part: Part) -> Scorer:
    """Load the bi-encoder in `part`, to score the entities of `store`."""
    return Scorer(store, load_encoder(part), part.group("entities", QuantisedVectors), part["fingerprints"])
