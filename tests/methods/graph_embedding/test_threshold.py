import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ducklink._core.arrays import offsets_of
from ducklink.evaluation.metrics import calibration_error
from ducklink.methods.graph_embedding.prior import Scored
from ducklink.methods.graph_embedding.threshold import LabelledScores, Threshold


@given(st.lists(st.tuples(st.integers(-5, 5), st.booleans(), st.booleans()), min_size=1, max_size=20))
def test_the_sweep_finds_the_best_f1_of_any_threshold(spans: list[tuple[int, bool, bool]]) -> None:
    scores, right, in_kb = map(np.array, zip(*spans, strict=True))
    in_kb |= right

    def f1(threshold: float) -> float:
        said = scores >= threshold
        return 2 * (said & right).sum() / max(said.sum() + in_kb.sum(), 1)

    value, best = LabelledScores(np.arange(len(spans) + 1), scores.astype(np.float32), right, in_kb).sweep()
    assert best == pytest.approx(max(map(f1, range(-5, 6))))
    assert f1(value) == pytest.approx(best)


@given(st.lists(st.lists(st.floats(-50, 50, width=32), max_size=4), min_size=1, max_size=6))
def test_nil_leads_exactly_where_no_score_reaches_the_threshold(lists: list[list[float]]) -> None:
    scores = np.array([score for own in lists for score in own], np.float32)
    scored = Scored(offsets_of([*map(len, lists)]), np.arange(len(scores)), scores)
    decision = Threshold(0.3, 7.0, -1.0).decide(scored)
    for span, own in enumerate(lists):
        chances = decision.probabilities[decision.offsets[span] : decision.offsets[span + 1]]
        assert (decision.nil[span] > chances.max(initial=0)) == (max(own, default=-1) < 0.3)
        assert chances.sum() + decision.nil[span] <= 1 + 1e-9


def test_scores_on_any_scale_become_calibrated() -> None:
    random = np.random.default_rng(0)
    logits = random.normal(0, 3, (4000, 3))
    outcomes = (np.pad(logits, ((0, 0), (0, 1))) + random.gumbel(size=(4000, 4))).argmax(axis=1)
    right = (outcomes[:, None] == np.arange(3)).ravel()
    results = LabelledScores(np.arange(0, 12001, 3), logits.ravel() / 40 + 5, right, outcomes < 3)
    chances, _, _ = Threshold.fit(results).probabilities(results.offsets, results.scores)
    assert calibration_error(chances, right) < 0.02
