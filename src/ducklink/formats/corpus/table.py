"""A column of a table as documents: texts, or bare names with the rest of their row as context."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from ducklink.errors import InputError
from ducklink.formats import tabular
from ducklink.formats.corpus.labels import spellings
from ducklink.formats.corpus.options import CorpusOptions
from ducklink.records import Document, Mention


def read(path: Path, options: CorpusOptions) -> Iterator[Document]:
    """Each row's cells pass through as `row`. Without an id column, a row's id is its line."""
    wanted = _wanted_columns(options)
    columns: dict[str, str] | None = None
    for batch in tabular.read_table(path, [*wanted.values(), "id"]):
        columns = columns or _find_columns(wanted, batch.columns, path)
        for row in batch.iter_rows(named=True):
            line = row.pop(tabular.LINE)
            cells = {role: _text(row.get(column)) for role, column in columns.items()}
            identifier = cells.get("id", "").strip() or str(line)
            if "text" in columns:
                row.pop(columns["text"], None)
                yield Document(cells["text"], id=identifier, extra={"row": _plain(row)})
            else:
                context = [value for column, value in row.items() if column not in columns.values()]
                yield _named(cells, context, identifier, _plain(row))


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


def _find_columns(wanted: Mapping[str, str], present: list[str], path: Path) -> dict[str, str]:
    by_key = {tabular.column_key(column): column for column in present if column != tabular.LINE}
    found = {"id": by_key["id"]} if "id" in by_key else {}
    for role, column in wanted.items():
        if (key := tabular.column_key(column)) not in by_key:
            remedy = (
                "--text-column, or --name-column for bare names" if role == "text" else f"--{role}-column"
            )
            raise InputError(
                f"There is no column {column!r}, only {', '.join(map(repr, by_key.values()))}. "
                f"Choose one with {remedy}.",
                path=path,
            )
        found[role] = by_key[key]
    return found


def _named(cells: Mapping[str, str], context: list[Any], identifier: str, row: Any) -> Document:
    """The text is the name and then the row's other words, as in `Paris, Texas`."""
    name = cells["name"].strip()
    words = [text for value in context if any(map(str.isalpha, text := _text(value).strip()))]
    mentions = [Mention(0, len(name), spellings([cells.get("label", "")]))] if name else []
    text = ", ".join(filter(None, [name, *words]))
    return Document(text, mentions, identifier, partial=True, extra={"row": row})


def _text(cell: Any) -> str:
    """Parquet keeps types, and pandas stores a column of whole numbers with a gap in it as floats."""
    if isinstance(cell, list):
        return ", ".join(map(_text, cell))
    if cell is None or cell != cell:
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _plain(row: dict[str, Any]) -> Any:
    return msgspec.to_builtins(row, enc_hook=str)
