"""Search the whole knowledge base by dot product."""

from pathlib import Path

import numpy as np

from ducklink._core.arrays import Array, Ragged, group_lists
from ducklink.embeddings.index import VectorIndex
from ducklink.embeddings.vectors import QuantisedVectors

INDEX = "search"
_PROBES = 64


def write_index(folder: Path, table: QuantisedVectors, seed: int) -> None:
    """Write an approximate index of the entities' vectors to `folder`, under the name `INDEX`."""
    # What all vectors share adds the same to each of a query's scores, and would crowd them into a few lists.
    step = max(len(table.scales) // 10_000, 1)
    mean = QuantisedVectors(table.values[::step], table.scales[::step]).to_float().mean(axis=0)

    def vectors(rows: Array) -> Array:
        return QuantisedVectors(table.values[rows], table.scales[rows]).to_float() - mean

    VectorIndex.write(folder, INDEX, len(table.scales), vectors, seed=seed)


def nearest(index: VectorIndex, queries: Array, count: int) -> Ragged:
    """Up to `count` rows for each query, roughly best first."""
    rows = index.search(queries, count, probes=_PROBES)
    return group_lists(np.nonzero(rows >= 0)[0], rows[rows >= 0], len(queries))
