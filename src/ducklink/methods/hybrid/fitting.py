"""Fit the ranker pass by pass, each on what the passes before it leave."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ducklink._core import progress
from ducklink._core.arrays import Array, Ragged, reduce_lists
from ducklink._core.mlp import MLP
from ducklink.features.registry import kind_of
from ducklink.kb.store import Store
from ducklink.methods.hybrid.method import Hybrid
from ducklink.ranking import ranker as r
from ducklink.ranking.ranker import CandidateBatch, Ranker
from ducklink.training.examples import Examples, is_gold
from ducklink.training.optimiser import ListwiseExamples, OptimiserSettings, fit_mlp

PARTIAL_NIL_WEIGHT = 0.15
"""Partly marked text shows what right links look like, but never a NIL."""


@dataclass
class RankingExamples:
    """A contest with its answers."""

    store: Store
    contest: CandidateBatch
    gold: Ragged
    weights: Array
    """How much each span counts."""
    nil_weight: float = 1.0
    """How much it counts toward the confidence. Little or nothing where NIL cannot occur."""

    def right(self) -> Array:
        return is_gold(self.gold, self.contest.lists.offsets, self.contest.rows)

    def listed(self) -> Array:
        return reduce_lists(np.logical_or, self.right(), self.contest.lists.offsets)


@dataclass(frozen=True)
class RankerSettings:
    ranking: OptimiserSettings = field(default_factory=OptimiserSettings)
    confidence: OptimiserSettings = field(default_factory=OptimiserSettings)
    without: tuple[str, ...] = ()
    """Kinds of evidence to leave out."""
    width: int = 0
    """The ranking networks are given at least this many hidden units."""


def make_lessons(
    method: Hybrid, examples: Iterable[Examples], *, weight: float = 1.0, nil_weight: float = 1.0
) -> list[RankingExamples]:
    lessons = []
    for part in examples:
        contest = method.contest(part.tokenised, part.spans, part.queries)
        contest.evidence = {name: values.astype(np.float16) for name, values in contest.evidence.items()}
        # The repeats of a name in one section are not independent examples.
        _, groups, sizes = np.unique(
            contest.voters.names[: len(part.spans)] + part.spans.sections.astype(np.uint64),
            return_inverse=True,
            return_counts=True,
        )
        lessons.append(
            RankingExamples(
                part.tokenised.store, contest, part.gold, weight / np.sqrt(sizes[groups]), nil_weight
            )
        )
    return lessons


def fit_ranker(
    start: Ranker, lessons: Sequence[RankingExamples], settings: RankerSettings, rng: np.random.Generator
) -> Ranker:
    with progress.task("Fitting the ranker", r.ROUNDS + 2) as advance:
        local = _fit_ranking(start.local, lessons, settings, rng)
        lessons = [
            replace(lesson, contest=lesson.contest.shortlisted(local(lesson.contest.evidence)[:, 0]))
            for lesson in lessons
        ]
        advance(1)
        rounds = []
        for network in start.rounds:
            for lesson in lessons:
                lesson.contest.vote(lesson.contest.agreement(lesson.store))
            rounds.append(_fit_ranking(network, lessons, settings, rng))
            for lesson in lessons:
                lesson.contest.scores = rounds[-1](lesson.contest.evidence)[:, 0]
            advance(1)
        confidence = fit_confidence(start.confidence, lessons, settings, rng)
    return Ranker(local, tuple(rounds), confidence)


def _with_evidence(network: MLP, names: Iterable[str], settings: RankerSettings) -> MLP:
    network = network.with_inputs(dict.fromkeys(sorted(set(names)), 0.0))
    return network.without_inputs([name for name in network.inputs if kind_of(name) in settings.without])


def ranking_choices(network: MLP, lesson: RankingExamples) -> ListwiseExamples:
    contest = lesson.contest
    choices = ListwiseExamples(
        network.matrix(contest.evidence).T, contest.lists.offsets, lesson.right()[:, None], lesson.weights
    )
    return choices.take(np.flatnonzero(lesson.listed() & (np.diff(contest.lists.offsets) > 1)))


def _fit_ranking(
    start: MLP, lessons: Sequence[RankingExamples], settings: RankerSettings, rng: np.random.Generator
) -> MLP:
    start = _with_evidence(start, (name for lesson in lessons for name in lesson.contest.evidence), settings)
    start = start.widened(settings.width, rng)
    return fit_mlp(
        start,
        ListwiseExamples.join([ranking_choices(start, lesson) for lesson in lessons]),
        settings.ranking,
        rng,
    )


def confidence_choices(network: MLP, lesson: RankingExamples) -> ListwiseExamples:
    contested, evidence = lesson.contest.leaders()
    outcomes = np.where(lesson.listed(), r.LISTED, np.where(np.diff(lesson.gold.offsets), r.UNLISTED, r.NIL))
    inputs = np.ascontiguousarray(network.matrix(evidence).T)
    return ListwiseExamples.of_classes(
        inputs, outcomes[contested], 3, lesson.nil_weight * lesson.weights[contested]
    )


def fit_confidence(
    start: MLP, ranked: Sequence[RankingExamples], settings: RankerSettings, rng: np.random.Generator
) -> MLP:
    ranked = [lesson for lesson in ranked if lesson.nil_weight]
    if not ranked:
        return start
    start = _with_evidence(start, (name for lesson in ranked for name in lesson.contest.evidence), settings)
    return fit_mlp(
        start,
        ListwiseExamples.join([confidence_choices(start, lesson) for lesson in ranked]),
        settings.confidence,
        rng,
    )
