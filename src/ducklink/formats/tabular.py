"""Tables as people save them: CSV, TSV, JSON Lines, Parquet and Excel, compressed or not.

Batches have the file's own column names plus `LINE`. Parquet keeps its types. Every other cell is text
exactly as written, so `007` and `NA` survive; an empty cell is null, and a JSON list is its JSON text.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from ducklink._core.host import require_working_polars
from ducklink.errors import InputError
from ducklink.formats import delimited, headers, json_tables
from ducklink.formats.cell_text import as_text
from ducklink.formats.files import StrPath, format_suffix, open_binary, open_text
from ducklink.formats.grid import LINE, Grid

EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", ".pq", *JSON_LINES_SUFFIXES, *EXCEL_SUFFIXES)

_PARQUET_BATCH_ROWS = 100_000


@dataclass(frozen=True)
class Sheet:
    """One table of a file. Only a workbook has several, and names them."""

    label: str
    """The file and the sheet, for messages."""
    name: str | None
    batches: Iterator[pl.DataFrame]
    """At least one, unless there is no header. In JSON Lines, each has the keys that its own lines use."""
    notes: list[str] = field(default_factory=list)
    """What was skipped or could be read in two ways, as sentences. Complete once `batches` is used up."""
    values: list[list[Any]] | None = None
    """A workbook's cells with their types, a list for each line."""


def read_sheets(
    path: StrPath,
    known: Collection[str] = (),
    *,
    header: bool = True,
    encoding: str | None = None,
    keep_gaps: bool = False,
) -> Iterator[Sheet]:
    """Each table of a file, in the format that its suffix names; delimited text if it names none.

    Args:
        path: The file, or `-` for standard input.
        known: The columns that the caller can use. They help to find the header below a title.
        header: Without one, columns are named by position, from "1".
        encoding: The encoding of a text file that has no byte-order mark.
        keep_gaps: See `Grid.keeps_gaps`. Other empty rows of a sheet or a delimited file are left out.
    """
    require_working_polars()
    path = Path(path)
    keys = set(map(headers.column_key, known)) if header else None
    notes: list[str] = []
    if format_suffix(path) in EXCEL_SUFFIXES:
        yield from _read_workbook(path, keys, keep_gaps)
    elif is_parquet(path):
        yield Sheet(str(path), None, _read_parquet(path))
    elif is_json(path):
        yield Sheet(str(path), None, _read_json(path, encoding))
    else:
        yield Sheet(str(path), None, _read_delimited(path, keys, encoding, notes, keep_gaps), notes)


def is_parquet(path: Path) -> bool:
    return format_suffix(path) in (".parquet", ".pq")


def is_json(path: Path) -> bool:
    return format_suffix(path) in JSON_LINES_SUFFIXES


def parquet_source(path: Path) -> Path | bytes:
    """Only a file that was compressed a second time is held in memory."""
    if path.suffix.lower() == format_suffix(path):
        return path
    with open_binary(path) as stream:
        return stream.read()


def scan_parquet(path: Path) -> pl.LazyFrame:
    """A Parquet file without `LINE`."""
    require_working_polars()
    try:
        frame = pl.scan_parquet(parquet_source(path), glob=False, hive_partitioning=False)
        frame.collect_schema()
    except pl.exceptions.PolarsError as error:
        message = f"This is not a whole Parquet file ({error}). Export or copy it again."
        raise InputError(message, path=path) from error
    return frame


def with_lines(frame: pl.LazyFrame) -> pl.LazyFrame:
    return frame.with_row_index(LINE, 1).with_columns(pl.col(LINE).cast(pl.Int64))


def _read_parquet(path: Path) -> Iterator[pl.DataFrame]:
    frame = with_lines(scan_parquet(path))
    for start in range(0, max(frame.select(pl.len()).collect().item(), 1), _PARQUET_BATCH_ROWS):
        yield frame.slice(start, _PARQUET_BATCH_ROWS).collect()


def _read_json(path: Path, encoding: str | None) -> Iterator[pl.DataFrame]:
    for lines, records in json_tables.read_records(path, encoding):
        yield json_tables.records_frame(records).with_columns(pl.Series(LINE, lines, pl.Int64))


def _read_workbook(path: Path, keys: set[str] | None, keep_gaps: bool) -> Iterator[Sheet]:
    from ducklink.formats.workbooks import read_workbook

    for name, is_hidden, rows in read_workbook(path):
        grid = Grid(f"{path}, {'hidden ' * is_hidden}sheet {name}", keys, [], keeps_gaps=keep_gaps)
        yield Sheet(grid.label, name, _read_cells(rows, grid), grid.notes, rows)


def _read_cells(values: list[list[Any]], grid: Grid) -> Iterator[pl.DataFrame]:
    rows = [[cell if type(cell) is str else as_text(cell) for cell in row] for row in values]
    first = next((at for at, row in enumerate(rows) if any(map(str.strip, row))), None)
    if first is not None:
        start = first + grid.find_start(rows[first : first + headers.SEARCH_ROWS], first_line=first + 1)
        lines = pl.int_range(start + 1, len(rows) + 1, eager=True)
        yield from grid.batches([pl.DataFrame({"line": lines, "cells": delimited.text_lists(rows[start:])})])


def _read_delimited(
    path: Path, keys: set[str] | None, encoding: str | None, notes: list[str], keep_gaps: bool
) -> Iterator[pl.DataFrame]:
    with open_text(path, encoding) as stream:
        first_line, first = next(((n, line) for n, line in enumerate(stream, 1) if line.strip()), (0, ""))
        if not first:
            return
        top = [first, *islice(stream, headers.SEARCH_ROWS - 1)]
        for number in (number for number, line in enumerate(top, first_line) if "\0" in line):
            message = "There is a NUL character, so this may not be text. Remove it, or pass --encoding."
            raise InputError(message, path=path, line=number)
        filled = [line for line in top if line.strip()]
        delimiter = delimited.find_delimiter(filled, partial(headers.count_known, keys=keys or ()))
        delimiter = delimiter or ("\t" if format_suffix(path) in (".tsv", ".tab") else ",")
        grid = Grid(str(path), keys, notes, delimiter, keep_gaps)
        start = grid.find_start(_top_rows(top, delimiter, keys or ()), first_line=first_line)
        yield from grid.batches(
            delimited.RowReader(
                top[start:], stream, delimiter, first_line=first_line + start, path=path, notes=notes
            )
        )


def _top_rows(lines: list[str], delimiter: str, keys: Collection[str]) -> list[list[str]]:
    """Above a header without spaces after its delimiters, `Exported on March 3, 2024` is one cell."""
    rows = [delimited.split_line(line, delimiter) for line in lines]
    is_spaced = [line.count(delimiter) == line.count(f"{delimiter} ") for line in lines]
    header = next((at for at, row in enumerate(rows) if headers.count_known(row, keys)), 0)
    if not is_spaced[header]:
        rows[:header] = [[lines[at]] if is_spaced[at] else rows[at] for at in range(header)]
    return rows
