"""Fit a network by gradient descent on lists of options, staying near the weights that it started with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, offsets_of, take_ranges
from ducklink._core.lists import Lists
from ducklink._core.mlp import MLP, Weights, forward


class ListwiseExamples(NamedTuple):
    """Choice `c` is among all outputs of the rows `offsets[c]:offsets[c + 1]`. At least one is right."""

    inputs: Array
    offsets: Array
    right: Array
    """One row an input row, one column an output."""
    weights: Array
    """How much each choice counts."""

    @classmethod
    def join(cls, parts: Sequence["ListwiseExamples"]) -> "ListwiseExamples":
        inputs, _, right, weights = zip(*parts, strict=True)
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        return cls(np.concatenate(inputs), offsets, np.concatenate(right), np.concatenate(weights))

    @classmethod
    def of_classes(cls, inputs: Array, classes: Array, count: int, weights: Array) -> "ListwiseExamples":
        """One choice a row, among `count` outputs."""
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
    start: MLP, choices: ListwiseExamples, settings: OptimiserSettings, rng: np.random.Generator
) -> MLP:
    """Adam on the negative log-likelihood of the right options, with a rate that falls to zero."""
    count = len(choices.weights)
    if not count:
        return start
    total = float(choices.weights.sum())
    priors = (settings.linear_prior, *[settings.hidden_prior] * 3, settings.linear_prior)
    weights = Weights(*(np.array(values) for values in start.weights))
    means, squares = ([np.zeros_like(values) for values in weights] for _ in range(2))
    steps = min(settings.steps, 300 + 30 * count // settings.batch)
    for step in range(1, steps + 1):
        batch = choices if count <= settings.batch else choices.take(rng.integers(count, size=settings.batch))
        rate = (
            settings.rate * min(step / 20, 1 - step / (steps + 1)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        )
        for i, gradient in enumerate(gradients(weights, batch)):
            gradient += (weights[i] - start.weights[i]) * (priors[i] / total)
            means[i] += 0.1 * (gradient - means[i])
            squares[i] += 0.01 * (gradient**2 - squares[i])
            weights[i][...] -= rate * means[i] / (np.sqrt(squares[i]) + 1e-7)
    return MLP(start.inputs, weights)


def mean_loss(outputs: Array, choices: ListwiseExamples) -> float:
    lists = Lists(choices.offsets * outputs.shape[1])
    right = np.add.reduceat(lists.softmax(outputs.ravel()) * choices.right.ravel(), lists.offsets[:-1])
    return float(np.average(-np.log(right + 1e-30), weights=choices.weights))


def gradients(weights: Weights, choices: ListwiseExamples) -> Weights:
    """Of `mean_loss`."""
    units, outputs = forward(weights, choices.inputs)
    lists, scores = Lists(choices.offsets * outputs.shape[1]), outputs.ravel()
    error = lists.softmax(scores) - lists.softmax(np.where(choices.right.ravel(), scores, -1e9))
    error = (
        (error * (choices.weights / choices.weights.sum())[lists.owners])
        .astype(outputs.dtype)
        .reshape(outputs.shape)
    )
    through = np.dot(error, weights.output.T) * (units > 0)
    inputs = choices.inputs.T
    return Weights(inputs @ error, inputs @ through, through.sum(axis=0), units.T @ error, error.sum(axis=0))
