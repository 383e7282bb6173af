"""The paper's tables 3 and 8: train on Wikipedia, fine-tune on AIDA, and test each on six corpora.

python -m benchmarks.duck --data FOLDER --linkers FOLDER [--presets NAME...] [--seeds N] [--jobs N]

Trained linkers and their figures are kept in the linkers' folder, so a second run only does what is missing.
"""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.tables import print_table
from ducklink import Linker
from ducklink.evaluation import score_links
from ducklink.records import Document, Mention
from scripts.worlds import Worlds

CORPORA = ("aida-test", "msnbc", "aquaint", "ace2004", "cweb", "wned-wiki")
TRAINING = ("wikipedia", "aida")
WHOLE_KB = {"search": "kb", "fine_tuning": {"epochs": 0}, "dev_mentions": 300}
"""Changes nothing but where the linker looks."""


def accuracy(linker: Linker, documents: list[Document], *, lists: bool, threads: int) -> float:
    """On the mentions whose entity is in the KB, with the corpus's candidates if it has any and `lists`."""
    asked = []
    for document in documents:
        mentions = [m for m in document.mentions if any(linker.resolve(m.gold))]
        if not lists:
            mentions = [Mention(m.start, m.end, m.gold) for m in mentions]
        asked.append(Document(document.text, mentions))
    links = list(linker.link_many(asked, nil=False, threads=threads))
    return score_links(asked, links, linker.resolve)["accuracy"]


def run(data: Path, linkers: Path, threads: int, preset: str, seed: int) -> dict[str, dict[str, Any]]:
    """The figures of each row that this preset and seed give."""
    worlds, rows = Worlds(data, linkers), {}

    def trained(source: Linker, name: str, corpus: str, config: dict[str, Any]) -> Linker:
        folder = linkers / f"duck {name} {seed}".replace(",", "").replace(" ", "-")
        record = folder.with_suffix(".json")
        if not record.exists():
            train, dev = (worlds.corpus("wiki", f"{corpus}-{split}") for split in ("train", "dev"))
            start = time.perf_counter()
            options = {"preset": preset, "config": config, "seed": seed, "threads": threads}
            linker = source.train(dev if config else train, dev, out=folder, method="duck", **options)
            figures = {"seconds": round(time.perf_counter() - start), "report": linker.report}
            for test in CORPORA:
                figures[test] = accuracy(
                    linker, worlds.documents("wiki", test), lists=not config, threads=threads
                )
            record.write_text(json.dumps(figures))
        rows[name] = json.loads(record.read_text())
        return Linker.load(folder)

    linker = worlds.linker("wiki")
    for corpus in TRAINING:
        linker = trained(linker, f"{corpus}, {preset}", corpus, {})
        if preset == "default":
            trained(linker, f"{corpus}, no candidates", "wikipedia", WHOLE_KB)
    return rows


def summary(runs: list[dict[str, dict[str, Any]]]) -> Iterator[list[str]]:
    """Means over the seeds, and the standard deviation of each seed's mean."""
    for name in sorted({name for rows in runs for name in rows}, key=lambda name: name.startswith("aida")):
        table = np.array([[rows[name][corpus] for corpus in CORPORA] for rows in runs if name in rows])
        spread = f" ± {table.mean(axis=1).std(ddof=1):.1f}" if len(table) > 1 else ""
        yield [name, *(f"{value:.1f}" for value in table.mean(axis=0)), f"{table.mean():.1f}{spread}"]


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--presets", nargs="+", default=["default", "no-types", "cartesian"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument("--threads", type=int, default=1, help="for each run")
    args = parser.parse_args()
    Worlds(args.data, args.linkers).linker("wiki")
    presets, seeds = zip(
        *((preset, seed) for preset in args.presets for seed in range(args.seeds)), strict=True
    )
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        runs = list(pool.map(partial(run, args.data, args.linkers, args.threads), presets, seeds))
    for rows, seed in zip(runs, seeds, strict=True):
        for name, figures in rows.items():
            print(f"{name}, seed {seed}, {figures['seconds']} s\n{figures['report']}\n")
    print_table(["Trained on, model", *CORPORA, "Mean"], summary(runs))


if __name__ == "__main__":
    main()
