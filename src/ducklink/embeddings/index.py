"""Approximate inner-product search: a compressed inverted-file index, read in place from a mapped file."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ducklink._core import progress
from ducklink._core.arrays import Array
from ducklink._core.native_threads import native_threads
from ducklink._core.threads import map_in_order
from ducklink.storage.parts import Part

COPIES = 3
_CHUNK = 1 << 9
_MAX_LISTS = 2048
_SAMPLES_PER_LIST = 40


def _faiss() -> Any:
    """Imported on first use, which many short runs never reach. Its type stubs leave out what we need."""
    return import_module("faiss")


class VectorIndex:
    """A faiss index over rows of vectors."""

    def __init__(self, index: Any, buffer: Array) -> None:
        self._index = index
        self._buffer = buffer  # The index points into it.

    @staticmethod
    def write(
        folder: Path,
        name: str,
        count: int,
        vectors: Callable[[Array], Array],
        *,
        seed: int,
        threads: int = 1,
        shortlisting: bool = False,
    ) -> None:
        """Build an index and write it to `folder` as `NAME.faiss`.

        Args:
            folder: The part's folder.
            name: The index's name in it.
            count: The rows `0:count` are indexed.
            vectors: From some rows to their float32 vectors, of shape (rows, dim).
            seed: Fixes the clustering.
            threads: How many assign vectors to lists.
            shortlisting: Keep each vector in `COPIES` lists at one bit a dimension, not in one at four bits.
                That misses far fewer neighbours, but the results repeat and must be ranked again.
        """
        faiss = _faiss()
        lists = max(1, min(int(2 * np.sqrt(count)), count // _SAMPLES_PER_LIST, _MAX_LISTS))
        rows = np.random.default_rng(seed).choice(count, min(count, lists * _SAMPLES_PER_LIST), replace=False)
        sample = vectors(np.sort(rows))
        codes, copies = ("RaBitQ", min(COPIES, lists)) if shortlisting else ("SQ4", 1)
        index = faiss.index_factory(sample.shape[1], f"IVF{lists},{codes}", faiss.METRIC_INNER_PRODUCT)
        index.by_residual = shortlisting
        index.cp.seed, index.cp.niter, index.cp.min_points_per_centroid = seed % 2**31, 5, 1

        def assigned(start: int) -> tuple[Array, Array, list[Array]]:
            rows = np.arange(start, min(start + _CHUNK, count))
            chunk = np.ascontiguousarray(vectors(rows), np.float32)
            return rows, chunk, _best_lists(chunk @ centroids.T, overlaps, copies)

        # Our own threads share the work: OpenMP's would not survive a later fork.
        with native_threads(1), progress.task("Indexing vectors", count) as advance:
            index.train(sample)
            centroids = index.quantizer.reconstruct_n(0, lists)
            overlaps = centroids @ centroids.T
            for rows, chunk, assignments in map_in_order(assigned, iter(range(0, count, _CHUNK)), threads):
                for assignment in assignments:
                    index.add_core(len(rows), *map(faiss.swig_ptr, (chunk, rows, assignment)))
                advance(len(rows))
        with (folder / f"{name}.faiss").open("wb") as file:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))

    @classmethod
    def load(cls, part: Part, name: str) -> "VectorIndex":
        faiss = _faiss()
        buffer = part.buffer(f"{name}.faiss")
        return cls(faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(buffer), len(buffer))), buffer)

    def search(self, queries: Array, count: int, *, probes: int) -> Array:
        """Find the rows with the highest inner product.

        Args:
            queries: float32 of shape (queries, dim).
            count: How many rows to find for each.
            probes: How many lists to search. More find more and cost more.

        Returns:
            (queries, count), best first, padded with -1.
        """
        faiss = _faiss()
        parameters, host_threads = faiss.SearchParametersIVF(nprobe=probes), faiss.omp_get_max_threads()
        # Callers bring their own threads. The count belongs to this thread, but torch may share it.
        faiss.omp_set_num_threads(1)
        try:
            # One query a call, because a batch is rounded differently.
            found = [self._index.search(query[None], count, params=parameters)[1][0] for query in queries]
        finally:
            faiss.omp_set_num_threads(host_threads)
        return np.array(found, np.int64).reshape(len(queries), count)


def _best_lists(scores: Array, overlaps: Array, copies: int) -> list[Array]:
    """The nearest centroid, then each time the one nearest to what the earlier ones leave unexplained.

    A name's vector is a sum of words, so this files it under each of them, where its neighbours are too.
    """
    assignments = [scores.argmax(axis=1)]
    while len(assignments) < copies:
        explained = overlaps[assignments[-1]]
        explained *= np.take_along_axis(scores, assignments[-1][:, None], axis=1)
        scores -= explained
        assignments.append(scores.argmax(axis=1))
    return assignments
