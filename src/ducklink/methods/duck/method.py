"""Linking with DUCK: the entity with the highest dot product wins. The rest only says how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import (
    Array,
    Ragged,
    best_in_lists,
    group_lists,
    keep_in_lists,
    owners_of,
    reduce_lists,
)
from ducklink._core.lists import Features, Lists
from ducklink._core.mlp import MLP
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates import matching as m
from ducklink.candidates.generation import generate
from ducklink.candidates.queries import Query
from ducklink.embeddings.index import VectorIndex
from ducklink.embeddings.vectors import QuantisedVectors, pair_cosines
from ducklink.encoders.scorer import ROLE, Scorer, load_scorer
from ducklink.encoders.search import INDEX, nearest
from ducklink.features.models import load_mlp, save_mlp
from ducklink.kb.labels import Labels, load_labels
from ducklink.kb.store import Store
from ducklink.ranking.decision import Decision
from ducklink.ranking.ranker import LISTED, NIL
from ducklink.storage.parts import Part, save_json

DECISION = "duck_decision"
_FOUND, _FOUND_WITH_TYPES = 48, 2_000


class CandidateBatch(NamedTuple):
    """Span `s` has the pairs `offsets[s]:offsets[s + 1]`."""

    offsets: Array
    rows: Array
    products: Array
    names: Features
    """How alike the names are. It tells NIL from a link, and never one entity from another."""

    def only(self, kept: Array) -> "CandidateBatch":
        offsets, pairs = keep_in_lists(Ragged(self.offsets, np.arange(len(kept))), kept)
        names = {name: values[pairs] for name, values in self.names.items()}
        return CandidateBatch(offsets, self.rows[pairs], self.products[pairs], names)


@dataclass(frozen=True)
class Contestants:
    """Finds and scores each span's entities: its candidates or, with an index, the whole KB."""

    scorer: Scorer
    labels: Labels | None
    index: VectorIndex | None

    @classmethod
    def load(cls, scorer: Scorer, part: Part) -> "Contestants":
        index = VectorIndex.load(part, INDEX) if f"{INDEX}.faiss" in part else None
        return cls(scorer, load_labels(scorer.store.snapshot), index)

    def __call__(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query], types: tuple[str, ...] = ()
    ) -> CandidateBatch:
        store, mentions = tokenised.store, self.scorer.mentions(tokenised, spans, queries)
        found = generate(store, self.labels, queries, types)
        offsets, rows, names = found.offsets, found.rows, {}
        if self.index is None:
            names = {"exact": found.match[:, m.EXACT], "similarity": found.match[:, m.SIMILARITY]}
        else:
            offsets, rows = self._search(self.index, mentions, queries, Ragged(offsets, rows), types)
        vectors = QuantisedVectors.of(store.take("name_vectors", rows))
        names["name_meaning"] = pair_cosines(
            found.vectors[found.query_of], offsets, vectors, np.arange(len(rows))
        )
        return CandidateBatch(offsets, rows, self.scorer.products(mentions, offsets, rows), names)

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
    """The leader's dot product, on average."""
    confidence: MLP
    """Whether the entity is listed, elsewhere in the KB, or not in it."""

    @classmethod
    def load(cls, part: Part) -> "Calibration":
        return cls(**part.json("calibration.json"), confidence=load_mlp(part, "confidence"))

    def save(self, folder: Path) -> None:
        save_json(folder / "calibration.json", {"scale": self.scale, "usual": self.usual})
        save_mlp(folder, "confidence", self.confidence)

    def leaders(self, contest: CandidateBatch) -> tuple[Array, Array, Features]:
        """Each pair's share, the spans that have any pair, and the evidence for each one's best."""
        logs = Lists(contest.offsets).log_softmax(self.scale * contest.products)
        offsets, best = best_in_lists(contest.products, contest.offsets, 1)
        shares, contested = np.exp(logs), np.flatnonzero(np.diff(offsets))
        evidence = {
            "product": np.tanh(self.scale * (contest.products[best] - self.usual) / 10) * 2,
            "share": shares[best],
            "doubt": -reduce_lists(np.add, shares * logs, contest.offsets)[contested] / 2,
        }
        return shares, contested, evidence | {name: values[best] for name, values in contest.names.items()}

    def decide(self, contest: CandidateBatch) -> Decision:
        shares, contested, evidence = self.leaders(contest)
        listed, nil = np.zeros(len(contest.offsets) - 1), np.ones(len(contest.offsets) - 1)
        logits = self.confidence(evidence)
        outcomes = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
        listed[contested], nil[contested] = outcomes[:, LISTED], outcomes[:, NIL]
        return Decision.sorted(
            contest.offsets, contest.rows, shares * listed[owners_of(contest.offsets)], nil
        )


@dataclass(frozen=True)
class Duck:
    contestants: Contestants
    calibration: Calibration

    def decide(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query], types: tuple[str, ...]
    ) -> Decision:
        return self.calibration.decide(self.contestants(tokenised, spans, queries, types))


def load(store: Store) -> Duck:
    parts = store.snapshot.parts
    return Duck(
        Contestants.load(load_scorer(store, parts[ROLE]), parts[DECISION]), Calibration.load(parts[DECISION])
    )
