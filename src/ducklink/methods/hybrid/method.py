"""Linking with the default method."""

from collections.abc import Sequence
from dataclasses import dataclass

from ducklink.candidates.generation import generate
from ducklink.candidates.queries import Query
from ducklink.kb.labels import Labels, load_labels
from ducklink.kb.store import Store
from ducklink.methods.duck.scorer import ROLE, Scorer, load_scorer
from ducklink.ranking.decision import Decision
from ducklink.ranking.evidence import local_evidence
from ducklink.ranking.pairs import Lists
from ducklink.ranking.ranker import Contest, Ranker
from ducklink.ranking.voters import find_voters
from ducklink.reading import Reading, Spans
from ducklink.text.spelling import name_keys


@dataclass(frozen=True)
class Hybrid:
    ranker: Ranker
    labels: Labels | None = None
    scorer: Scorer | None = None

    def contest(
        self, reading: Reading, spans: Spans, queries: Sequence[Query], types: tuple[str, ...] = ()
    ) -> Contest:
        candidates = generate(reading.store, self.labels, queries, types)
        evidence = local_evidence(reading, spans, candidates, self.labels)
        if self.scorer is not None:
            evidence |= self.scorer.evidence(reading, spans, candidates.offsets, candidates.rows)
        names = name_keys(candidates.words.spellings())[candidates.query_of]
        return Contest(
            spans, find_voters(reading, spans, names), Lists(candidates.offsets), candidates.rows, evidence
        )

    def decide(
        self, reading: Reading, spans: Spans, queries: Sequence[Query], types: tuple[str, ...]
    ) -> Decision:
        contest = self.contest(reading, spans, queries, types)
        return self.ranker.decide(self.ranker.rank(reading.store, contest))


def load(store: Store) -> Hybrid:
    return Hybrid(Ranker.load(store.snapshot.parts["ranker"]), load_labels(store.snapshot), scorer_of(store))


def scorer_of(store: Store) -> Scorer | None:
    """The linker's bi-encoder, if it is the one that its ranker has learnt to weigh."""
    snapshot = store.snapshot
    weighed = snapshot.settings["method"] == "hybrid" and ROLE in snapshot.parts
    return load_scorer(store, snapshot.parts[ROLE]) if weighed else None
