"""The multi-layer perceptron (MLP) behind every decision: one hidden layer, plus a linear skip connection."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, read_only
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.simd import WIDTH, broadcast, load, store
from ducklink._core.stored import stored_as

_INITIAL_STD = 0.15
"""The standard deviation of a new hidden unit's weights."""
_TILE = 8 * WIDTH
"""How many examples `_forward` takes at a time: eight SIMD vectors."""


@stored_as(linear="linear", hidden="hidden", hidden_bias="hidden_bias", output="output", bias="bias")
class Weights(NamedTuple):
    """`x @ linear + relu(x @ hidden + hidden_bias) @ output + bias`"""

    linear: Array
    hidden: Array
    hidden_bias: Array
    output: Array
    bias: Array


@dataclass(frozen=True)
class MLP:
    """Its inputs are features, which it picks by name."""

    inputs: tuple[str, ...]
    weights: Weights

    @classmethod
    def linear(cls, outputs: Sequence[Mapping[str, float]], *, width: int, seed: int = 0) -> "MLP":
        """A network that starts out as one weighted sum for each output. The key "bias" is its constant."""
        inputs = tuple(dict.fromkeys(name for sums in outputs for name in sums if name != "bias"))
        weights = (
            [[sums.get(name, 0) for sums in outputs] for name in inputs],
            np.random.default_rng(seed).normal(0, _INITIAL_STD, (len(inputs), width)),
            np.zeros(width),
            np.zeros((width, len(outputs))),
            [sums.get("bias", 0) for sums in outputs],
        )
        return cls(inputs, Weights(*(np.array(values, np.float32) for values in weights)))

    def with_inputs(self, linear_weights: Mapping[str, float]) -> "MLP":
        """With those of these inputs that it lacks, each entering the first output at the given weight."""
        added = [name for name in linear_weights if name not in self.inputs]
        linear, hidden = (np.pad(values, ((0, len(added)), (0, 0))) for values in self.weights[:2])
        linear[len(self.inputs) :, 0] = [linear_weights[name] for name in added]
        return MLP((*self.inputs, *added), self.weights._replace(linear=linear, hidden=hidden))

    def widened(self, width: int, rng: np.random.Generator) -> "MLP":
        """The same function, with room to learn more: at least `width` hidden units."""
        old = self.weights
        added = max(width - len(old.hidden_bias), 0)
        fresh = rng.normal(0, _INITIAL_STD, (len(self.inputs), added)).astype(np.float32)
        weights = old._replace(
            hidden=np.hstack([old.hidden, fresh]),
            hidden_bias=np.pad(old.hidden_bias, (0, added)),
            output=np.pad(old.output, ((0, added), (0, 0))),
        )
        return MLP(self.inputs, weights)

    def scaled(self, factor: float) -> "MLP":
        outer = {
            name: getattr(self.weights, name) * np.float32(factor) for name in ("linear", "output", "bias")
        }
        return MLP(self.inputs, self.weights._replace(**outer))

    def plus(self, other: "MLP") -> "MLP":
        """One network whose outputs are the sum of both, with the inputs and hidden units of both."""
        mine = self.with_inputs(dict.fromkeys(other.inputs, 0.0))
        theirs = other.with_inputs(dict.fromkeys(self.inputs, 0.0))
        rows, one, two = [*map(theirs.inputs.index, mine.inputs)], mine.weights, theirs.weights
        summed = Weights(
            one.linear + two.linear[rows],
            np.hstack([one.hidden, two.hidden[rows]]),
            np.hstack([one.hidden_bias, two.hidden_bias]),
            np.vstack([one.output, two.output]),
            one.bias + two.bias,
        )
        return MLP(mine.inputs, summed)

    def without_inputs(self, names: Sequence[str]) -> "MLP":
        kept = [row for row, name in enumerate(self.inputs) if name not in names]
        weights = self.weights._replace(linear=self.weights.linear[kept], hidden=self.weights.hidden[kept])
        return MLP(tuple(self.inputs[row] for row in kept), weights)

    def matrix(self, features: Mapping[str, Array]) -> Array:
        """One row an input, one column an example."""
        rows = [features[name] for name in self.inputs]
        count = len(next(iter(features.values())))
        return np.array(rows, np.float32).reshape(len(rows), count)

    @cached_property
    def _frozen(self) -> Weights:
        return read_only(self.weights)

    def __call__(self, features: Mapping[str, Array]) -> Array:
        """One row an example, one column an output."""
        return _forward(self.matrix(features), self._frozen)


