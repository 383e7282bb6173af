"""Linking with the default method."""

from collections.abc import Sequence
from dataclasses import dataclass

from ducklink._core.lists import Lists
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.generation import generate
from ducklink.candidates.queries import Query
from ducklink.encoders.scorer import ROLE, Scorer, load_scorer
from ducklink.features.context_entities import context_mentions
from ducklink.features.local import local_evidence
from ducklink.kb.labels import Labels, load_labels
from ducklink.kb.store import Store
from ducklink.ranking.decision import Decision
from ducklink.ranking.ranker import CandidateBatch, Ranker
from ducklink.text.spelling import name_keys


@dataclass(frozen=True)
class Hybrid:
    ranker: Ranker
    labels: Labels | None = None
    scorer: Scorer | None = None

    def contest(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query], types: tuple[str, ...] = ()
    ) -> CandidateBatch:
        candidates = generate(tokenised.store, self.labels, queries, types)
        evidence = local_evidence(tokenised, spans, candidates, self.labels)
        if self.scorer is not None:
            evidence |= self.scorer.evidence(tokenised, spans, candidates.offsets, candidates.rows)
        names = name_keys(candidates.words.spellings())[candidates.query_of]
        return CandidateBatch(
            spans,
            context_mentions(tokenised, spans, names),
            Lists(candidates.offsets),
            candidates.rows,
            evidence,
        )

    def decide(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query], types: tuple[str, ...]
    ) -> Decision:
        contest = self.contest(tokenised, spans, queries, types)
        return self.ranker.decide(self.ranker.rank(tokenised.store, contest))


def load(store: Store) -> Hybrid:
    return Hybrid(Ranker.load(store.snapshot.parts["ranker"]), load_labels(store.snapshot), scorer_of(store))


def scorer_of(store: Store) -> Scorer | None:
    """The linker's bi-encoder, if it is the one that its ranker has learnt to weigh."""
    snapshot = store.snapshot
    weighed = snapshot.settings["method"] == "hybrid" and ROLE in snapshot.parts
    return load_scorer(store, snapshot.parts[ROLE]) if weighed else None
