"""Accuracy of the default method on the three worlds, untrained and trained.

Trained linkers are kept as LINKERS/WORLD-trained, and made with default settings where they are missing.
"""

import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.tables import print_table
from ducklink import Linker
from ducklink.evaluation import evaluate
from ducklink.storage.draft import drafting
from ducklink.storage.parts import Part
from scripts.worlds import DEV, TEST, TRAIN, Worlds

COLUMNS = {
    "accuracy": ("spans", False, "accuracy"),
    "candidate recall": ("spans", False, "candidate_recall"),
    "given candidates": ("candidates", False, "accuracy"),
    "with NIL": ("spans", True, "accuracy_nil"),
    "calibration error": ("spans", True, "ece"),
    "raw-text F1": ("text", True, "f1"),
}


def figures(worlds: Worlds, linker: Linker, world: str, corpus: str) -> list[object]:
    documents = worlds.documents(world, corpus)
    skipped = set() if corpus.endswith(("-dev", "-test")) and not documents[0].partial else {"text"}
    if not any(mention.candidates for document in documents for mention in document.mentions):
        skipped.add("candidates")
    ways = {(given, nil) for given, nil, _ in COLUMNS.values() if given not in skipped}
    results = {(given, nil): evaluate(linker, documents, given=given, nil=nil).figures for given, nil in ways}
    return [results.get((given, nil), {}).get(key, "") for given, nil, key in COLUMNS.values()]


def with_ranker(linker: Linker, ranker: Path, out: Path) -> Linker:
    with drafting(out) as draft:
        Part(ranker).copy_into(draft.new_part("ranker"))
        draft.keep_rest(linker.store.snapshot)
        draft.publish(linker.store.snapshot.settings)
    return Linker.load(out)


def trained(worlds: Worlds, world: str) -> Linker:
    folder = worlds.linkers / f"{world}-trained"
    if folder.exists():
        return Linker.load(folder)
    train, dev = ([worlds.corpus(world, name) for name in split[world]] for split in (TRAIN, DEV))
    source, wall, cpu = worlds.linker(world), time.perf_counter(), time.process_time()
    linker = source.train(train, dev, out=folder)
    print(
        f"Trained {world} in {time.perf_counter() - wall:.0f} s ({time.process_time() - cpu:.0f} s of CPU)."
    )
    return linker


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--held-out", type=Path, help="the rankers that `fitting.ranker --held-out` wrote")
    parser.add_argument(
        "--trained", action="store_true", help="measure the trained linkers, not the untrained"
    )
    parser.add_argument("--dev", action="store_true", help="measure on dev, not on test")
    parser.add_argument("--worlds", nargs="+", default=list(TRAIN))
    arguments = parser.parse_args()
    worlds, corpora = Worlds(arguments.data, arguments.linkers), DEV if arguments.dev else TEST
    scratch = Path(tempfile.mkdtemp(dir=arguments.linkers))
    variants = {} if arguments.trained else {"Shipped weights": worlds.linker}
    if arguments.held_out:
        variants["Ranker fitted on the other two worlds"] = lambda world: with_ranker(
            worlds.linker(world), arguments.held_out / world, scratch / world
        )
    if arguments.trained:
        variants["Trained"] = lambda world: trained(worlds, world)
    for title, make in variants.items():
        linkers = {world: make(world) for world in arguments.worlds}
        rows = (
            [c, *figures(worlds, linker, world, c)]
            for world, linker in linkers.items()
            for c in corpora[world]
        )
        print_table([title, *COLUMNS], rows)
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
