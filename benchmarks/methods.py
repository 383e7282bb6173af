"""Compare linkers on the same work: accuracy, training time, speed and size.

python -m benchmarks.methods --data FOLDER --linkers FOLDER [--world NAME] [--train METHOD...] [LINKER...]

Each method named after --train is first trained on the world's training sets, into LINKERS/WORLD-METHOD.
"""

import json
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.rates import linking_rates
from benchmarks.tables import print_table
from ducklink import Document, Linker
from ducklink.evaluation import evaluate
from scripts.worlds import DEV, TEST, TRAIN, Worlds

COLUMNS = (
    "linker",
    "given candidates",
    "given spans",
    "with NIL",
    "ECE",
    "raw text F1",
    "other corpora",
    "training, CPU min",
    "mentions/s",
    "words/s",
    "MB",
)


def timing_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.training.json")


def train(worlds: Worlds, world: str, method: str, threads: int | None) -> Path:
    out, start = worlds.linkers / f"{world}-{method}", worlds.linker(world)
    train, dev = ([worlds.corpus(world, name) for name in names[world]] for names in (TRAIN, DEV))
    began = time.process_time()
    start.train(train, dev, out=out, method=method, threads=threads)
    timing_file(out).write_text(json.dumps({"cpu_seconds": time.process_time() - began}))
    return out


def accuracy_cells(linker: Linker, documents: list[Document], others: Sequence[list[Document]]) -> list[str]:
    """In-KB accuracy is measured without NIL answers; the next two columns allow them."""
    listed = any(m.candidates for document in documents for m in document.mentions or ())
    with_nil = evaluate(linker, documents).figures
    elsewhere = [evaluate(linker, corpus, nil=False).figures["accuracy"] for corpus in others]
    return [
        str(evaluate(linker, documents, given="candidates", nil=False).figures["accuracy"]) if listed else "",
        str(evaluate(linker, documents, nil=False).figures["accuracy"]),
        str(with_nil["accuracy_nil"]),
        f"{with_nil['ece']:.3f}",
        str(evaluate(linker, documents, given="text").figures["f1"]),
        f"{sum(elsewhere) / len(elsewhere):.1f}" if elsewhere else "",
    ]


def cost_cells(linker: Linker, documents: Sequence[Document]) -> list[str]:
    """Speeds are for one warm core, in CPU time."""
    timing = timing_file(linker.path)
    return [
        f"{json.loads(timing.read_text())['cpu_seconds'] / 60:.1f}" if timing.exists() else "",
        *(f"{rate:,.0f}" for rate in linking_rates(linker, documents)),
        f"{sum(file.stat().st_size for file in linker.path.rglob('*') if file.is_file()) / 1e6:,.0f}",
    ]


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="LINKER", help="linkers of the world's KB")
    parser.add_argument("--world", choices=TEST, default="wiki")
    parser.add_argument("--train", nargs="+", default=[], metavar="METHOD")
    parser.add_argument("--threads", type=int, help="for training")
    options = parser.parse_args()
    worlds, world = Worlds(options.data, options.linkers), options.world
    folders = [*options.folders, *(train(worlds, world, method, options.threads) for method in options.train)]
    documents, *others = (worlds.documents(world, name) for name in TEST[world])
    print(f"On {TEST[world][0]}. Mean accuracy on other corpora: {', '.join(TEST[world][1:]) or 'none'}.")
    rows = (
        [linker.path.name, *accuracy_cells(linker, documents, others), *cost_cells(linker, documents)]
        for linker in map(Linker.load, folders)
    )
    print_table(COLUMNS, rows)


if __name__ == "__main__":
    main()
