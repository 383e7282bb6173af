"""What labels and each kind of evidence are worth: the learning curve, and the ranker without each kind.

Both use one train corpus a world (aida-train for wiki), and report accuracy with gold spans and no NIL.
"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.tables import print_table
from ducklink import Document
from ducklink.evaluation import evaluate, score_links
from ducklink.features.registry import FAMILIES, NAME
from ducklink.mentions.detector import Detector
from ducklink.methods.hybrid import training
from ducklink.pipeline import LinkOptions, Pipeline
from ducklink.storage.draft import drafting
from ducklink.training.job import Job
from scripts.worlds import DEV, TEST, TRAIN, Worlds

SIZES = (50, 200, 1000)


def first_mentions(documents: Sequence[Document], count: int, seed: int) -> list[Document]:
    """Whole documents in a seeded order, until they hold `count` mentions."""
    shuffled = [documents[place] for place in np.random.default_rng(seed).permutation(len(documents))]
    return shuffled[: np.searchsorted(np.cumsum([len(d.mentions) for d in shuffled]), count) + 1]


def curve(worlds: Worlds, world: str, corpus: str, scratch: Path) -> Iterator[float]:
    linker, train = worlds.linker(world), worlds.documents(world, TRAIN[world][-1])
    linkers = (linker.train(first_mentions(train, size, 0), out=scratch / "curve") for size in SIZES)
    for each in (linker, *linkers):
        yield evaluate(each, worlds.documents(world, corpus), given="spans", nil=False).figures["accuracy"]


def ablations(worlds: Worlds, world: str, corpus: str, scratch: Path) -> Iterator[float]:
    """With all evidence, then without each kind. The evidence is gathered once and the ranker refitted."""
    linker, settings = worlds.linker(world), training.PRESETS["default"]
    train, dev = (worlds.documents(world, split[world][-1]) for split in (TRAIN, DEV))
    documents = worlds.documents(world, corpus)
    blind = [replace(d, mentions=[replace(m, candidates=None) for m in d.mentions]) for d in documents]
    with drafting(scratch / world) as draft:
        job = Job(linker.store, train, dev, "default", {}, 0, 1, draft, draft.scratch)
        material = training.gather(job, settings, np.random.default_rng(0))
        for without in [(), *((kind,) for kind in FAMILIES if kind != NAME)]:
            method = training.fit(job, material, replace(settings, without=without), np.random.default_rng(0))
            links = Pipeline(linker.store, Detector.load(linker.store), method).link(
                blind, LinkOptions(nil=False)
            )
            yield score_links(documents, links, linker.resolve)["accuracy"]


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--dev", action="store_true", help="measure on dev, not on test")
    parser.add_argument("--only", choices=["curve", "ablations"])
    arguments = parser.parse_args()
    worlds = Worlds(arguments.data, arguments.linkers)
    corpora = {world: DEV[world][-1] if arguments.dev else TEST[world][0] for world in TRAIN}
    tables = {
        "curve": (curve, ["Labelled mentions", "0", *map(str, SIZES)]),
        "ablations": (ablations, ["All labels", "all evidence", *(f"no {k}" for k in FAMILIES if k != NAME)]),
    }
    with tempfile.TemporaryDirectory(dir=arguments.linkers) as scratch:
        for measure, header in [tables[arguments.only]] if arguments.only else tables.values():
            print_table(header, ([c, *measure(worlds, w, c, Path(scratch))] for w, c in corpora.items()))


if __name__ == "__main__":
    main()
