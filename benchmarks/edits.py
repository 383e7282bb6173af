"""Time `add`, `remove` and `compact` from the command line, on a copy of the wiki linker.

python -m benchmarks.edits LINKER
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.processes import DUCKLINK, cost_of
from benchmarks.tables import print_table
from ducklink import Linker
from ducklink.kb.segment import STATISTICS

_ENTITIES, _EDGES_EACH, _ROUNDS = 100, 5, 3


def timed(label: str, *arguments: object) -> list[str]:
    cost = cost_of(DUCKLINK, *arguments)
    return [label, f"{cost.cpu_seconds:.2f}", f"{cost.wall_seconds:.2f}"]


def write_additions(linker: Linker, folder: Path, number: int) -> Path:
    """New entities with real descriptions, whose edges lead where real edges do: often to hubs."""
    store, random = linker.store, np.random.default_rng(number)
    models = random.choice(store.rows, _ENTITIES, replace=False)
    ids = [f"new-{number}-{place}" for place in range(_ENTITIES)]
    names = [f"{name} Society" for name in store.values("name", models)]
    objects = store.base.edges.objects
    folder.mkdir()
    entities = {"id": ids, "name": names, "description": store.values("description", models)}
    edges = {
        "subject": ids * _EDGES_EACH,
        "object": store.values("id", random.choice(objects[objects >= 0], _ENTITIES * _EDGES_EACH)),
    }
    for name, columns in (("entities", entities), ("edges", edges)):
        pl.DataFrame(columns).write_csv(folder / f"{name}.csv")
    return folder


def edits(linker: Linker, scratch: Path, compact: bool) -> Iterator[list[str]]:
    by_links = np.argsort(-linker.store.base.part["statistics"][:, STATISTICS.index("in_degree")])
    hubs, rest = by_links[:_ENTITIES], np.random.default_rng(0).choice(by_links[_ENTITIES:], _ENTITIES, False)
    copy = shutil.copytree(linker.path, scratch / "linker", copy_function=os.link)
    for number in range(1, _ROUNDS + 1):
        additions = write_additions(linker, scratch / str(number), number)
        yield timed(f"add 100, round {number}", "add", copy, additions)
    for label, rows in (("100 at random", rest), ("the 100 most linked", hubs)):
        yield timed(f"remove {label}", "remove", copy, "--", *linker.store.values("id", rows))
    if compact:
        yield timed("compact", "compact", copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linker", type=Path)
    parser.add_argument("--compact", action="store_true", help="time a compaction too")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.linker.parent) as scratch:
        rows = edits(Linker.load(arguments.linker), Path(scratch), arguments.compact)
        print_table(["Edit", "CPU seconds", "Wall seconds"], rows)


if __name__ == "__main__":
    main()
