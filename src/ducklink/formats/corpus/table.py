"""A column of a table as documents: texts, or bare names with other cells of their row as context."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import msgspec
import polars as pl

from ducklink._core import progress
from ducklink.errors import InputError
from ducklink.formats import json_tables, tabular
from ducklink.formats.cell_text import as_words
from ducklink.formats.corpus.bare_names import filled, with_context
from ducklink.formats.corpus.labels import spellings
from ducklink.formats.corpus.options import CorpusOptions
from ducklink.formats.files import display_name, listed
from ducklink.formats.grid import LINE
from ducklink.formats.headers import column_key
from ducklink.records import Document, Mention

if TYPE_CHECKING:
    import pyarrow as pa

Column: TypeAlias = "list[Any] | pa.Array"

_BLOCK_ROWS = 20_000


class Block(NamedTuple):
    """Some rows of a table, with the types that their file gives them, unless it is delimited text."""

    file: str
    sheet: str | None
    columns: dict[str, Column]
    has_types: bool


class _Batch(NamedTuple):
    lines: Iterable[int]
    rows: Iterable[dict[str, Any]]
    typed: Callable[[], dict[str, Column]]


class _Table(NamedTuple):
    label: str
    sheet: str | None
    columns: list[str]
    batches: Iterable[_Batch]
    notes: list[str]
    has_types: bool = True


def read(
    path: Path, options: CorpusOptions, keep: Callable[[Block], None] | None = None
) -> Iterator[Document]:
    """One document for each row of each sheet that has the column of texts or names.

    The row's cells pass through as `row`, and its `sheet` too if several are read. Without an id column, a
    row's id is its line. `keep` is given the rows before their documents are yielded.
    """
    wanted = _wanted_columns(options)
    known = [*wanted.values(), *(options.context_columns or ()), "id"]
    tables = _tables_with(wanted.get("text") or wanted["name"], _tables(path, known, options))
    # All are checked before the first row is linked.
    found = [_find_columns(wanted, table) for table in tables]
    contexts = [_context_columns(options, *pair) for pair in zip(tables, found, strict=True)]
    for table, columns, context in zip(tables, found, contexts, strict=True):
        sheet = {"sheet": table.sheet} if len(tables) > 1 else {}
        count = 0
        for batch in table.batches:
            if keep is not None:
                keep(Block(display_name(path), sheet.get("sheet"), batch.typed(), table.has_types))
            for line, row in zip(batch.lines, batch.rows, strict=True):
                count += 1
                yield _document(line, row, columns, context, sheet)
        read = [] if table.sheet is None else [f"Read {progress.counted(count, 'rows')}."]
        for note in (*read, *table.notes):
            progress.note(f"{table.label}: {note}")


def _tables(path: Path, known: Sequence[str], options: CorpusOptions) -> Iterator[_Table]:
    """The tables of a file that are not empty. The values of JSON and Parquet keep their types."""
    if tabular.is_json(path):
        records = json_tables.read_records(path, options.encoding)
        if first := next(records, None):
            batches = (_Batch(*each, partial(_by_key, each[1])) for each in chain([first], records))
            yield _Table(str(path), None, json_tables.keys_of(first[1]), batches, [])
    elif tabular.is_parquet(path):
        columns = tabular.scan_parquet(path).collect_schema().names()
        yield _Table(str(path), None, columns, _parquet_batches(path), [])
    else:
        # The matches of a lone column must line up with it, to be pasted beside it.
        keep_gaps = bool(options.name_column)
        for sheet in tabular.read_sheets(path, known, encoding=options.encoding, keep_gaps=keep_gaps):
            if (top := next(sheet.batches, None)) is not None:
                texts = _text_batches(chain([top], sheet.batches), sheet.values)
                columns = top.drop(LINE).columns
                yield _Table(sheet.label, sheet.name, columns, texts, sheet.notes, sheet.values is not None)


def _by_key(records: Sequence[dict[str, Any]]) -> dict[str, Column]:
    return {key: [record.get(key) for record in records] for key in json_tables.keys_of(records)}


def _parquet_batches(path: Path) -> Iterator[_Batch]:
    """By Arrow's own reader, since polars has fewer types than a file may use."""
    import pyarrow as pa
    from pyarrow import parquet

    source, line = tabular.parquet_source(path), 1
    try:
        with parquet.ParquetFile(io.BytesIO(source) if isinstance(source, bytes) else source) as file:
            empty = pa.RecordBatch.from_pylist([], file.schema_arrow)  # A file without rows has columns too.
            for batch in chain([empty], file.iter_batches(_BLOCK_ROWS)):
                columns = dict(zip(batch.column_names, batch.columns, strict=True))
                yield _Batch(
                    range(line, line + len(batch)), pl.DataFrame(batch).iter_rows(named=True), columns.copy
                )
                line += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"This cannot be read as Parquet ({error}). Export it again.", path=path) from None


