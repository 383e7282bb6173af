"""Turn dot products into probabilities: one temperature, and a small network for NIL."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ducklink._core import progress
from ducklink._core.arrays import Array, owners_of, reduce_lists
from ducklink._core.lists import Lists
from ducklink._core.mlp import MLP
from ducklink._core.threads import map_in_order
from ducklink.methods.duck.method import Calibration, CandidateBatch, Contestants
from ducklink.ranking.ranker import LISTED, NIL, UNLISTED
from ducklink.records import Document
from ducklink.training.examples import Examples, read_examples
from ducklink.training.optimiser import ListwiseExamples, OptimiserSettings, fit_mlp

_FIRST_GUESS: tuple[dict[str, float], ...] = (
    {"name_meaning": 5.0, "product": 1.0, "share": 1.0, "bias": -2.0},
    {"bias": -1.5},
    {},
)
_SCALES = np.geomspace(0.02, 4, 60)
_SCALE_PRIOR = 2.0
"""Holds the scale near 1 where there are few mentions."""
_LEAST_NIL_SHARE, _IMAGINED_NIL_WEIGHT = 0.05, 0.1


class _Case(NamedTuple):
    contest: CandidateBatch
    right: Array
    outcomes: Array
    weight: float = 1.0


def calibrate(
    contestants: Contestants, documents: Sequence[Document], seed: int, threads: int
) -> Calibration:
    every = read_examples(contestants.scorer.store, documents)
    with progress.task("Calibrating"):
        cases = list(map_in_order(partial(_case, contestants), every, threads))
    start = Calibration(1.0, 0.0, MLP.linear(_FIRST_GUESS, width=8, seed=seed))
    cases = [case for case in cases if len(case.right)]
    if not cases:
        return start
    leading = np.concatenate([Lists(case.contest.offsets).highest(case.contest.products) for case in cases])
    start = replace(start, scale=_best_scale(cases), usual=float(leading.mean()))
    if np.mean(np.concatenate([case.outcomes for case in cases]) == NIL) < _LEAST_NIL_SHARE:
        cases += [_without_its_entities(case) for case in cases]
    network = start.confidence.with_inputs(dict.fromkeys(start.leaders(cases[0].contest)[2], 0.0))
    choices = ListwiseExamples.join([_choices(start, network, case) for case in cases])
    return replace(
        start, confidence=fit_mlp(network, choices, OptimiserSettings(), np.random.default_rng(seed))
    )


def _case(contestants: Contestants, examples: Examples) -> _Case:
    contest = contestants(examples.tokenised, examples.spans, examples.queries)
    right = examples.is_gold(contest.offsets, contest.rows)
    missing = np.where(np.diff(examples.gold.offsets), UNLISTED, NIL)
    return _Case(
        contest, right, np.where(reduce_lists(np.logical_or, right, contest.offsets), LISTED, missing)
    )


def _without_its_entities(case: _Case) -> _Case:
    """Where the labels show hardly any NIL, each mention is also seen as if the KB lacked its entity."""
    contest = case.contest.only(~case.right)
    return _Case(contest, case.right[~case.right], np.full(len(case.outcomes), NIL), _IMAGINED_NIL_WEIGHT)


def _best_scale(cases: Sequence[_Case]) -> float:
    """By the likelihood that the leader is right or wrong, which is what a link's score claims."""
    losses = _SCALE_PRIOR * np.log(_SCALES) ** 2
    for contest, right, outcomes, _ in cases:
        lists = Lists(contest.offsets)
        leads = (lists.behind(contest.products) == 0) & (outcomes == LISTED)[owners_of(contest.offsets)]
        for number, scale in enumerate(_SCALES):
            shares = lists.softmax(scale * contest.products)[leads]
            losses[number] -= np.log(np.where(right[leads], shares, 1 - shares) + 1e-3).sum()
    return float(_SCALES[losses.argmin()])


def _choices(calibration: Calibration, network: MLP, case: _Case) -> ListwiseExamples:
    _, contested, evidence = calibration.leaders(case.contest)
    inputs = np.ascontiguousarray(network.matrix(evidence).T)
    return ListwiseExamples.of_classes(
        inputs, case.outcomes[contested], 3, np.full(len(contested), case.weight)
    )
