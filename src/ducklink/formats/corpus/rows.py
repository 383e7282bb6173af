"""Linked documents as a table: one row per mention, and one for a document with none."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, TYPE_CHECKING

from ducklink.formats import spreadsheets
from ducklink.formats.cell_text import as_text
from ducklink.formats.corpus.jsonl import JsonObject
from ducklink.formats.corpus.options import OutputFormat

if TYPE_CHECKING:
    import pyarrow as pa

_LINK_COLUMNS = ("document", "start", "end", "text", "entity", "name", "score")
_ALTERNATIVES = "alternatives"
_PARQUET_BATCH_ROWS = 50_000


def write_rows(
    records: Iterable[JsonObject], output: IO[bytes], form: OutputFormat, fields: Sequence[str] = ()
) -> None:
    """`records` is iterated twice, first for its columns. `fields` are those that the links carry."""
    ours = (*_LINK_COLUMNS, *fields, _ALTERNATIVES)
    columns = dict.fromkeys(ours[:-1])
    for row in _rows(records, ours):
        columns.update(row)
    if form is OutputFormat.PARQUET:
        _write_parquet(list(columns), _rows(records, ours), output, ours)
    else:
        write = spreadsheets.write_xlsx if form is OutputFormat.XLSX else spreadsheets.write_csv
        write(list(columns), ([*map(row.get, columns)] for row in _rows(records, ours)), output)


def type_of(column: str) -> "pa.DataType":
    """Of one of the columns that ducklink itself writes."""
    import pyarrow as pa

    alternative = pa.struct({"entity": pa.string(), "name": pa.string(), "score": pa.float64()})
    typed = dict.fromkeys(("start", "end"), pa.int64()) | dict.fromkeys(
        ("score", "candidate_score"), pa.float64()
    )
    typed |= {_ALTERNATIVES: pa.list_(alternative), "types": pa.list_(pa.string())}
    return typed.get(column, pa.string())


def renamed(columns: Sequence[str], ours: Collection[str]) -> list[str]:
    """The user's own `name` or `score` must not overwrite ours, nor be lost."""
    taken, names = {*ours, *columns}, []
    for name in columns:
        names.append(_unused_name(name, taken) if name in ours else name)
        taken.add(names[-1])
    return names


def _unused_name(name: str, *taken: Collection[str]) -> str:
    while any(name in names for names in taken):
        name = f"input_{name}"
    return name


def _write_parquet(
    columns: Sequence[str], rows: Iterable[JsonObject], output: IO[bytes], ours: Collection[str]
) -> None:
    """Passed-through fields are text, as their types may vary."""
    import pyarrow as pa
    from pyarrow import parquet

    schema = pa.schema({name: type_of(name) if name in ours else pa.string() for name in columns})
    typed = {field.name for field in schema if field.type != pa.string()}
    rows = (
        {name: cell if name in typed or cell is None else as_text(cell) for name, cell in row.items()}
        for row in rows
    )
    with parquet.ParquetWriter(output, schema) as writer:
        while batch := list(islice(rows, _PARQUET_BATCH_ROWS)):
            writer.write_table(pa.Table.from_pylist(batch, schema))


def _rows(records: Iterable[JsonObject], ours: Collection[str]) -> Iterator[JsonObject]:
    for number, record in enumerate(records, 1):
        passed = {
            key: value for key, value in record.items() if key not in ("id", "text", "mentions", "partial")
        }
        cells = passed.pop("row") if isinstance(passed.get("row"), dict) else {}
        for mention in record["mentions"] or [{}]:
            row = {"document": number if record.get("id") is None else record["id"]}
            row |= {key: value for key, value in mention.items() if key != "document"}
            own = [("document", mention["document"])] if "document" in mention else []
            for name, value in (*own, *passed.items(), *cells.items()):
                row[_unused_name(name, row, ours)] = value
            yield row
