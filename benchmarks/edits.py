"""Time `add`, `remove` and `compact` from the command line, on a copy of the wiki linker.

python -m benchmarks.edits LINKER
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from ducklink import Linker
from ducklink.kb.segment import STATISTICS

_ENTITIES, _EDGES_EACH, _ROUNDS = 100, 5, 3


def timed(label: str, *arguments: object) -> None:
    def children() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cpu, wall = children(), time.perf_counter()
    program = Path(sys.executable).with_name("ducklink")
    subprocess.run([program, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    print(f"| {label} | {children() - cpu:.2f} | {time.perf_counter() - wall:.2f} |", flush=True)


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linker", type=Path)
    parser.add_argument("--compact", action="store_true", help="time a compaction too")
    arguments = parser.parse_args()
    linker = Linker.load(arguments.linker)
    by_links = np.argsort(-linker.store.base.part["statistics"][:, STATISTICS.index("in_degree")])
    hubs, rest = by_links[:_ENTITIES], np.random.default_rng(0).choice(by_links[_ENTITIES:], _ENTITIES, False)
    print("| Edit | CPU seconds | Wall seconds |\n|---|---|---|")
    with tempfile.TemporaryDirectory(dir=arguments.linker.parent) as scratch:
        copy = shutil.copytree(arguments.linker, Path(scratch, "linker"), copy_function=os.link)
        for number in range(1, _ROUNDS + 1):
            timed(
                f"add 100, round {number}",
                "add",
                copy,
                write_additions(linker, Path(scratch, str(number)), number),
            )
        for label, rows in (("100 at random", rest), ("the 100 most linked", hubs)):
            timed(f"remove {label}", "remove", copy, "--", *linker.store.values("id", rows))
        if arguments.compact:
            timed("compact", "compact", copy)


if __name__ == "__main__":
    main()
