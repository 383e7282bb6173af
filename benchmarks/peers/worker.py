"""One system in a process of its own, pinned to one core. `benchmarks.peers` starts it.

A system is a module with `build(inputs, folder)`, which writes all that it needs into the folder, and
`load(folder)`, which returns a function from texts to answers.
"""

import importlib
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from benchmarks.peers.exchange import Inputs, write_json

RECEIPT = "build.json"


@contextmanager
def stopwatch() -> Iterator[dict[str, float]]:
    seconds: dict[str, float] = {}
    cpu, wall = time.process_time(), time.perf_counter()
    yield seconds
    seconds.update(cpu=time.process_time() - cpu, wall=time.perf_counter() - wall)


def build(system: ModuleType, order: dict[str, Any]) -> None:
    for inputs, trained, folder in order["builds"]:
        Path(folder).mkdir(parents=True, exist_ok=True)
        with stopwatch() as seconds:
            remarks = system.build(Inputs(Path(inputs), trained), Path(folder))
        write_json(Path(folder, RECEIPT), seconds | (remarks or {}))


def measure(system: ModuleType, order: dict[str, Any]) -> None:
    inputs = Inputs(Path(order["inputs"]), trained=False)
    link = getattr(system, order["loader"])(Path(order["folder"]))
    link(inputs.texts("first"))
    load = {"cpu": time.process_time(), "wall": time.monotonic() - order["started"]}
    link(inputs.texts(order["warm_up"]))
    texts = inputs.texts(order["split"])
    with stopwatch() as seconds:
        answers = link(texts)
    write_json(Path(order["out"]), {"load": load, "link": seconds, **memory(), "answers": answers})


def memory() -> dict[str, float]:
    """The peak of resident memory, and what is resident now and not backed by a file."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    fields = {"peak_mb": "VmHWM", "private_mb": "RssAnon"}
    return {name: int(status[field].split()[0]) * 1024 / 1e6 for name, field in fields.items()}


def main() -> None:
    order = json.loads(sys.argv[1])
    os.sched_setaffinity(0, {order["core"]})
    (build if "builds" in order else measure)(importlib.import_module(order["module"]), order)


if __name__ == "__main__":
    main()
