import numpy as np
import pytest
from scipy.special import expit

from ducklink.graph.skipgram import SkipGram, noise_table


def random_model(visits, *, dim, window, negatives):
    random = np.random.default_rng(0)
    model = SkipGram(np.array(visits), dim=dim, window=window, negatives=negatives, random=random)
    for matrix in (model.inputs, model.outputs):
        matrix[:, :dim] = random.normal(scale=dim**-0.25, size=(len(visits), dim))
    return model


@pytest.mark.parametrize("dim", [1, 8, 21, 400])
@pytest.mark.parametrize("negatives", [1, 5, 7])
def test_training_follows_the_gradient_of_negative_sampling(dim, negatives):
    # Only node 3 can be drawn as a negative and the window is 1, so nothing is left to chance.
    model = random_model([0, 0, 0, 1], dim=dim, window=1, negatives=negatives)
    inputs, outputs = model.inputs.copy(), model.outputs.copy()
    walk, rate = [0, 1, 0, 2, 3, 1], 1e-4
    input_gradient, output_gradient = np.zeros_like(inputs), np.zeros_like(outputs)
    for context, centre in [*zip(walk, walk[1:]), *zip(walk[1:], walk)]:  # noqa: B905, RUF007
        for target, label in [(centre, 1)] + [(3, 0)] * negatives * (centre != 3):
            error = label - expit(inputs[context] @ outputs[target])
            input_gradient[context] += error * outputs[target]
            output_gradient[target] += error * inputs[context]

    model.train(np.array([walk], np.int32), rate, key=0)

    np.testing.assert_allclose((model.inputs - inputs) / rate, input_gradient, rtol=0.02, atol=0.03)
    np.testing.assert_allclose((model.outputs - outputs) / rate, output_gradient, rtol=0.02, atol=0.03)


def test_a_context_counts_less_with_distance_and_not_at_all_beyond_the_window():
    model = random_model([0] * 7 + [1], dim=8, window=4, negatives=1)
    model.inputs[:], model.outputs[:] = np.eye(8), 0
    rate, repeats = 1e-6, 4000

    model.train(np.tile(np.arange(7, dtype=np.int32), (repeats, 1)), rate, key=0)

    # Each pairing adds half the rate times the context's one-hot vector to the centre's output.
    pairings = model.outputs[1, :7] / (rate / 2 * repeats)
    assert pairings == pytest.approx([1, 0, 1, 0.75, 0.5, 0.25, 0], abs=0.03)


def test_negatives_are_drawn_by_visits_to_the_power_of_three_quarters():
    table = noise_table(np.array([16, 0, 1, 81]))
    assert np.bincount(table) / len(table) == pytest.approx(np.array([8, 0, 1, 27]) / 36, abs=1e-4)
