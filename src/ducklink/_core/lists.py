"""Arithmetic within each list of a ragged array, such as a mention's candidates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ducklink._core.arrays import Array, owners_of
from ducklink._core.kernels import kernel

Features = dict[str, Array]
"""Each feature by name, one number an example, scaled to lie roughly within -1 and 1."""


@dataclass(frozen=True)
class Lists:
    """Arithmetic within each span's list of pairs."""

    offsets: Array

    @cached_property
    def owners(self) -> Array:
        return owners_of(self.offsets)

    def highest(self, values: Array) -> Array:
        return _spread(values.astype(np.float32), self.offsets, True)

    def total(self, values: Array) -> Array:
        return _spread(values.astype(np.float32), self.offsets, False)

    def margin(self, values: Array) -> Array:
        """Each value less the highest in its list."""
        return values - self.highest(values)

    def log_softmax(self, scores: Array) -> Array:
        margins = self.margin(scores)
        return margins - np.log(self.total(np.exp(margins)))

    def softmax(self, scores: Array) -> Array:
        return np.exp(self.log_softmax(scores))


@kernel
def _spread(values: Array, offsets: Array, highest: bool) -> Array:
    """Overwrite each list with its highest value, or with its sum."""
    for index in range(len(offsets) - 1):
        result = -np.inf if highest else 0.0
        for position in range(offsets[index], offsets[index + 1]):
            result = max(result, values[position]) if highest else result + values[position]
        for position in range(offsets[index], offsets[index + 1]):
            values[position] = result
    return values
