"""The user's own table with each row's match beside it. Its cells keep their types."""

import datetime
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

import polars as pl
import pyarrow as pa
from pyarrow import parquet

from ducklink.formats import spreadsheets
from ducklink.formats.cell_text import as_text
from ducklink.formats.corpus import rows
from ducklink.formats.corpus.jsonl import JsonObject
from ducklink.formats.corpus.options import OutputFormat
from ducklink.formats.corpus.table import Block, Column
from ducklink.formats.text_types import TextType


class MatchedTable:
    """Keeps the rows on disk as they are read, for their columns are known only once all have been."""

    def __init__(self, spool: IO[bytes], added: Sequence[str]) -> None:
        """`spool` is a private temporary file, and `added` names the fields of a record to add."""
        self._spool, self._added, self._blocks = spool, added, 0
        self._types: dict[str, set[pa.DataType]] = {}
        self._text_types: dict[str, TextType] = defaultdict(TextType)
        self._sources: dict[str, set[str | None]] = {"file": set(), "sheet": set()}

    def keep(self, block: Block) -> None:
        for name, column in block.columns.items():
            self._types.setdefault(name, set()).add(_as_array(column).type)
            if not block.has_types:
                self._text_types[name].see(pl.Series(column))
        for name, seen in self._sources.items():
            seen.add(getattr(block, name))
        pickle.dump(block, self._spool)
        self._blocks += 1

    def write(self, records: Iterable[JsonObject], output: IO[bytes], form: OutputFormat) -> None:
        """`records` has the match of each row that was kept."""
        sources = [name for name, seen in self._sources.items() if len(seen) > 1]
        names = [*sources, *rows.renamed(list(self._types), [*sources, *self._added]), *self._added]
        blocks = self._columns(iter(records), sources, parse=form is OutputFormat.XLSX)
        if form is OutputFormat.PARQUET:
            types = [pa.string() for _ in sources] + [*map(_common_type, self._types.values())]
            schema = pa.schema(zip(names, [*types, *map(rows.type_of, self._added)], strict=True))
            with parquet.ParquetWriter(output, schema) as writer:
                for columns in blocks:
                    writer.write_table(pa.table([*map(_as_type, columns, schema.types)], schema=schema))
        else:
            write = spreadsheets.write_xlsx if form is OutputFormat.XLSX else spreadsheets.write_csv
            write(names, (row for block in blocks for row in zip(*map(_values, block), strict=True)), output)

    def _columns(
        self, records: Iterator[JsonObject], sources: Sequence[str], *, parse: bool
    ) -> Iterator[list[Column]]:
        self._spool.seek(0)
        for _ in range(self._blocks):
            block: Block = pickle.load(self._spool)
            count = len(next(iter(block.columns.values())))
            if parse and not block.has_types:
                for name, column in block.columns.items():
                    parser = self._text_types[name].parser()
                    block.columns[name] = [parser(cell) if cell else None for cell in _values(column)]
            # What only the mention holds, such as its alternatives, stands beside the match.
            matches = [{**next(iter(one["mentions"]), {}), **one} for one in islice(records, count)]
            yield [
                *([getattr(block, name)] * count for name in sources),
                *(block.columns.get(name, [None] * count) for name in self._types),
                *([match.get(name) for match in matches] for name in self._added),
            ]


def _values(column: Column) -> list[Any]:
    # Arrow itself refuses to round nanoseconds to Python's microseconds.
    return column if isinstance(column, list) else pl.Series(column).to_list()


def _as_array(column: Column) -> pa.Array:
    """A workbook's or JSON's values, by their common type, or else as text."""
    if not isinstance(column, list):
        return column
    kinds = {*map(type, column)} - {type(None)}
    if kinds == {datetime.date, datetime.datetime}:  # A workbook's midnight is read as a date.
        return pa.array([cell and datetime.datetime.fromisoformat(cell.isoformat()) for cell in column])
    if len(kinds) < 2 or kinds == {int, float}:
        try:
            if "struct" not in str((array := pa.array(column)).type):
                return array
        except (pa.ArrowException, OverflowError):
            pass
    return _as_texts(column)


def _as_texts(column: Column) -> pa.Array:
    return pa.array([None if cell is None else as_text(cell) for cell in _values(column)], pa.string())


def _common_type(types: set[pa.DataType]) -> pa.DataType:
    try:
        schemas = [pa.schema({"column": kind}) for kind in types]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()


def _as_type(column: Column, wanted: pa.DataType) -> pa.Array:
    if isinstance(column, list) and wanted == rows.type_of("alternatives"):
        return pa.array(column, wanted)
    array = _as_array(column)
    if array.type != wanted and wanted == pa.string():
        return _as_texts(column)
    return array.cast(wanted, safe=False)
