"""Linking with the default method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ducklink._core.lists import Features
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.generation import generate
from ducklink.candidates.queries import Query
from ducklink.encoders.scorer import ROLE, Scorer, load_scorer
from ducklink.features.context import context_features
from ducklink.features.context_entities import context_mentions
from ducklink.features.labels import LabelFeatures
from ducklink.features.names import (
    coreference_features,
    meaning_features,
    mention_features,
    spelling_features,
)
from ducklink.features.pairs import Pairs, Provider
from ducklink.features.priors import prior_features
from ducklink.kb.labels import Labels, load_labels
from ducklink.kb.precedents import IndexedPrecedents, load_precedents
from ducklink.kb.store import Store
from ducklink.ranking.candidate_batch import CandidateBatch
from ducklink.ranking.confidence import decide
from ducklink.ranking.decision import Decision
from ducklink.ranking.following import follow
from ducklink.ranking.ranker import Ranker, Unranked
from ducklink.text.name_keys import spelling_keys

PROVIDERS: tuple[Provider, ...] = (
    spelling_features,
    mention_features,
    meaning_features,
    coreference_features,
    prior_features,
    context_features,
)
"""The features that every linker has. Labels and a bi-encoder each add a provider."""


@dataclass(frozen=True)
class Hybrid:
    ranker: Ranker
    providers: Sequence[Provider] = PROVIDERS
    labels: Labels | None = None
    """They propose candidates too."""
    precedents: IndexedPrecedents | None = None

    @classmethod
    def trained(cls, ranker: Ranker, labels: Labels | None, scorer: Scorer | None) -> "Hybrid":
        providers = list(PROVIDERS)
        providers += [LabelFeatures(labels)] if labels is not None else []
        providers += [scorer.features] if scorer is not None else []
        return cls(ranker, providers, labels)

    def candidates(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query], types: tuple[str, ...] = ()
    ) -> Unranked:
        """Each span's candidates, with the features of all the providers."""
        candidates = generate(tokenised.store, self.labels, queries, types)
        pairs, features = Pairs(tokenised, spans, candidates), Features()
        for provider in self.providers:
            features |= provider(pairs)
        batch = CandidateBatch(pairs.lists, candidates.rows, features, np.zeros(len(candidates.rows)))
        names = spelling_keys(candidates.phrases)[candidates.query_of]
        return Unranked(batch, tokenised.store, context_mentions(tokenised, spans, names))

    def decide(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query], types: tuple[str, ...]
    ) -> Decision:
        ranked = self.ranker.rank(self.candidates(tokenised, spans, queries, types))
        decision = decide(self.ranker.confidence, ranked)
        if self.precedents is None:
            return decision
        return follow(self.precedents, tokenised, spans, queries, types, decision)


def load(store: Store) -> Hybrid:
    ranker = Ranker.load(store.snapshot.parts["ranker"])
    method = Hybrid.trained(ranker, load_labels(store.snapshot), scorer_of(store))
    return replace(method, precedents=load_precedents(store))


def scorer_of(store: Store) -> Scorer | None:
    """The linker's bi-encoder, if it is the one that its ranker has learnt to weigh."""
    snapshot = store.snapshot
    weighed = snapshot.settings["method"] == "hybrid" and ROLE in snapshot.parts
    return load_scorer(store, snapshot.parts[ROLE]) if weighed else None
