"""Accuracy, speed and memory of ducklink and its peers, side by side on each world. Needs Linux and uv.

python -m benchmarks.peers --data FOLDER --linkers FOLDER --work FOLDER [--peers NAME...] [--worlds NAME...]

ducklink is measured as LINKERS/WORLD and, if it is there, LINKERS/WORLD-trained. The peers' environments
and builds are kept under --work; delete a folder there to have it made again. Two peers need torch:
UV_TORCH_BACKEND=cpu spares them its CUDA build.
"""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.peers.exchange import write_json
from benchmarks.peers.figures import figures
from benchmarks.peers.inputs import export
from benchmarks.peers.runs import Bench, Run
from benchmarks.peers.systems import DUCKLINK, PEERS
from benchmarks.peers.tables import markdown
from scripts.worlds import TEST, Worlds


def parse_options() -> argparse.Namespace:
    parser, cores = Worlds.parser(__doc__), sorted(os.sched_getaffinity(0))
    parser.add_argument("--work", type=Path, required=True, help="for environments, builds and results.json")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--worlds", nargs="+", choices=TEST, default=list(TEST))
    parser.add_argument(
        "--cores", nargs="+", type=int, choices=cores, default=cores[:2], help="one run at a time on each"
    )
    parser.add_argument(
        "--time-builds",
        action="store_true",
        help="also build and train ducklink once under --work, only to learn how long that takes",
    )
    return parser.parse_args()


def plan(options: argparse.Namespace) -> list[Run]:
    runs = []
    for world in options.worlds:
        for trained in (False, True):
            ours = [Run(DUCKLINK, world, trained, raw_text) for raw_text in (False, True)]
            runs += [run for run in ours if (options.linkers / run.variant).exists()]
            runs += [Run(PEERS[name], world, trained) for name in options.peers]
    return list(dict.fromkeys(runs))


def main() -> None:
    options = parse_options()
    worlds = Worlds(options.data.absolute(), options.linkers.absolute())
    bench = Bench(options.work.absolute(), worlds.linkers, sorted(set(options.cores)))
    for world in options.worlds:
        worlds.linker(world)  # Builds it if it is not there.
        export(worlds, world, bench.inputs(world))
    runs = plan(options)
    bench.build([run for run in runs if run.system is not DUCKLINK or options.time_builds])
    reports = bench.measure(runs)
    rows = [figures(worlds, run, reports) | {"build": bench.build_seconds(run)} for run in reports]
    write_json(bench.work / "results.json", {"runs": rows, "failures": bench.failures})
    print(markdown(rows, dict.fromkeys(run.system for run in reports)))
    if bench.failures:
        sys.exit("\n".join(f"{name} failed. {reason}" for name, reason in bench.failures.items()))


if __name__ == "__main__":
    main()
