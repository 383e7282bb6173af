"""Linked documents as a table, CSV or Parquet: one row per mention, and one for a document with none."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

import msgspec

from ducklink.formats.corpus.jsonl import JsonObject

_LINK_COLUMNS = ("document", "start", "end", "text", "entity", "name", "score")
_ALTERNATIVES = "alternatives"
_PARQUET_BATCH_ROWS = 50_000
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")


def write_csv(records: Iterable[JsonObject], output: IO[bytes]) -> None:
    """Write CSV for spreadsheets. `records` is iterated twice, first for its columns."""
    columns = _columns(records)
    # Without the byte-order mark, Excel reads UTF-8 as the system's legacy encoding.
    text = io.TextIOWrapper(output, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(map(_escape_formula, columns))
    writer.writerows(
        [_escape_formula(_as_text(row.get(name)) or "") for name in columns] for row in _rows(records)
    )
    text.detach()


def write_parquet(records: Iterable[JsonObject], output: IO[bytes]) -> None:
    """Write Parquet, iterating `records` twice. Passed-through fields are text, as their types may vary."""
    import pyarrow as pa
    from pyarrow import parquet

    alternative = pa.struct({"entity": pa.string(), "name": pa.string(), "score": pa.float64()})
    typed = {
        "start": pa.int64(),
        "end": pa.int64(),
        "score": pa.float64(),
        _ALTERNATIVES: pa.list_(alternative),
    }
    schema = pa.schema({name: typed.get(name, pa.string()) for name in _columns(records)})
    rows = (
        {name: cell if name in typed else _as_text(cell) for name, cell in row.items()}
        for row in _rows(records)
    )
    with parquet.ParquetWriter(output, schema) as writer:
        while batch := list(islice(rows, _PARQUET_BATCH_ROWS)):
            writer.write_table(pa.Table.from_pylist(batch, schema))


def _columns(records: Iterable[JsonObject]) -> Sequence[str]:
    columns = dict.fromkeys(_LINK_COLUMNS)
    for row in _rows(records):
        columns.update(row)
    return list(columns)


def _rows(records: Iterable[JsonObject]) -> Iterator[JsonObject]:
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
                row[_unused_name(name, row)] = value
            yield row


def _unused_name(name: str, row: JsonObject) -> str:
    """The user's own `name` or `score` must not overwrite ours, nor be lost."""
    while name in row or name in _LINK_COLUMNS or name == _ALTERNATIVES:
        name = f"input_{name}"
    return name


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()


def _escape_formula(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
