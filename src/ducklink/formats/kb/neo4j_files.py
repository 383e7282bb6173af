"""Neo4j's files, each read into the columns of `apoc.export.csv`: properties, `_id`, `_labels`, `_start`...

The others are the CSV and Parquet that `neo4j-admin` imports, and the JSON of APOC and of the Browser.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from ducklink.formats import delimited, json_tables, tabular
from ducklink.formats.files import format_suffix, located, open_text
from ducklink.formats.grid import LINE, Grid
from ducklink.formats.headers import SEARCH_ROWS, column_key
from ducklink.formats.json_text import decode_json
from ducklink.formats.kb import cells, dumps

SPACES = {"_id": "_id_space", "_start": "_start_space", "_end": "_end_space"}
"""An id needs to be unique only within its ID space."""

_APOC = ("_id", "_labels", "_start", "_end", "_type")
_KEYWORDS = dict(zip(("ID", "LABEL", "START_ID", "END_ID", "TYPE"), _APOC, strict=True))
# Such as `movieId:ID(Movie){id-type:int}` or `names:string[]`. A repeated one has had its position added.
_FIELD = re.compile(
    r"([^{(]*):((?:START_|END_)?ID|LABEL|TYPE|IGNORE|string|char|boolean|byte|short|int|long|float|double|point"
    r"|duration|(?:local)?(?:date)?(?:time)?)(\[\])?(?:\(([^)]*)\))?(?:\{.*\})?(?: \(\d+\))?",
    re.IGNORECASE,
)
_ID_FIELD = re.compile(r".*:ID([({].*)?")
_SURE_HEADERS = ({"_id", "_labels"}, {"_start", "_end", "_type"}, {":label"}, {":start_id"})
_PART = re.compile(r"[-_.]?(?:part)?[-_]?\d+$", re.IGNORECASE)
_RECORDS_PER_BATCH = 50_000


def is_table(path: Path, head: str) -> bool:
    """Whether this file, which starts with `head`, holds nodes or relationships as a table."""
    return bool(_header_in(head) or _header_file(path))


def _header_in(head: str) -> str | None:
    """The line that is a header. Below a title, a field such as `name:ID` is not enough: it could be data."""
    for number, line in enumerate(head.lstrip().splitlines()[:SEARCH_ROWS]):
        if ":" in line or "_" in line:
            fields = [field.strip("\"' ") for field in re.split(r"[,;\t|]", line)]
            keys = {column_key(field.partition("(")[0]) for field in fields}
            if any(sure <= keys for sure in _SURE_HEADERS):
                return line
            if number == 0 and any(map(_ID_FIELD.fullmatch, fields)):
                return line
    return None


def _header_file(path: Path) -> Path | None:
    """`movies-header.csv` for `movies.csv` or `movies-part1.csv`."""
    if (suffix := format_suffix(path)) not in (".csv", ".tsv"):
        return None
    stem = path.name[: path.name.lower().rindex(suffix)]
    names = (f"{base}{mark}header{suffix}" for base in (stem, _PART.sub("", stem)) for mark in "-_.")
    found = (file for file in map(path.with_name, names) if file.is_file())
    return next((file for file in found if _header_in(dumps.head_of(file))), None)


def property_name(field: str) -> str:
    """A batch's column for a header's field: `born` for `born:int`, and `_labels` for `:LABEL`."""
    match = _FIELD.fullmatch(field)
    return field if match is None else match[1] or _KEYWORDS.get(match[2].upper(), field)


def batches(path: Path, encoding: str | None, note: Callable[[str], None]) -> Iterator[pl.DataFrame]:
    """Rows with `LINE`. `note` is told what was skipped."""
    head = "" if tabular.is_parquet(path) else dumps.head_of(path, encoding)
    notes: list[str] = []
    if dumps.is_json(head):
        yield from _json_batches(path, head, encoding)
    elif not (line := _header_in(head)) and (header := _header_file(path)):
        yield from map(_as_apoc, _below_header(header, path, encoding, notes))
    else:
        fields = Counter(map(column_key, _fields(line or "")[0]))
        known = [field for field, count in fields.items() if field and count == 1]
        for sheet in tabular.read_sheets(path, known, encoding=encoding):
            yield from map(_as_apoc, sheet.batches)
            notes += sheet.notes
    for sentence in notes:
        note(sentence)


def _fields(line: str) -> tuple[list[str], str]:
    """The fields of a header, and their delimiter."""
    delimiter = delimited.find_delimiter([re.sub(r"\{.*?\}", "", line)]) or ","
    return delimited.split_line(line, delimiter), delimiter


def _below_header(header: Path, path: Path, encoding: str | None, notes: list[str]) -> Iterator[pl.DataFrame]:
    fields, delimiter = _fields(_header_in(dumps.head_of(header, encoding)) or "")
    with open_text(path, encoding) as stream:
        top = [delimiter.join(fields) + "\n"]
        rows = delimited.RowReader(top, stream, delimiter, first_line=0, path=path, notes=notes)
        yield from Grid(str(path), set(), notes, delimiter).batches(rows)


def _as_apoc(rows: pl.DataFrame) -> pl.DataFrame:
    """A property goes by its name, without its type."""
    columns: dict[str, pl.Expr] = {}
    for position, (header, kind) in enumerate(rows.schema.items()):
        cell, field = pl.nth(position), _FIELD.fullmatch(header)
        if header != LINE and column_key(header) in _APOC:
            name = column_key(header)
            columns[name] = cells.as_list(cell, kind, ":") if name == "_labels" else cells.as_text(cell, kind)
        elif field is None:
            columns.setdefault(header, cell)
        elif (name := _KEYWORDS.get(field[2].upper(), "")) == "_labels":
            labels = cells.as_list(cell, kind, ";")
            columns[name] = pl.concat_list(columns[name], labels) if name in columns else labels
        elif name:
            text = cells.as_text(cell, kind)
            columns[name] = pl.concat_str(columns[name], text) if name in columns else text
            if name in SPACES:
                columns[SPACES[name]] = pl.lit(field[4], pl.String)
            if name == "_id" and field[1]:
                columns |= {field[1]: text, "id": columns[name]}
        elif field[2].upper() != "IGNORE":
            columns.setdefault(field[1], cells.as_list(cell, kind, ";") if field[3] else cell)
    return rows.select(**columns)


def _json_batches(path: Path, head: str, encoding: str | None) -> Iterator[pl.DataFrame]:
    """A query's result repeats a node for each of its paths."""
    seen: set[object] = set()
    for lines, records in _json_records(path, head, encoding):
        rows = []
        for line, record in zip(lines, records, strict=True):
            for row in _elements(record):
                if "_start" in row or row["_id"] not in seen:
                    seen.add(row.get("_id"))
                    rows.append((line, row))
        for start in range(0, len(rows), _RECORDS_PER_BATCH):
            numbers, batch = zip(*rows[start : start + _RECORDS_PER_BATCH], strict=True)
            yield _as_apoc(json_tables.records_frame(batch).with_columns(pl.Series(LINE, numbers, pl.Int64)))


