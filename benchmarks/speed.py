"""Time the product as users call it: building, starting, and linking inputs of very different shapes."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.interfaces.inputs import SENTENCE, joined
from benchmarks.odd_kbs import NAME, ODD_KBS
from benchmarks.processes import DUCKLINK, cost_of
from benchmarks.tables import print_table
from ducklink import Document, Linker, Mention
from scripts.worlds import TEST, Worlds


def run(*arguments: object, **variables: str) -> tuple[float, str]:
    """The command's seconds, and its peak resident memory."""
    cost = cost_of(DUCKLINK, *arguments, **variables)
    return cost.wall_seconds, f"{cost.megabytes:,.0f} MB"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def building(worlds: Worlds, scratch: Path) -> Iterator[list[object]]:
    cold = {"NUMBA_CACHE_DIR": str(scratch / "kernels")}
    for title, world in (("wiki, compiling every kernel", "wiki"), *((w, w) for w in TEST)):
        took, peak = run("build", worlds.data / world / "kb", "--out", scratch / world, **cold)
        size = sum(file.stat().st_size for file in (scratch / world).rglob("*")) / 2**20
        yield [title, f"{took:.0f} s", peak, f"{size:,.0f} MB"]


def starting(worlds: Worlds, scratch: Path) -> Iterator[list[object]]:
    for folder in (worlds.linkers / name for name in ("wiki", "wiki-trained")):
        if folder.exists():
            runs = [run("link", folder, "--text", SENTENCE) for _ in range(6)][1:]
            yield [folder.name, f"{statistics.median(took for took, _ in runs):.2f} s", runs[-1][1]]
    took, peak = run(
        "link", worlds.linkers / "wiki", "--text", SENTENCE, NUMBA_CACHE_DIR=str(scratch / "none")
    )
    yield ["wiki, compiling the linking kernels", f"{took:.0f} s", peak]


def shapes(worlds: Worlds, scratch: Path) -> Iterator[list[object]]:
    wiki = worlds.linker("wiki")
    wiki.warm_up()
    yield [
        "one sentence, `Linker.link`",
        f"{1000 * statistics.median(seconds(lambda: wiki.link(SENTENCE)) for _ in range(300)):.1f} ms",
    ]
    book = joined(worlds.documents("wiki", "cweb")).text
    for text in (book[: len(book) // 10], book):
        yield [
            f"one document of {len(text.split()):,} words",
            f"{seconds(lambda text=text: wiki.link(text)):.1f} s",
        ]
    names = pl.read_parquet(worlds.data / "places" / "kb" / "entities.parquet").sample(
        1_000_000, with_replacement=True, seed=0
    )
    names.select(text=pl.format("Shipped to {}", "name")).write_ndjson(scratch / "rows.jsonl")
    took, peak = run(
        "link", worlds.linker("places").path, scratch / "rows.jsonl", "--out", scratch / "linked.jsonl"
    )
    yield ["a million short rows, `ducklink link`", f"{took:.0f} s, {peak}"]
    yield from _odd_kbs(scratch)


def _odd_kbs(scratch: Path) -> Iterator[list[object]]:
    titles = {
        "twenty": "a KB of 20 entities",
        "namesakes": "a name with 10,000 entities",
        "hub": "a hub with a million edges",
    }
    # The span is given, so that it is resolved whatever mention detection makes of it.
    texts = [Document(f"{NAME} is near Node {number}.", [Mention(0, len(NAME))]) for number in range(1, 2001)]
    for kb, title in titles.items():
        built = seconds(partial(Linker.build, *ODD_KBS[kb](), out=scratch / "odd"))
        linker = Linker.load(scratch / "odd")
        linked = seconds(lambda linker=linker: list(linker.link_many(texts, threads=1)))
        yield [title, f"built in {built:.1f} s; {len(texts) / linked:,.0f} sentences a second"]
        shutil.rmtree(scratch / "odd")


def main() -> None:
    tables = {
        "building": (building, ["`ducklink build`", "time", "peak memory", "folder"]),
        "starting": (starting, ["From process start to the first answer", "time", "peak memory"]),
        "shapes": (shapes, ["Input", "time"]),
    }
    parser = Worlds.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=list(tables), default=list(tables))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.linkers) as scratch:
        for measure, header in (tables[name] for name in arguments.only):
            print_table(header, measure(Worlds(arguments.data, arguments.linkers), Path(scratch)))


if __name__ == "__main__":
    main()
