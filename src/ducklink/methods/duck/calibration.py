"""Turn dot products into probabilities: one temperature, and a small network for NIL."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ducklink._core import progress
from ducklink._core.mlp import MLP
from ducklink._core.threads import map_in_order
from ducklink.methods.duck.method import Calibration, Retriever
from ducklink.ranking.confidence import NIL
from ducklink.records import Document
from ducklink.training.confidence import LabelledBatch, fit_confidence, fit_scale
from ducklink.training.examples import Examples, read_examples
from ducklink.training.optimiser import OptimiserSettings

_STARTING_WEIGHTS: tuple[dict[str, float], ...] = (
    {"name_cosine": 5.0, "product": 1.0, "probability": 1.0, "entropy": 0.0, "bias": -2.0},
    {"bias": -1.5},
    {},
)
_SCALES, _SCALE_PRIOR = np.geomspace(0.02, 4, 60), 2.0
_LEAST_NIL_SHARE, _SIMULATED_NIL_WEIGHT = 0.05, 0.1


def calibrate(retriever: Retriever, documents: Sequence[Document], seed: int, threads: int) -> Calibration:
    """Fit the calibration on labelled documents that the bi-encoder has not learnt from."""

    def labelled(examples: Examples) -> LabelledBatch:
        batch = retriever(examples.tokenised, examples.spans, examples.queries)
        return LabelledBatch(batch, examples.gold, np.ones(len(batch)))

    with progress.task("Calibrating"):
        parts = list(map_in_order(labelled, read_examples(retriever.scorer.store, documents), threads))
    start = Calibration(1.0, 0.0, MLP.linear(_STARTING_WEIGHTS, width=8, seed=seed))
    parts = [part for part in parts if len(part.batch.rows)]
    if not parts:
        return start
    best = np.concatenate([part.batch.lists.highest(part.batch.scores) for part in parts])
    start = replace(start, scale=fit_scale(parts, _SCALES, _SCALE_PRIOR), usual=float(best.mean()))
    if np.mean(np.concatenate([part.outcomes() for part in parts]) == NIL) < _LEAST_NIL_SHARE:
        parts += [part.as_nil(_SIMULATED_NIL_WEIGHT) for part in parts]
    parts = [replace(part, batch=start.scaled(part.batch)) for part in parts]
    model = start.confidence.with_inputs(dict.fromkeys(parts[0].batch.features, 0.0))
    rng = np.random.default_rng(seed)
    return replace(start, confidence=fit_confidence(model, parts, OptimiserSettings(), rng))
