"""Make the ranker's probabilities, NIL's included, true of documents that it has not learnt from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ducklink._core.mlp import MLP
from ducklink.methods.hybrid.fitting import RankerSettings, RankingExamples, fit_confidence, ranking_choices
from ducklink.ranking.ranker import Ranker
from ducklink.training.optimiser import ListwiseExamples, OptimiserSettings, forward, mean_loss

_SCALES = np.geomspace(0.5, 1.5, 23)
_SCALE_PRIOR = 20
_ON_DEV = OptimiserSettings(linear_prior=20, hidden_prior=200, steps=400, rate=0.003)


def calibrate(
    ranker: Ranker, dev: Sequence[RankingExamples], settings: RankerSettings, rng: np.random.Generator
) -> Ranker:
    if not dev:
        return ranker
    # Every mention counts alike here, as it does for the user.
    ranked = [
        replace(
            lesson, contest=ranker.rank(lesson.store, lesson.contest), weights=np.ones_like(lesson.weights)
        )
        for lesson in dev
    ]
    *earlier, last = ranker.rounds
    scale = _best_scale(last, ListwiseExamples.join([ranking_choices(last, lesson) for lesson in ranked]))
    for lesson in ranked:
        assert lesson.contest.scores is not None
        lesson.contest.scores = lesson.contest.scores * scale
    confidence = fit_confidence(ranker.confidence, ranked, replace(settings, confidence=_ON_DEV), rng)
    return Ranker(ranker.local, (*earlier, last.scaled(scale)), confidence)


def _best_scale(network: MLP, choices: ListwiseExamples) -> float:
    if not len(choices.weights):
        return 1.0
    _, scores = forward(network.weights, choices.inputs)
    pull = _SCALE_PRIOR / choices.weights.sum()
    return float(
        min(_SCALES, key=lambda scale: mean_loss(scores * scale, choices) + pull * np.log(scale) ** 2)
    )
