"""Approximate inner-product search: a compressed inverted-file index, read in place from a mapped file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ducklink import progress
from ducklink.arrays import Array
from ducklink.parts import Part
from ducklink.threads import map_in_order

_CHUNK = 1 << 12
_MAX_LISTS = 4096
_SAMPLES_PER_LIST = 40


class VectorIndex:
    def __init__(self, index: Any, buffer: Array) -> None:
        self._index = index
        self._buffer = buffer  # The index points into it.

    @staticmethod
    def write(
        folder: Path, name: str, count: int, vectors: Callable[[Array], Array], *, seed: int, threads: int = 1
    ) -> None:
        """Index rows `0:count`, whose float32 vectors `vectors(rows)` gives."""
        import faiss
        from threadpoolctl import threadpool_limits

        lists = max(1, min(int(2 * np.sqrt(count)), count // _SAMPLES_PER_LIST, _MAX_LISTS))
        rows = np.random.default_rng(seed).choice(count, min(count, lists * _SAMPLES_PER_LIST), replace=False)
        sample = vectors(np.sort(rows))
        index = faiss.index_factory(sample.shape[1], f"IVF{lists},SQ4", faiss.METRIC_INNER_PRODUCT)
        index.by_residual = False
        index.cp.seed, index.cp.niter, index.cp.min_points_per_centroid = seed % 2**31, 5, 1

        def assigned(start: int) -> tuple[Array, Array]:
            chunk = np.ascontiguousarray(vectors(np.arange(start, min(start + _CHUNK, count))), np.float32)
            return chunk, (chunk @ centroids.T).argmax(axis=1)

        # Our own threads share the work: OpenMP's would not survive a later fork.
        with threadpool_limits(1), progress.task("Indexing vectors", count) as advance:
            index.train(sample)
            centroids = index.quantizer.reconstruct_n(0, lists)
            for chunk, nearest in map_in_order(assigned, iter(range(0, count, _CHUNK)), threads):
                index.add_core(len(chunk), faiss.swig_ptr(chunk), None, faiss.swig_ptr(nearest))
                advance(len(chunk))
        with (folder / f"{name}.faiss").open("wb") as file:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))

    @classmethod
    def load(cls, part: Part, name: str) -> "VectorIndex":
        import faiss

        buffer = part.buffer(f"{name}.faiss")
        return cls(faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(buffer), len(buffer))), buffer)

    def search(self, queries: Array, count: int, *, probes: int) -> Array:
        """The rows nearest each query, best first, padded with -1. More `probes` find more and cost more."""
        import faiss

        # Callers bring their own threads. One query a call, because a batch is rounded differently.
        faiss.omp_set_num_threads(1)
        parameters = faiss.SearchParametersIVF(nprobe=probes)
        found = [self._index.search(query[None], count, params=parameters)[1][0] for query in queries]
        return np.array(found, np.int64).reshape(len(queries), count)
