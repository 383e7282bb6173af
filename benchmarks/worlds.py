"""The default method on every world, beside trigram TF-IDF, rapidfuzz and a dictionary.

"left out" is with weights fitted without the world's family: the folder of `scripts.ranker --held-out` and
`scripts.detector --held-out`. Trained linkers are kept as LINKERS/WORLD-trained.
"""

import zlib
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import baselines
from benchmarks.tables import print_table
from ducklink import Document, Linker, Mention
from ducklink.evaluation import score_links
from ducklink.evaluation.metrics import calibration_error
from scripts.thinning import ThinnedStore
from scripts.worlds import FIFTEEN, WORLDS, Worlds

Figures = dict[str, float]


def linked(linker: Linker, documents: list[Document], *, spans: bool = True, nil: bool = True) -> Figures:
    asked = [
        Document(d.text, [Mention(m.start, m.end) for m in d.mentions] if spans else None) for d in documents
    ]
    links = list(linker.link_many(asked, nil=nil))
    figures = score_links(documents, links, linker.resolve)
    if spans:
        golds = [set(linker.resolve(m.gold)) - {None} or {None} for d in documents for m in d.mentions]
        answers = [link for own in links for link in own]
        right = [link.entity in gold for link, gold in zip(answers, golds, strict=True)]
        figures["ece"] = calibration_error([link.score for link in answers], right)
    return figures


def with_spans(linkers: dict[str, Linker], documents: list[Document]) -> Iterator[tuple[str, float]]:
    for title, linker in linkers.items():
        with_nil = linked(linker, documents)
        yield f"accuracy{title}", linked(linker, documents, nil=False)["accuracy"]
        yield f"with NIL{title}", with_nil["accuracy_nil"]
        yield f"ECE{title}", with_nil["ece"]
    names = baselines.names_of(linker)
    for title, nearest in (("trigrams", baselines.by_trigrams), ("rapidfuzz", baselines.by_rapidfuzz)):
        yield (
            title,
            score_links(documents, baselines.link_spans(nearest, names, documents), linker.resolve)[
                "accuracy"
            ],
        )


def from_text(
    linkers: dict[str, Linker], documents: list[Document], language: str
) -> Iterator[tuple[str, float]]:
    for title, linker in linkers.items():
        figures = linked(linker, documents, spans=False)
        yield from ((f"{name}{title}", figures[name.lower()]) for name in ("F1", "recall"))
    every = baselines.names_of(linker)
    lists = (every, baselines.without_everyday_words(every, language))
    found = (baselines.look_up(names, documents, stemmer) for names in lists for stemmer in (None, language))
    yield "dictionary", max(score_links(documents, links, linker.resolve)["f1"] for links in found)


def report(title: str, figures: dict[str, Figures], averaged: list[str]) -> None:
    columns = list(next(iter(figures.values())))
    averaged = [world for world in averaged if world in figures]
    means = {column: fmean(figures[world][column] for world in averaged) for column in columns if averaged}
    rows = figures | ({f"mean of {len(averaged)}": means} if means else {})
    print_table(
        [title, *columns],
        ([name, *(f"{row[c]:.{2 if 'ECE' in c else 1}f}" for c in columns)] for name, row in rows.items()),
    )


def with_a_third_removed(linker: Linker) -> Linker:
    ids = linker.store.values("id", np.arange(linker.store.rows))
    return Linker(
        ThinnedStore(linker.store, absent=np.array([zlib.crc32(id.encode()) % 3 == 0 for id in ids]))
    )


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--held-out", type=Path, metavar="FOLDER")
    parser.add_argument("--trained", action="store_true", help="also train on each world, and measure that")
    parser.add_argument("--dev", action="store_true", help="measure on dev, not on test")
    parser.add_argument("--worlds", nargs="+", choices=WORLDS, default=list(WORLDS))
    arguments = parser.parse_args()
    worlds, spans, texts, removed = Worlds(arguments.data, arguments.linkers), {}, {}, {}
    for name in arguments.worlds:
        world = WORLDS[name]
        documents = worlds.documents(name, world.dev[-1] if arguments.dev else world.test[0])
        linkers = {"": worlds.linker(name)}
        if arguments.held_out:
            linkers[", left out"] = worlds.linker(name, arguments.held_out / world.family)
        if arguments.trained:
            # With no train set there is nothing to learn from, so its column repeats the untrained one.
            linkers[", trained"] = worlds.trained(name) if world.train else linkers[""]
        spans[name] = dict(with_spans(linkers, documents))
        if world.running_text:
            texts[name] = dict(from_text(linkers, documents, world.language))
        if name == "products":
            removed[name] = {
                f"F1{t}": linked(with_a_third_removed(one), documents)["f1"] for t, one in linkers.items()
            }
    report("Spans given", spans, list(FIFTEEN))
    for title, figures in (("Raw text", texts), ("A third of the KB removed", removed)):
        if figures:
            report(title, figures, [name for name, world in FIFTEEN.items() if world.fully_marked])


if __name__ == "__main__":
    main()
