"""Match a column: how right each status is, the speed beside trigram TF-IDF, memory, and reconciliation."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from fastapi.testclient import TestClient
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors

from benchmarks import baselines
from benchmarks.processes import DUCKLINK, cost_of
from benchmarks.tables import print_table
from benchmarks.worlds import with_a_third_removed
from ducklink import Linker
from ducklink.server.app import create_app
from ducklink.server.settings import Settings
from scripts.worlds import WORLDS, Worlds

_RECORDS = ("products", "organisations", "jobs")
_TERMS = ("cells", "chemicals", "phenotypes", "diseases", "threats", "westeros", "apis")
_PLACES, _TIMED_ROWS, _ROUNDS = 3_000, 2_000, 3


def column_of(worlds: Worlds, name: str, *, dev: bool) -> pl.DataFrame:
    """The distinct `cell`s of a corpus with their labels, `gold`. Places are drawn from their KB."""
    if name == "places":
        table = pl.read_parquet(worlds.data / name / "kb" / "entities.parquet").sample(2 * _PLACES, seed=0)
        region = pl.col("description").str.extract(" in ([^,]+)")
        return table[dev::2].select(cell="name", gold=pl.concat_list("id"), region=region)
    documents = worlds.documents(name, WORLDS[name].dev[-1] if dev else WORLDS[name].test[0])
    rows = dict.fromkeys((d.text[m.start : m.end], m.gold) for d in documents for m in d.mentions)
    return pl.DataFrame({"cell": [cell for cell, _ in rows], "gold": [list(gold) for _, gold in rows]})


def match(linker: Linker, frame: pl.DataFrame) -> pl.DataFrame:
    return linker.match(frame, "cell", context=frame.columns[2:], threads=1)


def statuses(linker: Linker, frame: pl.DataFrame) -> Iterator[str]:
    """For each status, its share of the rows, and how often its candidate is right."""
    matched = match(linker, frame)
    pairs = matched.select("candidate", "gold").iter_rows()
    right = np.array([id is not None and id in linker.resolve(gold) for id, gold in pairs])
    yield f"{len(frame):,}"
    for status in ("match", "review", "none"):
        rows = (matched["status"] == status).to_numpy()
        yield from (f"{100 * rows.mean():.0f}%", f"{100 * right[rows].mean():.1f}" if rows.any() else "")


def columns(worlds: Worlds, *, dev: bool) -> Iterator[list[str]]:
    for name in (*_RECORDS, "places", *_TERMS):
        linker, frame = worlds.linker(name), column_of(worlds, name, dev=dev)
        yield [f"`{name}`", *statuses(linker, frame)]
        if name == "products":
            yield ["with a third of the KB removed", *statuses(with_a_third_removed(linker), frame)]
        if name == "organisations":
            yield [
                "without the rows labelled NIL",
                *statuses(linker, frame.filter(pl.col("gold").list.len() > 0)),
            ]


def speed(worlds: Worlds, name: str) -> list[str]:
    """Distinct rows a second of CPU time. Neither building the linker nor fitting TF-IDF is timed."""
    linker = worlds.linker(name)
    frame = pl.concat(column_of(worlds, name, dev=dev) for dev in (True, False)).unique(
        "cell", maintain_order=True
    )
    frame = frame.head(_TIMED_ROWS)
    cells, names = frame["cell"].to_list(), [name for name, _ in baselines.names_of(linker)]
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    known = vectoriser.fit_transform(names)
    nearest, transposed = NearestNeighbors(n_neighbors=1, metric="cosine").fit(known), known.T.tocsr()
    systems: list[Callable[[], object]] = [
        lambda: match(linker, frame),
        lambda: nearest.kneighbors(vectoriser.transform(cells)),
        lambda: [
            (vectoriser.transform(cells[at : at + 100]) @ transposed).toarray().argmax(axis=1)
            for at in range(0, len(cells), 100)
        ],
    ]
    match(linker, frame.head(100))
    rounds = [[*map(_cpu_seconds, systems)] for _ in range(_ROUNDS)]
    ours, *peers = (len(cells) / statistics.median(seconds) for seconds in zip(*rounds, strict=True))
    return [
        f"`{name}`",
        f"{len(names):,}",
        f"{ours:,.0f}",
        *(f"{p:,.0f} ({ours / p:.1f} times)" for p in peers),
    ]


def _cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def memory(worlds: Worlds, rows: int, suffix: str) -> list[str]:
    """Every row is distinct, so none is answered from memory."""
    places = column_of(worlds, "places", dev=False).sample(rows, with_replacement=True, seed=0)
    table = places.with_row_index().select(
        "cell", region=pl.format("{} {}", pl.col("region").fill_null(""), "index")
    )
    with tempfile.TemporaryDirectory(dir=worlds.linkers) as folder:
        table.write_csv(source := Path(folder, "in.csv"))
        options = "--name-column", "cell", "--threads", 1, "--out", Path(folder, f"out.{suffix}")
        cost = cost_of(DUCKLINK, "link", worlds.linker("places").path, source, *options)
    return [f"{rows:,}", f"`.{suffix}`", f"{cost.cpu_seconds:.0f} s", f"{cost.megabytes:,.0f} MB"]


def reconciled(worlds: Worlds, corpus: str) -> Iterator[list[str]]:
    """Each mention with an entity in the KB is a query, alone or with the names on either side of it."""
    linker, cases = worlds.linker("wiki"), []
    for document in worlds.documents("wiki", corpus):
        names = [document.text[mention.start : mention.end] for mention in document.mentions]
        for at, mention in enumerate(document.mentions):
            if gold := set(linker.resolve(mention.gold)) - {None}:
                cases.append((names[at], [*names[max(at - 1, 0) : at], *names[at + 1 : at + 2]], gold))
    is_id = np.array([id is not None for id in linker.resolve([name for name, _, _ in cases])])
    with TestClient(create_app(Settings(str(linker.path))), "http://localhost") as client:
        for title, count in (("none", 0), ("two names", 2)):
            queries = [
                {"query": name, "limit": 1, "properties": [{"pid": "context", "v": near[:count]}]}
                for name, near, _ in cases
            ]
            leaders = [
                leader
                for at in range(0, len(cases), 50)
                for leader in _leaders(client, queries[at : at + 50])
            ]
            right = np.array(
                [found.get("id") in gold for found, (*_, gold) in zip(leaders, cases, strict=True)]
            )
            matched = np.array([found.get("match", False) for found in leaders])
            counts = matched.sum(), (matched & ~right).sum(), (matched & ~right & is_id).sum()
            yield [title, f"{len(cases):,}", f"{100 * right.mean():.1f}", *(f"{n:,}" for n in counts)]


def _leaders(client: TestClient, queries: list[dict]) -> list[dict]:
    reply = client.post("/reconcile", data={"queries": json.dumps(dict(enumerate(queries)))}).json()
    return [next(iter(answer["result"]), {}) for answer in reply.values()]


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--dev", action="store_true", help="measure the statuses on dev, not on test")
    tables = ["statuses", "speed", "memory", "reconciliation"]
    parser.add_argument("--only", nargs="+", choices=tables, default=tables)
    arguments = parser.parse_args()
    worlds = Worlds(arguments.data, arguments.linkers)
    if "statuses" in arguments.only:
        header = ["Column", "Rows", "`match`", "right", "`review`", "right", "`none`", "right"]
        print_table(header, columns(worlds, dev=arguments.dev))
    if "speed" in arguments.only:
        header = ["KB", "Names", "`match`", "`NearestNeighbors`", "Sparse product"]
        print_table(header, (speed(worlds, name) for name in (*_RECORDS, "places")))
    if "memory" in arguments.only:
        runs = ((100_000, "xlsx"), (1_000_000, "xlsx"))
        print_table(["Rows", "To", "CPU time", "Peak memory"], (memory(worlds, *run) for run in runs))
    if "reconciliation" in arguments.only:
        header = ["Context", "Queries", "Leader right", "`match`", "wrong", "wrong, of names that are ids"]
        print_table(header, reconciled(worlds, "aida-dev" if arguments.dev else "aida-test"))


if __name__ == "__main__":
    main()
