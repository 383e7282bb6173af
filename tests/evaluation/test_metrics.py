import numpy as np
import pytest
from scipy import stats
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve

from ducklink.evaluation import metrics


@pytest.fixture
def answers():
    generator = np.random.default_rng(0)
    confidences = generator.random(500).round(2)
    return confidences, generator.random(500) < confidences**2


def test_reliability_agrees_with_scikit_learn(answers):
    confidences, right = answers
    accuracy, confidence = calibration_curve(right, confidences, n_bins=10)
    bins = np.array(metrics.reliability(confidences, right))
    assert bins[:, :2] == pytest.approx(np.column_stack([confidence, accuracy]))
    expected = np.average(abs(accuracy - confidence), weights=bins[:, 2])
    assert metrics.calibration_error(confidences, right) == pytest.approx(expected)
    assert metrics.calibration_error([], []) is None


def test_the_curve_agrees_with_scikit_learn_and_keeps_ties_together(answers):
    confidences, right = answers
    precision, recall, thresholds = precision_recall_curve(right, confidences)
    ours = metrics.precision_recall_curve(confidences, right, right.sum())
    assert np.array(ours) == pytest.approx(np.array([thresholds, precision[:-1], recall[:-1]])[:, ::-1])


def test_the_interval_agrees_with_scipy():
    generator = np.random.default_rng(0)
    gold = generator.integers(1, 12, 150)
    matched = generator.binomial(gold, generator.beta(3, 1, 150))
    expected = stats.bootstrap(
        (matched, gold),
        lambda a, b, axis: a.sum(axis) / b.sum(axis),
        paired=True,
        method="percentile",
        random_state=generator,
    ).confidence_interval
    counts = np.column_stack([matched, gold, gold]).astype(float)
    assert metrics.bootstrap_interval(counts, metrics.recall_of) == pytest.approx(tuple(expected), abs=0.006)
