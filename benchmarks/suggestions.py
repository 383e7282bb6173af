"""What `suggest`'s picks are worth, beside three times as many mentions drawn at random.

The picks come from a world's train set with its labels hidden. They get their gold labels, and the untrained
linker is trained on them alone.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.worlds import linked, report
from ducklink import Document, Linker, Mention
from scripts.worlds import WORLDS, Worlds

NINE = (
    "cells",
    "processes",
    "chemicals",
    "phenotypes",
    "threats",
    "westeros",
    "goroda",
    "diagnoses",
    "tumours",
)
RANDOM_FACTOR = 3


def suggested(linker: Linker, gold: Sequence[Document], count: int, *, spans: bool) -> list[Document]:
    """A pick in raw text that is no gold span is labelled as no mention."""
    blind = (
        Document(d.text, [Mention(m.start, m.end) for m in d.mentions] if spans else None, str(place))
        for place, d in enumerate(gold)
    )
    labelled = []
    for document in linker.suggest(blind, count=count, threads=1):
        labels = {(m.start, m.end): m.gold for m in gold[int(document.id)].mentions}
        picks = [(m.start, m.end) for m in document.mentions]
        mentions = [Mention(*span, labels.get(span), rejected=span not in labels) for span in picks]
        labelled.append(replace(document, mentions=mentions))
    return labelled


def at_random(gold: Sequence[Document], count: int, seed: int) -> list[Document]:
    every = [(place, mention) for place, document in enumerate(gold) for mention in document.mentions]
    drawn = defaultdict(list)
    for number in sorted(np.random.default_rng(seed).permutation(len(every))[:count]):
        place, mention = every[number]
        drawn[place].append(Mention(mention.start, mention.end, mention.gold))
    return [Document(gold[place].text, mentions, partial=True) for place, mentions in drawn.items()]


def measure(
    linker: Linker, train: list[Document], test: list[Document], count: int, draws: int, *, spans: bool
) -> Iterator[tuple[str, float]]:
    """Accuracy without NIL if the spans are given, and else F1."""

    def figure(linker: Linker) -> float:
        return linked(linker, test, spans=spans, nil=not spans)["accuracy" if spans else "f1"]

    def after(labels: list[Document]) -> float:
        with tempfile.TemporaryDirectory() as scratch:
            return figure(linker.train(labels, out=Path(scratch, "trained"), threads=1))

    yield "untrained", figure(linker)
    yield f"{count} suggested", after(suggested(linker, train, count, spans=spans))
    if draws:
        more = RANDOM_FACTOR * count
        yield f"{more} at random", fmean(after(at_random(train, more, seed)) for seed in range(draws))


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--dev", action="store_true", help="measure on dev, not on test")
    parser.add_argument("--raw", action="store_true", help="suggest in raw text, and measure on raw text")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--draws", type=int, default=3, help="of random labels")
    parser.add_argument("--worlds", nargs="+", choices=WORLDS, default=NINE)
    arguments = parser.parse_args()
    worlds, figures = Worlds(arguments.data, arguments.linkers), {}
    for name in arguments.worlds:
        world = WORLDS[name]
        if world.train and (world.fully_marked or not arguments.raw):
            corpora = world.train[-1], world.dev[-1] if arguments.dev else world.test[0]
            train, test = (worlds.documents(name, corpus) for corpus in corpora)
            sizes = arguments.count, arguments.draws
            figures[name] = dict(measure(worlds.linker(name), train, test, *sizes, spans=not arguments.raw))
    report("F1 on raw text" if arguments.raw else "Accuracy on given spans", figures, arguments.worlds)


if __name__ == "__main__":
    main()
