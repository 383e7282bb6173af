"""Pairs of a span and a candidate, with named evidence for each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ducklink.arrays import Array, owners_of, reduce_lists

Evidence = dict[str, Array]
"""Each kind of evidence by name, one number a pair, scaled to lie roughly within -1 and 1."""


@dataclass(frozen=True)
class Lists:
    """Arithmetic within each span's list of pairs."""

    offsets: Array

    @cached_property
    def owners(self) -> Array:
        return owners_of(self.offsets)

    def highest(self, values: Array) -> Array:
        return reduce_lists(np.maximum, values, self.offsets)[self.owners]

    def total(self, values: Array) -> Array:
        return reduce_lists(np.add, values, self.offsets)[self.owners]

    def behind(self, values: Array) -> Array:
        return values - self.highest(values)

    def log_softmax(self, scores: Array) -> Array:
        behind = self.behind(scores)
        return behind - np.log(self.total(np.exp(behind)))

    def softmax(self, scores: Array) -> Array:
        return np.exp(self.log_softmax(scores))
