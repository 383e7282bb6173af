"""Where readers put their rows: Parquet files in a scratch folder, so that memory stays bounded."""

import math
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import Any

import polars as pl

from ducklink.formats.delimited import text_lists
from ducklink.formats.files import listed
from ducklink.formats.grid import LINE
from ducklink.kb.schema import SCHEMAS, TableName

SOURCE = "__source__"
"""The number of the source that a row came from. The lowest wins when rows are merged."""

RANGE_ROWS = 250_000
"""About how many rows are sorted or grouped in memory at once."""

_OVERSHOOT = 1.5
_SAMPLES_PER_RANGE = 100
# Every batch writes a file for each range, so past this many, ranges are split again instead.
_MAX_RANGES = 64
_BUFFERED_ROWS = 50_000


class RowBuffer:
    """Collects rows, as tuples in the order of `schema`, and hands them on in batches."""

    def __init__(
        self, schema: pl.Schema, sink: Callable[[pl.DataFrame], None], rows: int = _BUFFERED_ROWS
    ) -> None:
        self._schema = schema
        self._sink = sink
        self._limit = rows
        self._rows: list[tuple[Any, ...]] = []

    def __enter__(self) -> "RowBuffer":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            self.flush()

    def add(self, *row: Any) -> None:
        self._rows.append(row)
        if len(self._rows) >= self._limit:
            self.flush()

    def extend(self, rows: Iterable[tuple[Any, ...]]) -> None:
        self._rows.extend(rows)
        if len(self._rows) >= self._limit:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            columns = {}
            for at, (name, kind) in enumerate(self._schema.items()):
                values = list(map(itemgetter(at), self._rows))
                columns[name] = text_lists(values) if kind == pl.List else pl.Series(values, dtype=kind)
            self._rows.clear()
            self._sink(pl.DataFrame(columns))


class Parts:
    """One table on disk, in the order in which its batches were added."""

    def __init__(self, folder: Path, schema: pl.Schema) -> None:
        self.schema = schema
        self._folder = Path(tempfile.mkdtemp(dir=folder))
        self._paths: list[Path] = []

    def add(self, rows: pl.DataFrame | pl.LazyFrame) -> None:
        """Write a batch. Columns that it lacks are null."""
        path = self._folder / f"{len(self._paths)}.parquet"
        present = rows.collect_schema()
        rows.lazy().select(
            (pl.col(name) if name in present else pl.lit(None)).cast(kind).alias(name)
            for name, kind in self.schema.items()
        ).sink_parquet(path, compression="lz4", statistics=False)
        self._paths.append(path)

    def scan(self) -> pl.LazyFrame:
        if not self._paths:
            return pl.LazyFrame(schema=self.schema)
        return pl.scan_parquet(self._paths, glob=False, hive_partitioning=False)

    def buffer(self, rows: int = _BUFFERED_ROWS) -> RowBuffer:
        return RowBuffer(self.schema, self.add, rows)

    def batches(self) -> Iterator[pl.DataFrame]:
        for path in self._paths:
            yield pl.read_parquet(path, glob=False)

    def discard(self) -> None:
        shutil.rmtree(self._folder)


class Spill:
    """The rows read so far from all sources, spilled to disk, and the notes for the report."""

    def __init__(self, scratch: Path) -> None:
        scratch.mkdir(parents=True, exist_ok=True)
        self.folder = scratch.resolve()
        self.labels: list[str] = []
        """What to call each source in a message."""
        self.columns_found: set[str] = set()
        """The `column_key` of each column, and of each mapped predicate, that a source has."""
        self._parts = {table: self.new_parts(_spilled_schema(table)) for table in SCHEMAS}
        self._scans: dict[TableName, list[pl.LazyFrame]] = defaultdict(list)
        self._read: list[str] = []
        self._notes: dict[str, None] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first_lines: dict[tuple[str, str], int | None] = {}

    def new_parts(self, schema: pl.Schema) -> Parts:
        return Parts(self.folder, schema)

    def begin_source(self, label: str) -> None:
        """Later rows and notes belong to `label`."""
        self.labels.append(self.shown(label))

    def shown(self, label: object) -> str:
        """What to call a file in a message. One that was unpacked here goes by its place in its archive."""
        path = Path(str(label))
        return str(
            Path(*path.relative_to(self.folder).parts[1:]) if path.is_relative_to(self.folder) else label
        )

    def record_read(self, label: object, contents: str) -> None:
        """List a file or a sheet in the report."""
        self._read.append(f"{self.shown(label)} ({contents})")

    def add(self, table: TableName, rows: pl.DataFrame | pl.LazyFrame) -> None:
        """Rows of the current source. Ids may repeat, and then merge, only in rows without `LINE`."""
        self._parts[table].add(rows.with_columns(pl.lit(len(self.labels) - 1).alias(SOURCE)))

    def buffer(self, table: TableName) -> RowBuffer:
        return RowBuffer(
            SCHEMAS[table], partial(self.add, table), 10_000 if table == "entities" else _BUFFERED_ROWS
        )

    def add_in_place(self, table: TableName, rows: pl.LazyFrame) -> None:
        """Aliases or edges that need no change, and so no copy."""
        self._scans[table].append(rows)

    def scan(self, table: TableName) -> pl.LazyFrame:
        return pl.concat([self._parts[table].scan(), *self._scans[table]])

    def note(self, sentence: str) -> None:
        self._notes[f"{self.labels[-1]}: {sentence}"] = None

    def left_out(self, what: str, number: int = 1, first_line: int | None = None) -> None:
        """Count things of the current source that are not used. `what` is a plural, with the reason."""
        if number:
            self._counts[self.labels[-1], what] += number
            self._first_lines.setdefault((self.labels[-1], what), first_line)

    def notes(self) -> tuple[str, ...]:
        """The report's sentences: what was read, then what was not."""
        counted = []
        for (label, what), number in self._counts.items():
            line = self._first_lines[label, what]
            counted.append(
                f"{label}: Left out {what}: {number:,}{f', first on line {line}' if line else ''}."
            )
        read = [f"Read {listed(self._read)}."] if self._read else []
        return (*read, *self._notes, *counted)