def _text_batches(frames: Iterable[pl.DataFrame], values: list[list[Any]] | None) -> Iterator[_Batch]:
    for frame in frames:
        for start in range(0, max(len(frame), 1), _BLOCK_ROWS):
            cells = frame.slice(start, _BLOCK_ROWS)
            lines = cells.drop_in_place(LINE).to_list()
            yield _Batch(lines, cells.iter_rows(named=True), partial(_typed, cells, lines, values))


def _typed(cells: pl.DataFrame, lines: list[int], values: list[list[Any]] | None) -> dict[str, Column]:
    """Delimited text has no types, and a workbook's are in its `values`."""
    if values is None:
        return {column.name: column.to_arrow().cast("string") for column in cells}
    rows = [values[line - 1] for line in lines]
    return {
        name: [r[at] if r and r[at] != "" else None for r in rows] for at, name in enumerate(cells.columns)
    }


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


def _find_columns(wanted: Mapping[str, str], table: _Table) -> dict[str, str]:
    """The table's own name for each role: text or name, label, id."""
    roles = {"id": "id", **wanted} if "id" in map(column_key, table.columns) else wanted
    return {role: _find_column(role, column, table) for role, column in roles.items()}


def _find_column(role: str, column: str, table: _Table) -> str:
    by_key = {column_key(name): name for name in table.columns}
    if (key := column_key(column)) not in by_key:
        remedy = "--text-column, or --name-column for bare names" if role == "text" else f"--{role}-column"
        raise InputError(
            f"There is no column {column!r}, only {listed([repr(name[:60]) for name in table.columns])}. "
            f"Choose one with {remedy}. If the header is further down, remove the rows above it.",
            path=table.label,
        )
    return column if column in table.columns else by_key[key]


def _context_columns(options: CorpusOptions, table: _Table, columns: Mapping[str, str]) -> list[str] | None:
    if options.context_columns is None:
        return None
    found = dict.fromkeys(
        _find_column("context", column, table) for column in options.context_columns if column
    )
    if columns.get("label") in found:
        raise InputError("The labels would give the answers away. Leave their column out of the context.")
    return [column for column in found if column != columns["name"]]


def _document(
    line: int,
    row: dict[str, Any],
    columns: Mapping[str, str],
    context: Sequence[str] | None,
    extra: Mapping[str, Any],
) -> Document:
    cells = {role: as_words(row.get(column)) for role, column in columns.items()}
    identifier = cells.get("id", "").strip() or str(line)
    if "text" in columns:
        row.pop(columns["text"], None)
        return Document(cells["text"], id=identifier, extra={**extra, "row": _as_json(row)})
    name, label = filled(cells["name"]), filled(cells.get("label"))
    others = _other_words(row, columns) if context is None else map(row.get, context)
    mentions = [Mention(0, len(name), spellings([label]))] if name else []
    text = with_context(name, others)
    return Document(text, mentions, identifier, partial=True, extra={**extra, "row": _as_json(row)})


def _other_words(row: Mapping[str, Any], columns: Mapping[str, str]) -> Iterator[str]:
    others = (
        cell for name, cell in row.items() if name not in columns.values() and not isinstance(cell, bool)
    )
    return (words for words in map(as_words, others) if any(map(str.isalpha, words)))


def _as_json(row: dict[str, Any]) -> Any:
    return msgspec.to_builtins(row, enc_hook=str)
