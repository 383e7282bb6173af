"""DeepWalk's speed and node classification on BlogCatalog, beside gensim, pecanpy and fastnode2vec.

python -m benchmarks.deepwalk --data FOLDER [--systems NAME...] [--peer-python PYTHON] [--dim N] ...
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import ShuffleSplit
from sklearn.multiclass import OneVsRestClassifier
from threadpoolctl import threadpool_limits

from benchmarks.deepwalk_systems import SYSTEMS
from benchmarks.tables import print_table
from ducklink.formats.files import open_text

JOB_DEFAULTS = {"dim": 400, "walks": 10, "length": 40, "window": 5, "threads": 2, "seed": 0}


def read_lists(path: Path) -> sparse.csr_array:
    """Lines of a node and its neighbours or labels, as a matrix of ones."""
    with open_text(path) as lines:
        pairs = [(int(node), int(item)) for node, *items in map(str.split, lines) for item in items]
    return sparse.csr_array((np.ones(len(pairs)), tuple(np.transpose(pairs))))


def read_blogcatalog(data: Path) -> tuple[sparse.csr_array, np.ndarray]:
    folder = data / "graphs" / "blogcatalog"
    graph = read_lists(folder / "bc_adjlist.txt.gz")
    graph.resize(max(graph.shape), max(graph.shape))
    return graph.maximum(graph.T), read_lists(folder / "bc_labels.txt").toarray() > 0


def classify(vectors: np.ndarray, labels: np.ndarray, splits: int) -> tuple[float, float]:
    """Micro- and macro-F1 in percent with half the nodes labelled, by the DeepWalk paper's protocol.

    One-against-rest logistic regression gives each node as many labels as it truly has.
    """
    scores = []
    for train, test in ShuffleSplit(splits, train_size=0.5, random_state=0).split(vectors):
        model = OneVsRestClassifier(LogisticRegression(max_iter=1000))
        with threadpool_limits(1):
            decisions = model.fit(vectors[train], labels[train]).decision_function(vectors[test])
        ranks = np.argsort(np.argsort(-decisions))
        predicted = ranks < labels[test].sum(axis=1, keepdims=True)
        scores.append([f1_score(labels[test], predicted, average=kind) for kind in ("micro", "macro")])
    micro, macro = 100 * np.mean(scores, axis=0)
    return micro, macro


def run(python: str, system: str, job: dict[str, int], graph: sparse.csr_array) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as scratch:
        graph_file, out = Path(scratch, "graph.npz"), Path(scratch, "out.npz")
        sparse.save_npz(graph_file, graph, compressed=False)
        command = [python, "-m", "benchmarks.deepwalk_systems", system, json.dumps(job), graph_file, out]
        subprocess.run(command, check=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
        with np.load(out) as result:
            return dict(result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds graphs/blogcatalog")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=["ducklink", "gensim"])
    parser.add_argument("--peer-python", default=sys.executable, help="the Python that has the peers")
    parser.add_argument("--splits", type=int, default=5, help="random halves to average F1 over")
    for name, default in JOB_DEFAULTS.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    job = {name: getattr(options, name) for name in JOB_DEFAULTS}
    graph, labels = read_blogcatalog(options.data)

    def row(system: str) -> list[str]:
        result = run(sys.executable if system == "ducklink" else options.peer_python, system, job, graph)
        figures = (result["wall"], result["cpu"], *classify(result["vectors"], labels, options.splits))
        return [system, *(f"{figure:.2f}" for figure in figures)]

    print(job)
    print_table(["system", "wall s", "CPU s", "micro-F1", "macro-F1"], map(row, options.systems))


if __name__ == "__main__":
    main()
