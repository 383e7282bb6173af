"""Measure one build, or how a built linker loads, links and searches. Each needs a process of its own.

python -m benchmarks.scale build KB --out LINKER
python -m benchmarks.scale link LINKER --data FOLDER
python -m benchmarks.scale search LINKER --data FOLDER
"""

import argparse
import resource
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ducklink import Document, Linker

_TOP, _QUERIES = 10, 300


def measure_build(kb: Path, out: Path, threads: int) -> None:
    from ducklink._core import progress
    from ducklink.formats.kb.options import SourceOptions
    from ducklink.lifecycle import build as building
    from ducklink.records import DEFAULT_BASE_IRI

    progress.enable()
    report = building.build(
        [kb], out, SourceOptions(), encoder=None, base_iri=DEFAULT_BASE_IRI, seed=0, threads=threads
    )
    print(report)
    for stage, spent in report.spent.items():
        print(f"{stage}: {spent.cpu_seconds:.0f} CPU s, {spent.wall_seconds:.0f} wall s")
    size = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"in all: {time.process_time():.0f} CPU s, peak {peak / 1e9:.2f} GB, {size / 1e9:.2f} GB on disk")


def _private_bytes() -> int:
    """Linux's count of resident memory that no file backs."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["RssAnon"].split()[0]) * 1024


def _documents(corpus: Path) -> list["Document"]:
    from ducklink.formats.corpus.reading import read_documents

    return list(read_documents([corpus], None))


def _without_graph(linker: "Linker") -> "Linker":
    """The same weights, with the evidence from edges, shared neighbours and walks left out."""
    from ducklink import Linker
    from ducklink.features.registry import GRAPH, in_families
    from ducklink.methods.hybrid.method import load

    hybrid, blind = load(linker.store), Linker(linker.store)
    ranker = hybrid.ranker.changed(lambda model: model.without_inputs(in_families(model.inputs, [GRAPH])))
    blind._pipeline = replace(blind._pipeline, method=replace(hybrid, ranker=ranker))
    return blind


def measure_linking(folder: Path, corpus: Path) -> None:
    wall = time.perf_counter()
    from ducklink import Linker

    linker = Linker.load(folder)
    print(f"import and load: {time.process_time():.2f} CPU s, {time.perf_counter() - wall:.2f} wall s")
    linker.link("From Paris we drove to Dallas.")
    print(f"up to the first answer: {time.process_time():.2f} CPU s")
    # Dev goes first, and pays for mapping the pages. No text is timed twice the same way.
    for title, path in (("first pass, on dev", corpus.with_name("aida-dev.jsonl.gz")), ("then", corpus)):
        print(f"{title}: {_speeds(linker, _documents(path))}")
    print(f"private memory: {_private_bytes() / 1e9:.2f} GB")
    _measure_accuracy(linker, _documents(corpus))


def _speeds(linker: "Linker", labelled: list["Document"]) -> str:
    from benchmarks.rates import linking_rates

    mentions, words = linking_rates(linker, labelled)
    return f"{mentions:,.0f} given mentions, or {words:,.0f} words of raw text, a CPU second"


def _measure_accuracy(linker: "Linker", labelled: list["Document"]) -> None:
    from ducklink.evaluation import evaluate

    for label, variant in (("with the graph", linker), ("without it", _without_graph(linker))):
        figures = evaluate(variant, labelled, nil=False).figures
        print(
            f"{label}: accuracy {figures['accuracy']:.1f}, candidate recall {figures['candidate_recall']:.1f}"
        )


def measure_search(folder: Path, corpus: Path) -> None:
    """A row that ties with exact search's tenth counts as found: namesakes have equal vectors."""
    import numpy as np
    from threadpoolctl import threadpool_limits

    from ducklink import Linker
    from ducklink.embeddings.vectors import QuantisedVectors, unit

    store = Linker.load(folder).store
    names = sorted({d.text[m.start : m.end] for d in _documents(corpus) for m in d.mentions or ()})
    queries = unit(
        store.encoder.encode(np.random.default_rng(0).choice(names, _QUERIES, replace=False).tolist())
    )
    vectors, best = store.base.part["name_vectors"], np.full((_QUERIES, _TOP), -1.0, np.float32)
    with threadpool_limits(1):
        for start in range(0, len(vectors), 20_000):
            cosines = queries @ QuantisedVectors.of(vectors[start : start + 20_000]).to_float().T
            best = np.partition(np.hstack([best, cosines]), -_TOP, axis=1)[:, -_TOP:]
    print(f"index: {len(store.base.part.buffer('name_search.faiss')) / len(vectors):.0f} bytes an entity")
    for probes in (4, 8, 16, 32, 64):
        store.name_search.search(queries, _TOP, probes=probes)
        start = time.process_time()
        rows = store.name_search.search(queries, _TOP, probes=probes)
        milliseconds = (time.process_time() - start) / _QUERIES * 1e3
        found = QuantisedVectors.of(vectors[rows.ravel()]).to_float().reshape(_QUERIES, _TOP, -1)
        hits = (np.einsum("qd,qkd->qk", queries, found) >= best.min(axis=1)[:, None] - 1e-5) & (rows >= 0)
        print(f"{probes} probes: {hits.mean():.1%} of the top {_TOP}, {milliseconds:.2f} CPU ms a query")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["build", "link", "search"])
    parser.add_argument("folder", type=Path, help="the KB to build, or the linker to measure")
    parser.add_argument("--out", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--data", type=Path, help="the folder that holds wiki/")
    parser.add_argument("--corpus", default="aida-test")
    arguments = parser.parse_args()
    if arguments.what == "build":
        measure_build(arguments.folder, arguments.out or parser.error("build needs --out"), arguments.threads)
        return
    corpus = (arguments.data or parser.error("--data is needed")) / "wiki" / f"{arguments.corpus}.jsonl.gz"
    (measure_linking if arguments.what == "link" else measure_search)(arguments.folder, corpus)


if __name__ == "__main__":
    main()
