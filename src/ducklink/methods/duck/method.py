"""Linking with DUCK: the entity with the highest dot product wins. The rest only says how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ducklink._core.arrays import (
    Array,
    Ragged,
    group_lists,
    owners_of,
)
from ducklink._core.lists import Lists
from ducklink._core.mlp import MLP
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.generation import generate
from ducklink.candidates.queries import Query
from ducklink.embeddings.index import VectorIndex
from ducklink.embeddings.vectors import QuantisedVectors, pair_cosines
from ducklink.encoders.scorer import ROLE, Scorer, load_scorer
from ducklink.encoders.search import INDEX, nearest
from ducklink.features.models import load_mlp, save_mlp
from ducklink.kb.labels import Labels, load_labels
from ducklink.kb.store import Store
from ducklink.ranking.candidate_batch import CandidateBatch
from ducklink.ranking.confidence import decide
from ducklink.ranking.decision import Decision
from ducklink.storage.parts import Part, save_json

DECISION = "duck_decision"
_FOUND, _FOUND_WITH_TYPES = 48, 2_000


@dataclass(frozen=True)
class Retriever:
    """Finds and scores each span's entities: its candidates or, with an index, the whole KB."""

    scorer: Scorer
    labels: Labels | None
    index: VectorIndex | None

    @classmethod
    def load(cls, scorer: Scorer, part: Part) -> "Retriever":
        index = VectorIndex.load(part, INDEX) if f"{INDEX}.faiss" in part else None
        return cls(scorer, load_labels(scorer.store.snapshot), index)

    def __call__(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query], types: tuple[str, ...] = ()
    ) -> CandidateBatch:
        store, mentions = tokenised.store, self.scorer.mentions(tokenised, spans, queries)
        found = generate(store, self.labels, queries, types)
        offsets, rows, names = found.offsets, found.rows, {}
        if self.index is None:
            names = {"exact": found.match["exact"], "similarity": found.match["similarity"]}
        else:
            offsets, rows = self._search(self.index, mentions, queries, Ragged(offsets, rows), types)
        vectors = QuantisedVectors.of(store.take("name_vectors", rows))
        names["name_cosine"] = pair_cosines(
            found.vectors[found.query_of], offsets, vectors, np.arange(len(rows))
        )
        # The names tell NIL from a link, and never one entity from another.
        return CandidateBatch(Lists(offsets), rows, names, self.scorer.products(mentions, offsets, rows))

    def _search(
        self,
        index: VectorIndex,
        mentions: Array,
        queries: Sequence[Query],
        named: Ragged,
        types: tuple[str, ...],
    ) -> Ragged:
        """The index knows the entities as they were in training, so names bring in those changed since."""
        free = np.array([query.given is None for query in queries], np.bool_)
        offsets, found = nearest(index, mentions[free], _FOUND_WITH_TYPES if types else _FOUND)
        owners = owners_of(named.offsets)
        kept = ~free[owners] | ~self.scorer.is_current(named.values)
        pairs = np.union1d(
            np.flatnonzero(free)[owners_of(offsets)] << 32 | found, owners[kept] << 32 | named.values[kept]
        )
        pairs = pairs[~self.scorer.store.excluded(types)[1][pairs & 0xFFFFFFFF]]
        return group_lists(pairs >> 32, pairs & 0xFFFFFFFF, len(queries))


@dataclass(frozen=True)
class Calibration:
    scale: float
    """The softmax is over this times the dot products."""
    usual: float
    """The best candidate's dot product, on average."""
    confidence: MLP
    """Whether the entity is listed, elsewhere in the KB, or not in it."""

    @classmethod
    def load(cls, part: Part) -> "Calibration":
        return cls(**part.json("calibration.json"), confidence=load_mlp(part, "confidence"))

    def save(self, folder: Path) -> None:
        save_json(folder / "calibration.json", {"scale": self.scale, "usual": self.usual})
        save_mlp(folder, "confidence", self.confidence)

    def scaled(self, batch: CandidateBatch) -> CandidateBatch:
        """From dot products to scores, with the feature `product` for the confidence."""
        product = np.tanh(self.scale * (batch.scores - self.usual) / 10) * 2
        return replace(batch.with_features({"product": product}), scores=self.scale * batch.scores)


@dataclass(frozen=True)
class Duck:
    retriever: Retriever
    calibration: Calibration

    def decide(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query], types: tuple[str, ...]
    ) -> Decision:
        return decide(
            self.calibration.confidence,
            self.calibration.scaled(self.retriever(tokenised, spans, queries, types)),
        )


def load(store: Store) -> Duck:
    parts = store.snapshot.parts
    return Duck(
        Retriever.load(load_scorer(store, parts[ROLE]), parts[DECISION]), Calibration.load(parts[DECISION])
    )
