import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from ducklink._core.mlp import MLP, Weights, forward
from ducklink.training.optimiser import (
    ListwiseExamples,
    OptimiserSettings,
    fit_mlp,
    gradients,
    mean_loss,
)


def random_weights(rng, outputs):
    shapes = ((4, outputs), (4, 8), (8,), (8, outputs), (outputs,))
    return Weights(*(rng.normal(size=shape).astype(np.float32) for shape in shapes))


@pytest.mark.parametrize("outputs", [1, 3])
def test_outputs_loss_and_gradients_match_torch(outputs):
    rng = np.random.default_rng(0)
    weights, inputs = random_weights(rng, outputs), rng.normal(size=(7, 4)).astype(np.float32)
    right = np.zeros((7, outputs), bool)
    right[[0, 3, 4, 6], 0] = True
    examples = ListwiseExamples(inputs, np.array([0, 2, 5, 7]), right, np.array([1.0, 2.0, 0.5]))

    linear, hidden, hidden_bias, output, bias = tensors = [
        torch.tensor(w, requires_grad=True) for w in weights
    ]
    x = torch.tensor(inputs)
    scores = x @ linear + torch.relu(x @ hidden + hidden_bias) @ output + bias
    rows = (slice(0, 2), slice(2, 5), slice(5, 7))
    losses = [scores[r].flatten().logsumexp(0) - scores[r][right[r]].logsumexp(0) for r in rows]
    loss = (losses[0] + 2 * losses[1] + 0.5 * losses[2]) / 3.5
    loss.backward()

    ours = MLP(tuple("abcd"), weights)(dict(zip("abcd", inputs.T, strict=True)))
    assert ours == pytest.approx(scores.detach().numpy(), abs=1e-4)
    assert mean_loss(ours, examples) == pytest.approx(loss.item(), abs=1e-4)
    for gradient, tensor in zip(gradients(weights, examples), tensors, strict=True):
        assert gradient == pytest.approx(tensor.grad.numpy(), abs=1e-4)


def test_a_linear_fit_matches_scikit_learn_and_a_strong_prior_holds_it_back():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(200, 2)).astype(np.float32)
    classes = (inputs @ [1.5, -1] + rng.logistic(size=200) > 0).astype(int)
    start = MLP.linear([{"a": 0, "b": 0}, {}], width=0)
    examples = ListwiseExamples.of_classes(inputs, classes, 2, np.ones(200))

    def slopes(prior):
        linear = fit_mlp(
            start, examples, OptimiserSettings(linear_prior=prior, rate=0.05), rng
        ).weights.linear
        return linear[:, 1] - linear[:, 0]

    # Two outputs that each feel the prior are one output with half of it.
    assert slopes(2) == pytest.approx(LogisticRegression(C=1).fit(inputs, classes).coef_[0], abs=0.03)
    assert np.abs(slopes(1e5)).max() < 0.01


def test_new_inputs_leave_a_network_as_it_was():
    network = MLP(tuple("abcd"), random_weights(np.random.default_rng(0), 1))
    evidence = {name: np.arange(3.0) for name in "abcde"}
    assert network.with_inputs({"a": 5, "e": 0})(evidence) == pytest.approx(network(evidence), abs=1e-4)
    assert network.with_inputs({"e": 2})(evidence)[:, 0] == pytest.approx(
        network(evidence)[:, 0] + [0, 2, 4], abs=1e-4
    )


def test_an_example_scores_the_same_to_the_last_bit_in_any_batch():
    rng = np.random.default_rng(0)
    network, inputs = MLP(tuple("abcd"), random_weights(rng, 3)), rng.normal(size=(150, 4))

    def outputs(examples):
        return network(dict(zip("abcd", examples.T, strict=True)))

    assert outputs(inputs) == pytest.approx(forward(network.weights, inputs)[1], abs=1e-4)
    assert outputs(inputs).tolist() == [outputs(example[None])[0].tolist() for example in inputs]
    assert outputs(inputs[:0]).shape == (0, 3)
