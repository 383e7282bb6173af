"""Table 2 of Sevgili et al. (2019): end2end, base + global, with text vectors, graph vectors and both.

python -m benchmarks.table2 --data FOLDER --linkers FOLDER [--start LINKER] [--runs N]
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.paper_runs import one_run, print_claim, scratch_job, spreads
from benchmarks.tables import print_table
from ducklink import Document, Linker
from ducklink._core.arrays import Array, best_in_lists
from ducklink.evaluation import metrics
from ducklink.methods.graph_embedding.end2end.chunks import Entities
from ducklink.methods.graph_embedding.end2end.fitting import evaluate, fit_network
from ducklink.methods.graph_embedding.end2end.method import assemble
from ducklink.methods.graph_embedding.end2end.network import Architecture
from ducklink.methods.graph_embedding.end2end.samples import OWN_CANDIDATES, Sample, gold_span_samples
from ducklink.methods.graph_embedding.end2end.settings import Settings
from ducklink.methods.graph_embedding.end2end.training import learn_vectors
from ducklink.methods.graph_embedding.prior import find_named
from ducklink.methods.graph_embedding.prior_training import Shortlists, prepare_data
from ducklink.methods.graph_embedding.threshold import LabelledScores
from ducklink.training.examples import read_examples
from ducklink.training.job import Job
from ducklink.training.labelled import hold_out
from scripts.worlds import Worlds

TRAIN = ("msnbc", "ace2004", "aquaint", "cweb", "wned-wiki")
TEST = ("spotlight", "reuters128")
MODELS = ("text", "graph", "both")
SETTINGS = Settings(
    network=Architecture(attention=False, joint=False),
    decay=False,
    max_steps=1500,
    validate_every=50,
    patience=10,
)
MEASURES = [f"{mean} {measure}" for mean in ("micro", "macro") for measure in ("P", "R", "F1")]

Results = Mapping[str, Array]
"""For each model: (runs, corpora, measures)."""


class Material(NamedTuple):
    entities: Entities
    train: list[Sample]
    dev: list[Sample]
    tests: list[list[list[Sample]]]
    """For each corpus, each document's."""


def prepare(job: Job, tests: Sequence[Sequence[Document]]) -> Material:
    chunker, entities = assemble(job.store, learn_vectors(job, SETTINGS), SETTINGS)
    data = prepare_data(job)

    def lessons_of(document: Document) -> list[Sample]:
        named = [
            (e, find_named(job.store, data.labels, e.queries)) for e in read_examples(job.store, [document])
        ]
        return gold_span_samples(chunker, [Shortlists(e, data.prior.shortlist(n), False) for e, n in named])

    train, dev = (
        gold_span_samples(chunker, [p for p in parts if not p.given]) for parts in (data.train, data.dev)
    )
    return Material(entities, train, dev, [[lessons_of(d) for d in corpus if d.mentions] for corpus in tests])


def count(results: LabelledScores, threshold: float) -> tuple[int, int, int]:
    """Right links, links, and mentions of the KB's entities: GERBIL's InKB counts."""
    _, best = best_in_lists(results.scores, results.offsets, 1)
    linked = best[results.scores[best] >= threshold]
    return results.right[linked].sum(), len(linked), results.in_kb.sum()


def run(job: Job, material: Material, model: str) -> Array:
    text, graph = material.entities.text, material.entities.graph
    entities = Entities(None if model == "graph" else text, None if model == "text" else graph)
    network, _ = fit_network(job, SETTINGS, entities, material.train, material.dev)
    threshold, _ = evaluate(network, entities, material.dev, OWN_CANDIDATES)[0].sweep()
    counts = [
        np.array(
            [count(evaluate(network, entities, samples, OWN_CANDIDATES)[0], threshold) for samples in corpus]
        )
        for corpus in material.tests
    ]
    return np.array([[*metrics.micro(rows), *metrics.macro(rows)] for rows in counts])


def report(results: Results) -> None:
    rows = (
        [corpus, model, *spreads(results[model][:, place])]
        for place, corpus in enumerate(TEST)
        for model in MODELS
    )
    print_table(["corpus", "entity vectors", *MEASURES], rows)
    for place, corpus in enumerate(TEST):
        text, graph, both = (results[model][:, place, MEASURES.index("micro F1")] for model in MODELS)
        print_claim(f"{corpus}: both beats text in micro F1 (paper: 0.016)", both - text)
        print_claim(f"{corpus}: graph beats text in micro F1", graph - text)
        if corpus == "reuters128":
            print_claim(f"{corpus}: graph beats both in micro F1", graph - both)


def read_corpora(worlds: Worlds) -> tuple[list[Document], list[Document], list[list[Document]]]:
    train, dev = hold_out([d for name in TRAIN for d in worlds.documents("wiki", name)], 0)
    return train, dev, [worlds.documents("wiki", name) for name in TEST]


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--start", type=Path, help="an end2end linker of wiki, whose vectors save minutes")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    worlds = Worlds(options.data, options.linkers)
    linker = Linker.load(options.start) if options.start else worlds.linker("wiki")
    train, dev, tests = read_corpora(worlds)
    with scratch_job(linker.store, train, dev) as job:
        material, seeds = prepare(job, tests), range(options.runs)
        report({m: np.array([run(one_run(job, m, seed), material, m) for seed in seeds]) for m in MODELS})


if __name__ == "__main__":
    main()
