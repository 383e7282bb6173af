"""Directions stored in eight bits a dimension."""

from typing import NamedTuple

import numpy as np

from ducklink.arrays import Array, kernel


def unit(vectors: Array) -> Array:
    """Rows scaled to length 1; rows of zeros stay."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[:, None]


def quantise(vectors: Array) -> Array:
    """Each row's direction as int8. Its length is not kept."""
    largest = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-12)
    return np.rint(vectors * (127 / largest)).astype(np.int8)


class Directions(NamedTuple):
    """Quantised rows, each with the scale that gives it length 1 (0 for a row of zeros)."""

    values: Array
    scales: Array

    @classmethod
    def of(cls, values: Array) -> "Directions":
        return cls(values, _scales(values))

    def to_float(self) -> Array:
        return self.values * self.scales[:, None]


@kernel
def _scales(values: Array) -> Array:
    scales = np.zeros(len(values), np.float32)
    for row in range(len(values)):
        squares = np.float32(0)
        for dimension in range(values.shape[1]):
            squares += np.float32(values[row, dimension]) ** 2
        if squares:
            scales[row] = 1 / np.sqrt(squares)
    return scales


@kernel
def pair_cosines(queries: Array, offsets: Array, directions: Directions, rows: Array) -> Array:
    """The cosine of each query `q` with the directions `rows[offsets[q]:offsets[q + 1]]`."""
    cosines = np.zeros(len(rows), np.float32)
    values = directions.values
    for query in range(len(queries)):
        squares = np.float32(1e-10)
        for dimension in range(queries.shape[1]):
            squares += queries[query, dimension] ** 2
        scale = 1 / np.sqrt(squares)
        for pair in range(offsets[query], offsets[query + 1]):
            row, total = rows[pair], np.float32(0)
            for dimension in range(queries.shape[1]):
                total += queries[query, dimension] * np.float32(values[row, dimension])
            cosines[pair] = total * scale * directions.scales[row]
    return cosines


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
            row, weight = rows[position], weights[position]
            if weight:
                for dimension in range(table.shape[1]):
                    sums[index, dimension] += weight * np.float32(table[row, dimension])
    return sums
