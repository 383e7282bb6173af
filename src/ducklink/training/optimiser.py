"""Fit an MLP with a listwise softmax loss, under a Gaussian prior around the weights that it starts with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, offsets_of, take_ranges
from ducklink._core.lists import Lists
from ducklink._core.mlp import MLP, Weights, forward


class ListwiseExamples(NamedTuple):
    """Example `e` is one softmax over all outputs of the rows `offsets[e]:offsets[e + 1]`.

    At least one of these is right. A mention's candidates are rows with one output each; a classification
    is one row with an output for each class.
    """

    inputs: Array
    """(rows, inputs)"""
    offsets: Array
    right: Array
    """(rows, outputs), boolean"""
    weights: Array
    """(examples,): how much each counts."""

    @classmethod
    def join(cls, parts: Sequence["ListwiseExamples"]) -> "ListwiseExamples":
        inputs, _, right, weights = zip(*parts, strict=True)
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        return cls(np.concatenate(inputs), offsets, np.concatenate(right), np.concatenate(weights))

    @classmethod
    def of_classes(cls, inputs: Array, classes: Array, count: int, weights: Array) -> "ListwiseExamples":
        """One example a row, whose right output among `count` is given by `classes`."""
        return cls(inputs, np.arange(len(inputs) + 1), np.eye(count, dtype=np.bool_)[classes], weights)

    def take(self, which: Array) -> "ListwiseExamples":
        offsets, rows = take_ranges(self.offsets[which], self.offsets[which + 1] - self.offsets[which])
        return ListwiseExamples(
            self.inputs.take(rows, axis=0), offsets, self.right[rows], self.weights[which]
        )


@dataclass(frozen=True)
class OptimiserSettings:
    linear_prior: float = 2.0
    """The precision of a Gaussian prior around the starting weights: more labels can move them further."""
    hidden_prior: float = 10.0
    steps: int = 1500
    batch: int = 256
    rate: float = 0.01


def fit_mlp(
    start: MLP, examples: ListwiseExamples, settings: OptimiserSettings, rng: np.random.Generator
) -> MLP:
    """Minimise `mean_loss` plus the prior by Adam, with a learning rate that falls to zero.

    Args:
        start: The initial weights, which are also the prior's mean. It is not changed.
        examples: Their input columns are in the order of `start.inputs`.
        settings: The prior's strength, the most steps, the batch size and the peak learning rate.
        rng: Draws the batches.
    """
    count = len(examples.weights)
    if not examples.weights.any():
        return start
    cumulative = examples.weights.cumsum(dtype=np.float64)
    total = float(cumulative[-1])
    priors = (settings.linear_prior, *[settings.hidden_prior] * 3, settings.linear_prior)
    weights = Weights(*(np.array(values) for values in start.weights))
    means, squares = ([np.zeros_like(values) for values in weights] for _ in range(2))
    steps = min(settings.steps, 300 + 30 * count // settings.batch)
    for step in range(1, steps + 1):
        batch = examples
        if count > settings.batch:
            # Drawn by weight, so that light examples take no time from heavy ones.
            drawn = cumulative.searchsorted(rng.random(settings.batch) * total)
            batch = examples.take(drawn)._replace(weights=np.ones(settings.batch))
        rate = (
            settings.rate * min(step / 20, 1 - step / (steps + 1)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        )
        for i, gradient in enumerate(gradients(weights, batch)):
            gradient += (weights[i] - start.weights[i]) * (priors[i] / total)
            means[i] += 0.1 * (gradient - means[i])
            squares[i] += 0.01 * (gradient**2 - squares[i])
            weights[i][...] -= rate * means[i] / (np.sqrt(squares[i]) + 1e-7)
    return MLP(start.inputs, weights)


def mean_loss(outputs: Array, examples: ListwiseExamples) -> float:
    """The mean negative log-likelihood of the right options, from outputs of shape (rows, outputs)."""
    lists = Lists(examples.offsets * outputs.shape[1])
    right = np.add.reduceat(lists.softmax(outputs.ravel()) * examples.right.ravel(), lists.offsets[:-1])
    return float(np.average(-np.log(right + 1e-30), weights=examples.weights))


def gradients(weights: Weights, examples: ListwiseExamples) -> Weights:
    """The gradient of `mean_loss` with respect to each weight."""
    units, outputs = forward(weights, examples.inputs)
    lists, scores = Lists(examples.offsets * outputs.shape[1]), outputs.ravel()
    error = lists.softmax(scores) - lists.softmax(np.where(examples.right.ravel(), scores, -1e9))
    error = (
        (error * (examples.weights / examples.weights.sum())[lists.owners])
        .astype(outputs.dtype)
        .reshape(outputs.shape)
    )
    through = np.dot(error, weights.output.T) * (units > 0)
    inputs = examples.inputs.T
    return Weights(inputs @ error, inputs @ through, through.sum(axis=0), units.T @ error, error.sum(axis=0))