def _json_records(path: Path, head: str, encoding: str | None) -> Iterator[tuple[list[int], list[Any]]]:
    if head.lstrip().partition("\n")[0].strip() != "{":
        yield from json_tables.read_records(path, encoding)
        return
    with open_text(path, encoding) as stream:
        text = stream.read()
    with located(str(path)):
        value = decode_json(text)
    yield [1], [value]


def _elements(value: Any) -> Iterator[dict[str, Any]]:
    """The nodes and relationships at any depth, since each export wraps them in its own way."""
    if isinstance(value, list):
        for item in value:
            yield from _elements(item)
    elif isinstance(value, dict):
        identifier = _id_of(value)
        if identifier is not None and "start" in value and "end" in value:
            ends = {"_start": _id_of(value["start"]), "_end": _id_of(value["end"])}
            yield {**ends, "_type": value.get("label", value.get("type"))}
        elif identifier is not None and ("labels" in value or value.get("type") == "node"):
            properties = value.get("properties")
            yield {
                **(properties if isinstance(properties, dict) else {}),
                "_id": identifier,
                "_labels": value.get("labels"),
            }
        else:
            yield from _elements(list(value.values()))


def _id_of(element: Any) -> str | None:
    identifier = element.get("id", element.get("identity")) if isinstance(element, dict) else element
    return None if identifier is None else str(identifier)