def _spilled_schema(table: TableName) -> pl.Schema:
    if table in ("aliases", "edges"):
        return SCHEMAS[table]
    return pl.Schema({**SCHEMAS[table], SOURCE: pl.Int32(), LINE: pl.Int64()})


def in_ranges(rows: pl.LazyFrame, key: str, folder: Path) -> Iterator[pl.DataFrame]:
    """`rows` in pieces that fit in memory, in rising ranges of `key`. Within one, rows keep their order."""
    total = rows.select(pl.len()).collect().item()
    bounds = _bounds(rows.select(key), total) if total > RANGE_ROWS * _OVERSHOOT else None
    if bounds is None or bounds.is_empty():
        yield rows.collect()
        return
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        for paths in _distribute(rows, key, bounds, Path(temporary)):
            yield from in_ranges(pl.scan_parquet(paths, glob=False, hive_partitioning=False), key, folder)


def _bounds(keys: pl.LazyFrame, total: int) -> pl.Series:
    """The key at which each range but the first starts. Never the lowest, so that splitting ends."""
    ranges = min(math.ceil(total / RANGE_ROWS), _MAX_RANGES)
    step = max(total // (ranges * _SAMPLES_PER_RANGE), 1)
    sample = []
    for batch in keys.collect_batches(chunk_size=RANGE_ROWS):
        # As Python values, since a sample of a string column would keep all of its bytes alive.
        sample += batch.to_series().gather_every(step).to_list()
    sample.sort()
    starts = {sample[len(sample) * at // ranges] for at in range(1, ranges)} - {sample[0]}
    # One key may fill most of the rows, and then gets a range of its own.
    bounds = sorted(starts) or [value for value in sample if value != sample[0]][:1]
    return pl.Series(bounds, dtype=keys.collect_schema().dtypes()[0])


def looked_up(rows: pl.LazyFrame, table: pl.LazyFrame, key: str, folder: Path) -> Iterator[pl.DataFrame]:
    """A left join in pieces, for when neither side fits in memory. Of a key's rows, the first counts."""
    own, theirs = rows.collect_schema().names(), table.collect_schema().names()
    both = pl.concat([table.with_columns(__table__=True), rows.with_columns(__table__=False)], how="diagonal")
    for piece in in_ranges(both, key, folder):
        answers = piece.filter("__table__").select(theirs).unique(key, keep="first")
        yield piece.filter(~pl.col("__table__")).select(own).join(answers, key, "left", maintain_order="left")


def _distribute(rows: pl.LazyFrame, key: str, bounds: pl.Series, folder: Path) -> Sequence[list[Path]]:
    ranges: dict[int, list[Path]] = defaultdict(list)
    numbers = count()
    for batch in rows.collect_batches(chunk_size=RANGE_ROWS):
        places = bounds.search_sorted(batch[key], side="right").alias("__range__")
        pieces = batch.with_columns(places).partition_by("__range__", as_dict=True, include_key=False)
        for (place,), piece in pieces.items():
            ranges[place].append(folder / f"{next(numbers)}.parquet")
            piece.write_parquet(ranges[place][-1], compression="lz4", statistics=False)
    return [ranges[place] for place in sorted(ranges)]
