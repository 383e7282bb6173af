"""Fit the ranker pass by pass, each on what the passes before it leave, and calibrate it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ducklink._core import progress
from ducklink._core.arrays import Array, Ragged
from ducklink._core.mlp import MLP
from ducklink.features.registry import in_families
from ducklink.methods.hybrid.method import Hybrid
from ducklink.ranking.candidate_batch import CandidateBatch
from ducklink.ranking.confidence import LISTED
from ducklink.ranking.ranker import PASSES, Ranker, Unranked, run_passes
from ducklink.training.confidence import LabelledBatch, fit_confidence, fit_scale
from ducklink.training.examples import Examples
from ducklink.training.optimiser import ListwiseExamples, OptimiserSettings, fit_mlp

PARTIAL_NIL_WEIGHT = 0.15
"""Partly marked text shows what right links look like, but never a NIL."""
_SCALES, _SCALE_PRIOR = np.geomspace(0.5, 1.5, 23), 20
_ON_DEV = OptimiserSettings(linear_prior=20, hidden_prior=200, steps=400, rate=0.003)


@dataclass
class RankingExamples:
    unranked: Unranked
    gold: Ragged
    """Each mention's acceptable rows; none for NIL."""
    weights: Array
    """How much each mention counts."""
    nil_weight: float = 1.0
    """A further factor for fitting the confidence. It is small or 0 where NIL cannot occur."""


@dataclass(frozen=True)
class RankerSettings:
    ranking: OptimiserSettings = field(default_factory=OptimiserSettings)
    confidence: OptimiserSettings = field(default_factory=OptimiserSettings)
    without: tuple[str, ...] = ()
    """Families of features to leave out."""
    width: int = 0
    """The ranking models are given at least this many hidden units."""


def ranking_examples(
    method: Hybrid, examples: Iterable[Examples], *, weight: float = 1.0, nil_weight: float = 1.0
) -> list[RankingExamples]:
    """Generate the candidates and local features of labelled mentions, to be kept while fitting."""
    parts = []
    for part in examples:
        unranked = method.candidates(part.tokenised, part.spans, part.queries)
        halved = {name: values.astype(np.float16) for name, values in unranked.batch.features.items()}
        # The repeats of a name in one section are not independent examples.
        _, groups, sizes = np.unique(
            unranked.mentions.names[: len(part.spans)] + part.spans.sections.astype(np.uint64),
            return_inverse=True,
            return_counts=True,
        )
        unranked = unranked._replace(batch=unranked.batch.with_features(halved))
        parts.append(RankingExamples(unranked, part.gold, weight / np.sqrt(sizes[groups]), nil_weight))
    return parts


def fit_ranker(
    start: Ranker, parts: Sequence[RankingExamples], settings: RankerSettings, rng: np.random.Generator
) -> Ranker:
    """Fit every model of `start`, which takes in the features that it does not yet read at a weight of 0."""
    passes: list[MLP] = []

    def fit_pass(number: int, batches: Sequence[CandidateBatch]) -> MLP:
        model = _reading(start.passes[number], batches[0], settings).widened(settings.width, rng)
        examples = [
            _listwise(model, LabelledBatch(batch, part.gold, part.weights))
            for batch, part in zip(batches, parts, strict=True)
        ]
        passes.append(fit_mlp(model, ListwiseExamples.join(examples), settings.ranking, rng))
        advance(1)
        return passes[-1]

    with progress.task("Fitting the ranker", len(PASSES) + 1) as advance:
        ranked = run_passes([part.unranked for part in parts], fit_pass)
        labelled = [
            LabelledBatch(batch, part.gold, part.weights * part.nil_weight)
            for batch, part in zip(ranked, parts, strict=True)
            if part.nil_weight
        ]
        confidence = _reading(start.confidence, ranked[0], settings)
        return Ranker(tuple(passes), fit_confidence(confidence, labelled, settings.confidence, rng))


def calibrate(ranker: Ranker, dev: Sequence[RankingExamples], rng: np.random.Generator) -> Ranker:
    """Make the ranker's probabilities, NIL's included, true of documents that it has not learnt from."""
    # Every mention counts alike here, as it does for the user.
    ranked = [
        LabelledBatch(ranker.rank(part.unranked), part.gold, np.full(len(part.weights), part.nil_weight))
        for part in dev
    ]
    scale = fit_scale(ranked, _SCALES, _SCALE_PRIOR)
    scaled = [part.scaled(scale) for part in ranked if part.weights.any()]
    *earlier, last = ranker.passes
    return Ranker((*earlier, last.scaled(scale)), fit_confidence(ranker.confidence, scaled, _ON_DEV, rng))


def _reading(model: MLP, batch: CandidateBatch, settings: RankerSettings) -> MLP:
    model = model.with_inputs(dict.fromkeys(sorted(batch.features), 0.0))
    return model.without_inputs(in_families(model.inputs, settings.without))


def _listwise(model: MLP, part: LabelledBatch) -> ListwiseExamples:
    offsets = part.batch.lists.offsets
    every = ListwiseExamples(
        model.matrix(part.batch.features).T, offsets, part.right()[:, None], part.weights
    )
    return every.take(np.flatnonzero((part.outcomes() == LISTED) & (np.diff(offsets) > 1)))
