"""One timed DeepWalk run by one system, in a process of its own. `benchmarks.deepwalk` starts it.

Each system imports only its own package, so that a peer can live in another environment. All get the
same settings, and the skip-gram of all three peers is gensim's.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy import sparse

Run = Callable[[], np.ndarray]


def prepare_ducklink(graph: sparse.csr_array, job: SimpleNamespace) -> Run:
    from ducklink.graph.adjacency import undirected_adjacency
    from ducklink.graph.deepwalk import WalkSettings, deepwalk

    adjacency = undirected_adjacency(*graph.nonzero(), graph.shape[0])
    settings = WalkSettings(dim=job.dim, walks=job.walks, length=job.length, window=job.window)
    return lambda: deepwalk(adjacency, settings, seed=job.seed, threads=job.threads)


def prepare_gensim(graph: sparse.csr_array, job: SimpleNamespace) -> Run:
    """gensim makes no walks, so NumPy makes them for it, all at once."""

    def run() -> np.ndarray:
        random, degrees = np.random.default_rng(job.seed), np.diff(graph.indptr)
        steps = [np.concatenate([random.permutation(len(degrees)) for _ in range(job.walks)])]
        while len(steps) < job.length:
            steps.append(graph.indices[graph.indptr[steps[-1]] + random.integers(degrees[steps[-1]])])
        names = np.array(node_names(graph), dtype=object)
        return train_gensim(names[np.column_stack(steps)].tolist(), graph, job)

    return run


def prepare_pecanpy(graph: sparse.csr_array, job: SimpleNamespace) -> Run:
    """Its mode for unweighted, unbiased walks. Its `embed` cannot pass `sample=0`, so we call gensim."""
    import numba
    from pecanpy.pecanpy import FirstOrderUnweighted

    numba.set_num_threads(job.threads)
    walker = FirstOrderUnweighted(workers=job.threads, random_state=job.seed)
    walker.indptr, walker.indices = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32)
    walker.data = np.ones(graph.nnz, np.float32)
    walker.set_node_ids(node_names(graph))
    # pecanpy counts a walk's steps, not its nodes.
    return lambda: train_gensim(walker.simulate_walks(job.walks, job.length - 1), graph, job)


def prepare_fastnode2vec(graph: sparse.csr_array, job: SimpleNamespace) -> Run:
    from fastnode2vec import Graph, Node2Vec

    edges = [(str(one), str(other)) for one, other in zip(*sparse.triu(graph).nonzero(), strict=True)]
    walkable = Graph(edges, directed=False, weighted=False, verbose=False)

    def run() -> np.ndarray:
        model = Node2Vec(walkable, job.dim, job.length, job.window, workers=job.threads, negative=5, sample=0)
        model.train(job.walks, verbose=False)
        return model.wv[node_names(graph)]

    return run


def node_names(graph: sparse.csr_array) -> list[str]:
    return [str(node) for node in range(graph.shape[0])]


def train_gensim(walks: list[list[str]], graph: sparse.csr_array, job: SimpleNamespace) -> np.ndarray:
    from gensim.models import Word2Vec

    fixed = {"sg": 1, "negative": 5, "sample": 0, "epochs": 1, "min_count": 1}
    model = Word2Vec(
        walks, vector_size=job.dim, window=job.window, workers=job.threads, seed=job.seed, **fixed
    )
    return model.wv[node_names(graph)]


SYSTEMS = {
    "ducklink": prepare_ducklink,
    "gensim": prepare_gensim,
    "pecanpy": prepare_pecanpy,
    "fastnode2vec": prepare_fastnode2vec,
}


def main(system: str, job_json: str, graph_file: str, out: str) -> None:
    job = SimpleNamespace(**json.loads(job_json))
    triangle = sparse.csr_array(1 - np.eye(3))
    SYSTEMS[system](triangle, job)()  # imports and compiles outside the clock
    run = SYSTEMS[system](sparse.load_npz(graph_file), job)
    wall, cpu = time.perf_counter(), time.process_time()
    vectors = run()
    np.savez(Path(out), vectors=vectors, wall=time.perf_counter() - wall, cpu=time.process_time() - cpu)


if __name__ == "__main__":
    main(*sys.argv[1:])
