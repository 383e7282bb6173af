"""Write a linker's KB as tables that `build` reads, and its labels as a file that `train` reads."""

import json
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from ducklink._core.progress import counted
from ducklink.errors import InputError
from ducklink.kb import frames
from ducklink.kb.rules import Rules
from ducklink.kb.schema import SCHEMAS, TableName
from ducklink.kb.store import Store
from ducklink.lifecycle.labels import HeldLabels, SetAside
from ducklink.records import DEFAULT_BASE_IRI
from ducklink.storage.atomic import publish
from ducklink.storage.checksums import Checksum
from ducklink.storage.draft import reporting_a_full_disk
from ducklink.storage.parts import MANIFEST, save_json
from ducklink.storage.permissions import limit_to

_LABELS, _RECEIPT = "labels.jsonl", ".ducklink-export.json"
_STAGING = ".ducklink-export-"


@dataclass(frozen=True)
class ExportReport:
    """How many rows each file of an export has."""

    entities: int
    aliases: int
    edges: int
    relations: int
    labels: int
    """Distinct pairs of a name and an entity."""

    def __str__(self) -> str:
        counts = [counted(getattr(self, table), table) for table in SCHEMAS]
        return ", ".join([*counts, counted(self.labels, "labelled names")]) + "."


def export(store: Store, out: Path) -> ExportReport:
    """Write `store` to the folder `out`, which must be new, empty, or an earlier export left as it was."""
    earlier, existed = _earlier_export(out), out.exists()
    out.mkdir(parents=True, exist_ok=True)
    if not existed and store.snapshot.path.exists():
        limit_to(out, store.snapshot.path)
    try:
        with reporting_a_full_disk(out), TemporaryDirectory(prefix=_STAGING, dir=out) as scratch:
            staging = Path(scratch)
            report = _write(store, staging)
            save_json(staging / _RECEIPT, {file.name: str(Checksum.of(file)) for file in staging.iterdir()})
            _move_in(staging, out, earlier, store.snapshot.path)
    except BaseException:
        if not existed:
            shutil.rmtree(out, ignore_errors=True)
        raise
    return report


def _earlier_export(out: Path) -> list[Path]:
    """The files to replace. A table of the user's would be lost, or be read along with the export."""
    if not out.exists():
        return []
    if out.is_dir():
        files = list(out.glob("[!.]*"))
        written = json.loads((out / _RECEIPT).read_bytes()) if (out / _RECEIPT).exists() else {}
        if all(file.is_file() and written.get(file.name) == str(Checksum.of(file)) for file in files):
            return files
    raise InputError(
        "This holds something that `export` did not write, so it is left alone. Choose a new folder.",
        path=out,
    )


def _move_in(staging: Path, out: Path, earlier: list[Path], linker: Path) -> None:
    """A new file is no more open than the linker. One that replaces a file gets that file's permissions."""
    for file in earlier:
        if not (staging / file.name).exists():
            file.unlink()
    for file in list(staging.iterdir()):
        for like in filter(Path.exists, (linker, linker / MANIFEST)):
            limit_to(file, like)
        publish(file, out / file.name)


def _write(store: Store, folder: Path) -> ExportReport:
    batches = frames.row_batches(store)
    ids = frames.records(store, np.arange(store.rows), ["id"])["id"]
    outside, relations = (frames.table(store, name) for name in ("outside", "relations"))
    living = [np.setdiff1d(rows, store.removed_rows, assume_unique=True) for rows in batches]
    tables: dict[TableName, Iterable[pl.DataFrame]] = {
        "entities": (_entities(store, frames.records(store, rows)) for rows in living),
        "aliases": chain(
            (_aliases(frames.records(store, rows, ["id", "aliases", "alias_counts"])) for rows in living),
            [_rules(store)],
        ),
        "edges": (
            frames.edges_by_id(frames.edge_table(store, rows), ids, outside, relations) for rows in living
        ),
        "relations": [relations],
    }
    counts: dict[str, int] = {
        table: _write_table(folder / f"{table}.parquet", rows) for table, rows in tables.items()
    }
    lines = list(_label_lines(store))
    if lines:
        (folder / _LABELS).write_text("".join(lines), encoding="utf-8")
    return ExportReport(**counts, labels=len(lines))


def _entities(store: Store, records: pl.DataFrame) -> pl.DataFrame:
    """IRIs that come from `--base-iri` are written out, since no table holds that setting."""
    if store.base_iri != DEFAULT_BASE_IRI:
        iris = pl.Series([store.base_iri + quote(id, safe="") for id in records["id"]], dtype=pl.String)
        records = records.with_columns(pl.col("uri").fill_null(iris))
    return records.select(SCHEMAS["entities"].names()).drop("aliases")


def _aliases(records: pl.DataFrame) -> pl.DataFrame:
    lists = records.select(entity="id", alias="aliases", count="alias_counts")
    return lists.explode("alias", "count").drop_nulls("alias").with_columns(rule=pl.lit(None, pl.String))


def _rules(store: Store) -> pl.DataFrame:
    rows = [(rule.entity, rule.alias, None, rule.kind) for rule in Rules.load(store.snapshot)]
    return pl.DataFrame(rows, SCHEMAS["aliases"], orient="row")


def _write_table(path: Path, batches: Iterable[pl.DataFrame]) -> int:
    """Write a Parquet file if there are any rows, and return their number."""
    tables = (batch.to_arrow(compat_level=pl.CompatLevel.oldest()) for batch in batches if len(batch))
    if (first := next(tables, None)) is None:
        return 0
    count = 0
    with pq.ParquetWriter(path, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table)
            count += len(table)
    return count


def _label_lines(store: Store) -> Iterator[str]:
    """A linker keeps the labelled names and not their documents, so each name is a document of its own."""
    held, aside = HeldLabels.load(store.snapshot).table(), SetAside.load(store.snapshot)
    held = held.filter(~pl.col("row").is_in(store.removed_rows))
    known, waiting = held.filter(pl.col("row") >= 0), aside.labels.table()
    labels = [
        known.with_columns(entity=frames.ids_of(store, known["row"].to_numpy())),
        waiting.with_columns(entity=pl.Series(aside.ids, dtype=pl.String).gather(waiting["row"])),
        held.filter(pl.col("row") < 0),
    ]
    for name, _, documents, entity in pl.concat(labels, how="diagonal").sort("name", "entity").iter_rows():
        mention = {"start": 0, "end": len(name), "entity": entity}
        line = {"text": name, "mentions": [mention], "partial": True, "documents": documents}
        yield json.dumps(line, ensure_ascii=False) + "\n"