def forward(weights: Weights, inputs: Array) -> tuple[Array, Array]:
    """The forward pass for fitting, which also needs the hidden activations.

    Args:
        weights: The model.
        inputs: Of shape (examples, inputs).

    Returns:
        The activations (examples, hidden units) and the outputs (examples, outputs).
    """
    units, outputs = hidden_layer(inputs, weights.hidden, weights.hidden_bias, weights.output)
    return units, inputs @ weights.linear + outputs + weights.bias


def hidden_layer(
    inputs: Array,
    hidden: Array,
    hidden_bias: Array,
    output: Array,
    matmul: Callable[[Array, Array], Array] = np.matmul,
) -> tuple[Array, Array]:
    """`units = relu(inputs @ hidden + hidden_bias)`, and `units @ output`."""
    units = np.maximum(matmul(inputs, hidden) + hidden_bias, 0)
    return units, matmul(units, output)


def matmul_by_row(inputs: Array, weights: Array) -> Array:
    """`inputs @ weights` for float32, fastest if `weights` is in Fortran order.

    Unlike BLAS, it rounds a row the same way in any batch, so a link does not depend on other documents.
    """
    return _row_products(inputs, weights.T)


@kernel
def _row_products(inputs: Array, weights: Array) -> Array:
    """`inputs @ weights.T`, four rows at a time."""
    count = len(inputs)
    outputs = np.empty((count + 3, len(weights)), np.float32)
    for row in range(0, count, 4):
        a, b = inputs[row], inputs[min(row + 1, count - 1)]
        c, d = inputs[min(row + 2, count - 1)], inputs[min(row + 3, count - 1)]
        for column in range(len(weights)):
            of_a = of_b = of_c = of_d = np.float32(0)
            for i in range(weights.shape[1]):
                weight = weights[column, i]
                of_a += a[i] * weight
                of_b += b[i] * weight
                of_c += c[i] * weight
                of_d += d[i] * weight
            outputs[row, column], outputs[row + 1, column] = of_a, of_b
            outputs[row + 2, column], outputs[row + 3, column] = of_c, of_d
    return outputs[:count]


@kernel
def _forward(matrix: Array, weights: Weights) -> Array:
    """`forward` fused into one loop for linking, from inputs of shape (inputs, examples).

    Each example has a SIMD lane of its own, so its result is the same in any batch. For these narrow models
    it is over twice as fast as `matmul_by_row`; for an encoder's wide layers it is several times slower.
    """
    linear, hidden, hidden_bias, output, bias = weights
    (inputs, width), count = hidden.shape, matrix.shape[1]
    results = np.empty((count, len(bias)), np.float32)
    examples, units = np.zeros((inputs, _TILE), np.float32), np.empty((width, _TILE), np.float32)
    totals = np.empty(_TILE, np.float32)
    for start in range(0, count, _TILE):
        size = min(_TILE, count - start)
        for row in range(inputs):
            given = matrix[row, start : start + size]
            for example in range(size):
                examples[row, example] = given[example]
        for unit in range(width):
            totals.fill(hidden_bias[unit])
            _add_weighted(totals, examples, hidden[:, unit])
            for example in range(_TILE):
                units[unit, example] = max(totals[example], np.float32(0))
        for out in range(len(bias)):
            totals.fill(bias[out])
            _add_weighted(totals, examples, linear[:, out])
            _add_weighted(totals, units, output[:, out])
            for example in range(size):
                results[start + example, out] = totals[example]
    return results


@subkernel
def _add_weighted(totals: Array, rows: Array, weights: Array) -> None:
    """`totals += weights @ rows`, with the whole tile held in registers."""
    a, b, c, d = load(totals, 0), load(totals, WIDTH), load(totals, 2 * WIDTH), load(totals, 3 * WIDTH)
    e, f, g, h = (
        load(totals, 4 * WIDTH),
        load(totals, 5 * WIDTH),
        load(totals, 6 * WIDTH),
        load(totals, 7 * WIDTH),
    )
    for row in range(len(weights)):
        weight, at = broadcast(weights[row]), row * _TILE
        a, b = a + weight * load(rows, at), b + weight * load(rows, at + WIDTH)
        c, d = c + weight * load(rows, at + 2 * WIDTH), d + weight * load(rows, at + 3 * WIDTH)
        e, f = e + weight * load(rows, at + 4 * WIDTH), f + weight * load(rows, at + 5 * WIDTH)
        g, h = g + weight * load(rows, at + 6 * WIDTH), h + weight * load(rows, at + 7 * WIDTH)
    for place, vector in enumerate((a, b, c, d, e, f, g, h)):
        store(totals, place * WIDTH, vector)
