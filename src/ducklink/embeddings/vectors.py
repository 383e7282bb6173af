"""Embeddings quantised to eight bits a dimension, and cosine similarities with them."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.stored import stored_as


def unit(vectors: Array) -> Array:
    """Rows scaled to length 1; rows of zeros stay."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[:, None]


def quantise(vectors: Array) -> Array:
    """Each row's direction as int8. Its length is not kept."""
    largest = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-12)
    return np.rint(vectors * (127 / largest)).astype(np.int8)


@stored_as(values="values", scales="scales")
class QuantisedVectors(NamedTuple):
    """Quantised rows, each with the scale that gives it length 1 (0 for a row of zeros)."""

    values: Array
    scales: Array

    @classmethod
    def of(cls, values: Array) -> "QuantisedVectors":
        return cls(values, _scales(values))

    def to_float(self) -> Array:
        return self.values * self.scales[:, None]


@subkernel
def dot(one: Array, other: Array) -> np.float32:
    total = np.float32(0)
    for dimension in range(len(one)):
        total += np.float32(one[dimension]) * np.float32(other[dimension])
    return total


@kernel
def _scales(values: Array) -> Array:
    scales = np.zeros(len(values), np.float32)
    for row in range(len(values)):
        squares = dot(values[row], values[row])
        if squares:
            scales[row] = 1 / np.sqrt(squares)
    return scales


@kernel
def pair_cosines(queries: Array, offsets: Array, table: QuantisedVectors, rows: Array) -> Array:
    """The cosine of each query `q` with the vectors `table[rows[offsets[q]:offsets[q + 1]]]`, one a pair."""
    cosines = np.zeros(len(rows), np.float32)
    for query in range(len(queries)):
        vector = queries[query]
        scale = 1 / np.sqrt(dot(vector, vector) + np.float32(1e-10))
        for pair in range(offsets[query], offsets[query + 1]):
            row = rows[pair]
            cosines[pair] = dot(vector, table.values[row]) * scale * table.scales[row]
    return cosines


@subkernel
def add_scaled(total: Array, vector: Array, weight: float | np.float32) -> None:
    if weight:
        for dimension in range(len(total)):
            total[dimension] += np.float32(weight) * np.float32(vector[dimension])


def sum_rows(table: Array, rows: Array, weights: Array, starts: Array, ends: Array) -> Array:
    """For each range, the sum of `weights[i] * table[rows[i]]` over it, as float32."""
    return _sum_rows(
        table,
        rows.astype(np.int64, copy=False),
        weights.astype(np.float32, copy=False),
        np.array(starts, np.int64),
        np.array(ends, np.int64),
    )


@kernel
def _sum_rows(table: Array, rows: Array, weights: Array, starts: Array, ends: Array) -> Array:
    sums = np.zeros((len(starts), table.shape[1]), np.float32)
    for index in range(len(starts)):
        for position in range(starts[index], ends[index]):
            add_scaled(sums[index], table[rows[position]], weights[position])
    return sums
