"""A column of a table as documents: texts, or bare names with the rest of their row as context."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import polars as pl

from ducklink._core import progress
from ducklink.errors import InputError
from ducklink.formats import json_tables, tabular
from ducklink.formats.corpus.labels import spellings
from ducklink.formats.corpus.options import CorpusOptions
from ducklink.formats.files import listed
from ducklink.formats.grid import LINE
from ducklink.formats.headers import column_key
from ducklink.records import Document, Mention

_Row = tuple[int, dict[str, Any]]
"""A row's line, and its cells by column."""


class _Table(NamedTuple):
    label: str
    sheet: str | None
    columns: list[str]
    rows: Iterable[_Row]
    notes: list[str]


def read(path: Path, options: CorpusOptions) -> Iterator[Document]:
    """One document for each row of each sheet that has the column of texts or names.

    The row's cells pass through as `row`, and its `sheet` too if several are read. Without an id column, a
    row's id is its line.
    """
    wanted = _wanted_columns(options)
    tables = _tables_with(wanted.get("text") or wanted["name"], _tables(path, wanted, options.encoding))
    # All are checked before the first row is linked.
    for table, columns in [(table, _find_columns(wanted, table.columns, table.label)) for table in tables]:
        sheet = {"sheet": table.sheet} if len(tables) > 1 else {}
        count = 0
        for line, row in table.rows:
            count += 1
            yield _document(line, row, columns, sheet)
        read = [] if table.sheet is None else [f"Read {progress.counted(count, 'rows')}."]
        for note in (*read, *table.notes):
            progress.note(f"{table.label}: {note}")


def _tables(path: Path, wanted: Mapping[str, str], encoding: str | None) -> Iterator[_Table]:
    """The tables of a file that are not empty. JSON values keep their types."""
    if tabular.is_json(path):
        batches = json_tables.read_records(path, encoding)
        if batch := next(batches, None):
            rows = chain.from_iterable(zip(*each, strict=True) for each in chain([batch], batches))
            yield _Table(str(path), None, json_tables.keys_of(batch[1]), rows, [])
        return
    for sheet in tabular.read_sheets(path, [*wanted.values(), "id"], encoding=encoding):
        if (first := next(sheet.batches, None)) is not None:
            columns = [column for column in first.columns if column != LINE]
            yield _Table(sheet.label, sheet.name, columns, _rows(chain([first], sheet.batches)), sheet.notes)


def _rows(batches: Iterable[pl.DataFrame]) -> Iterator[_Row]:
    return ((row.pop(LINE), row) for batch in batches for row in batch.iter_rows(named=True))


def _tables_with(column: str, tables: Iterable[_Table]) -> list[_Table]:
    """Those that have `column`. If none has, all of them, so that the error lists what there is."""
    tables = list(tables)
    others = [table for table in tables if column_key(column) not in map(column_key, table.columns)]
    if len(others) == len(tables):
        return tables
    for table in others:
        progress.note(f"{table.label}: Not read: it has no column {column!r}.")
    return [table for table in tables if table not in others]


def _wanted_columns(options: CorpusOptions) -> dict[str, str]:
    if options.text_column and options.name_column:
        raise InputError(
            "A table holds either texts or names. Pass --text-column or --name-column, not both."
        )
    if options.label_column and not options.name_column:
        raise InputError("Labels belong to bare names. Pass --name-column with --label-column.")
    roles = {
        "text": None if options.name_column else options.text_column or "text",
        "name": options.name_column,
        "label": options.label_column,
        "id": options.id_column,
    }
    return {role: column for role, column in roles.items() if column}


def _find_columns(wanted: Mapping[str, str], present: list[str], label: str) -> dict[str, str]:
    """The table's own name for each role: text or name, label, id."""
    by_key = {column_key(column): column for column in present}
    found = {"id": by_key["id"]} if "id" in by_key else {}
    for role, column in wanted.items():
        if (key := column_key(column)) not in by_key:
            remedy = (
                "--text-column, or --name-column for bare names" if role == "text" else f"--{role}-column"
            )
            raise InputError(
                f"There is no column {column!r}, only {listed([repr(name[:60]) for name in present])}. "
                f"Choose one with {remedy}. If the header is further down, remove the rows above it.",
                path=label,
            )
        found[role] = column if column in present else by_key[key]
    return found


def _document(
    line: int, row: dict[str, Any], columns: Mapping[str, str], extra: Mapping[str, Any]
) -> Document:
    """For a bare name, the text is the name and then the row's other words, as in `Paris, Texas`."""
    cells = {role: _text(row.get(column)) for role, column in columns.items()}
    identifier = cells.get("id", "").strip() or str(line)
    if "text" in columns:
        row.pop(columns["text"], None)
        return Document(cells["text"], id=identifier, extra={**extra, "row": _as_json(row)})
    name, label = (_without_error(cells.get(role, "")) for role in ("name", "label"))
    others = (value for column, value in row.items() if column not in columns.values())
    context = (_without_error(_text(value)) for value in others if not isinstance(value, bool))
    text = ", ".join(filter(None, [name, *(words for words in context if any(map(str.isalpha, words)))]))
    mentions = [Mention(0, len(name), spellings([label]))] if name else []
    return Document(text, mentions, identifier, partial=True, extra={**extra, "row": _as_json(row)})


def _without_error(cell: str) -> str:
    """A lookup that failed in a spreadsheet is a blank, not a name or a label."""
    return "" if (text := cell.strip()) in tabular.FORMULA_ERRORS else text


def _text(cell: Any) -> str:
    """Parquet keeps types, and pandas stores a column of whole numbers with a gap in it as floats."""
    if isinstance(cell, list | dict):
        return ", ".join(filter(None, map(_text, cell.values() if isinstance(cell, dict) else cell)))
    if cell is None or cell != cell:
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _as_json(row: dict[str, Any]) -> Any:
    return msgspec.to_builtins(row, enc_hook=str)
