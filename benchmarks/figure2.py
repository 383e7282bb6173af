"""Figure 2 of Sevgili et al. (2019): the feed-forward network with four inputs and two negative samplers.

python -m benchmarks.figure2 --data FOLDER --linkers FOLDER [--start LINKER] [--runs N] [--plot FILE.svg]
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.paper_runs import one_run, print_claim, scratch_job, spreads
from benchmarks.tables import print_table
from ducklink import Linker
from ducklink._core.arrays import Array
from ducklink.methods.graph_embedding.feedforward.fitting import Pairs, classify, draw_pairs, fit_network
from ducklink.methods.graph_embedding.feedforward.method import assemble
from ducklink.methods.graph_embedding.feedforward.negatives import Negatives, NegativeSettings
from ducklink.methods.graph_embedding.feedforward.network import InputEncoder, Inputs
from ducklink.methods.graph_embedding.feedforward.settings import Settings
from ducklink.methods.graph_embedding.feedforward.training import learn_vectors
from ducklink.training.examples import read_examples
from ducklink.training.job import Job
from scripts.worlds import Worlds

CORPORA = ("kore50", "spotlight", "reuters128")
SAMPLERS = ("random", "closest")
INPUTS = {
    "context + description": Inputs(span=False, graph=False),
    "+ span": Inputs(graph=False),
    "+ graph": Inputs(span=False),
    "+ span + graph": Inputs(),
}
MEASURES = ("accuracy", "precision", "recall", "F1")

Results = dict[tuple[str, str], Array]
"""For a sampler and inputs: a row a run, a column a measure."""


def run(job: Job, features: InputEncoder, pairs: Pairs) -> list[float]:
    """The seed also splits the mentions, so every input meets the same splits."""
    order = np.random.default_rng(job.seed).permutation(len(pairs.offsets) - 1)
    train, dev, test = map(pairs.take, np.split(order, [len(order) * 8 // 10, len(order) * 9 // 10]))
    accuracy, scores = classify(fit_network(job, Settings(), features, train, dev), features, test)
    return [accuracy, *scores]


def experiment(job: Job, runs: int) -> Results:
    features = assemble(job.store, learn_vectors(job, Settings()), Inputs())
    negatives, results = Negatives(job.store, features.graph), {}
    for sampler in SAMPLERS:
        examples, settings = read_examples(job.store, job.train), NegativeSettings(sampler=sampler)
        pairs = draw_pairs(examples, features, negatives, settings, np.random.default_rng(0))
        for name, inputs in INPUTS.items():
            jobs = [one_run(job, f"{sampler}{name}", seed) for seed in range(runs)]
            results[sampler, name] = np.array([run(j, replace(features, inputs=inputs), pairs) for j in jobs])
    print_table(["negatives", "input", *MEASURES], ([*key, *spreads(runs)] for key, runs in results.items()))
    return results


def print_claims(results: Results) -> None:
    for sampler in SAMPLERS:
        plain, span, graph, both = (results[sampler, name][:, -1] for name in INPUTS)
        print_claim(f"{sampler}: the graph raises F1 without the span (paper: 0.09 to 0.17)", graph - plain)
        print_claim(f"{sampler}: the graph raises F1 with the span (paper: 0.09 to 0.17)", both - span)
        print_claim(f"{sampler}: F1 is higher without the span", (plain - span + graph - both) / 2)
    easier = [results["random", name][:, -1] - results["closest", name][:, -1] for name in INPUTS]
    print_claim("Random negatives give a higher F1", np.mean(easier, axis=0))


def plot(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    figure, places = Figure(figsize=(8, 5), layout="constrained"), np.arange(len(MEASURES))
    for axes, sampler in zip(figure.subplots(2, sharex=True), SAMPLERS, strict=True):
        for number, name in enumerate(INPUTS):
            runs, middles = results[sampler, name], places + 0.2 * number - 0.3
            axes.bar(middles, runs.mean(axis=0), 0.2, yerr=runs.std(axis=0, ddof=1), capsize=2, label=name)
        axes.set(title=f"{sampler} negatives", xticks=places, xticklabels=MEASURES, ylim=(0, 1))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--start", type=Path, help="a feedforward linker of wiki, whose vectors save minutes")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--plot", type=Path, default=Path("figure2.svg"))
    options = parser.parse_args()
    worlds = Worlds(options.data, options.linkers)
    linker = Linker.load(options.start) if options.start else worlds.linker("wiki")
    with scratch_job(linker.store, [d for name in CORPORA for d in worlds.documents("wiki", name)]) as job:
        results = experiment(job, options.runs)
    print_claims(results)
    plot(results, options.plot)


if __name__ == "__main__":
    main()
