"""Tables as people save them: CSV, TSV, JSON Lines, Parquet and Excel, compressed or not.

Batches have the file's own column names plus `LINE`. Parquet keeps its types. Every other cell is text
exactly as written, so `007` and `NA` survive; an empty cell is null, and a JSON list is its JSON text.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from ducklink.errors import InputError
from ducklink.formats import delimited
from ducklink.formats.files import StrPath, format_suffix, open_binary, open_text

LINE = "__line__"
"""Where a row starts in its file, from 1: the line, or the row of a sheet, Parquet file or JSON array."""

EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", ".pq", *JSON_LINES_SUFFIXES, *EXCEL_SUFFIXES)

_HEADER_SEARCH_LINES = 200
_PARQUET_BATCH_ROWS = 100_000
_BATCH_CELLS = 1 << 21


@dataclass(frozen=True)
class Sheet:
    """One table of a file. Only a workbook has several, and names them."""

    label: str
    """The file and the sheet, for messages."""
    name: str | None
    batches: Iterator[pl.DataFrame]
    """At least one, unless there is no header. In JSON Lines, each has the keys that its own lines use."""


def column_key(name: str) -> str:
    """What two spellings of one header share: `Other IDs` and `other_ids`."""
    return re.sub(r"[\s_-]+", "_", name.strip().removeprefix("#").strip().casefold())


def read_table(path: StrPath, known: Collection[str] = (), *, header: bool = True) -> Iterator[pl.DataFrame]:
    """Batches of a file's table; of a workbook, its first sheet that has one of the `known` columns."""
    keys = set(map(column_key, known))
    fallback = None
    for sheet in read_sheets(path, known, header=header):
        if (first := next(sheet.batches, None)) is None:
            continue
        if sheet.name is None or not keys or keys & set(map(column_key, first.columns)):
            yield first
            yield from sheet.batches
            return
        fallback = first if fallback is None else fallback
    if fallback is not None:
        yield fallback


def read_sheets(path: StrPath, known: Collection[str] = (), *, header: bool = True) -> Iterator[Sheet]:
    """Each table of a file.

    The header is the row near the top with the most `known` names, and what stands above it is a title.
    Without a `header`, columns are named by position, from "1".
    """
    path = Path(path)
    keys = set(map(column_key, known)) if header else None
    suffix = format_suffix(path)
    if suffix in EXCEL_SUFFIXES:
        yield from _read_workbook(path, keys)
    elif is_parquet(path):
        yield Sheet(str(path), None, _read_parquet(path))
    elif suffix in JSON_LINES_SUFFIXES:
        yield Sheet(str(path), None, _read_json_lines(path))
    else:
        yield Sheet(str(path), None, _read_delimited(path, keys))


def is_parquet(path: Path) -> bool:
    return format_suffix(path) in (".parquet", ".pq")


def scan_parquet(path: Path) -> pl.LazyFrame:
    """A Parquet file without `LINE`. Only a file that was compressed a second time is held in memory."""
    source: Path | bytes = path
    if path.suffix.lower() != format_suffix(path):
        with open_binary(path) as stream:
            source = stream.read()
    try:
        frame = pl.scan_parquet(source, glob=False, hive_partitioning=False)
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


def _read_json_lines(path: Path) -> Iterator[pl.DataFrame]:
    decode = msgspec.json.Decoder(dict[str, Any]).decode
    number = 0
    with open_text(path) as stream:
        while block := stream.readlines(delimited.BLOCK_CHARACTERS):
            if number == 0 and block[0].lstrip().startswith("["):
                yield _read_json_array("".join(block) + stream.read(), path)
                return
            numbers, records = [], []
            for line in block:
                number += 1
                if line.isspace():
                    continue
                try:
                    records.append(decode(line))
                except msgspec.DecodeError as error:
                    message = f"This line is not a JSON object ({error}). Write one whole object a line."
                    raise InputError(message, path=path, line=number) from None
                numbers.append(number)
            for run in _runs_of_few_cells(records):
                yield records_frame(records[run]).with_columns(pl.Series(LINE, numbers[run], pl.Int64))


def _runs_of_few_cells(records: Sequence[dict[str, Any]]) -> Iterator[slice]:
    """Where records differ in their keys, a table of them is mostly gaps, and far larger than they are."""
    rows = max(_BATCH_CELLS // max(len(_keys_of(records)), 1), 1)
    return (slice(start, start + rows) for start in range(0, len(records), rows))


def _keys_of(records: Sequence[dict[str, Any]]) -> dict[str, None]:
    return dict.fromkeys(chain.from_iterable(records))


def _read_json_array(text: str, path: Path) -> pl.DataFrame:
    try:
        records = msgspec.json.decode(text, type=list[dict[str, Any]])
    except msgspec.DecodeError as error:
        message = f"This is not a JSON array of objects ({error}). Write one whole object a line."
        raise InputError(message, path=path, line=1) from None
    return with_lines(records_frame(records).lazy()).collect()


def records_frame(records: Sequence[dict[str, Any]]) -> pl.DataFrame:
    """Records as columns of text, since one key may hold a number here and a string there."""
    columns: dict[str, list[str | None]] = {key: [None] * len(records) for key in _keys_of(records)}
    for row, record in enumerate(records):
        for key, value in record.items():
            columns[key][row] = _as_text(value)
    return pl.DataFrame([pl.Series(key, cells, pl.String) for key, cells in columns.items()])


def _as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value or None
    if isinstance(value, float):
        return None if value != value else str(int(value) if value.is_integer() else value)
    return msgspec.json.encode(value, enc_hook=_plain).decode()


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _read_workbook(path: Path, keys: set[str] | None) -> Iterator[Sheet]:
    import fastexcel

    with open_binary(path) as stream:
        content = stream.read()
    try:
        workbook = fastexcel.read_excel(content)
        for name in workbook.sheet_names:
            cells = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            label = f"{path}, sheet {name}"
            yield Sheet(label, name, _read_cells(cells, keys, label))
    except fastexcel.FastExcelError as error:
        message = f"This is not a readable workbook ({str(error).splitlines()[0]}). Save it again as .xlsx."
        raise InputError(message, path=path) from error


def _read_cells(cells: pl.DataFrame, keys: set[str] | None, label: str) -> Iterator[pl.DataFrame]:
    if cells.is_empty():
        return
    top = [[cell or "" for cell in row] for row in cells.head(_HEADER_SEARCH_LINES).iter_rows()]
    at = max(range(len(top)), key=lambda index: _header_score(top[index], keys))
    names = _column_names(top[at], keys, label, at + 1)
    cells.columns = names
    rows = with_lines(cells.lazy()).slice(0 if keys is None else at + 1)
    yield _without_blanks(rows.collect(), names)


def _read_delimited(path: Path, keys: set[str] | None) -> Iterator[pl.DataFrame]:
    with open_text(path) as stream:
        top = list(islice(stream, _HEADER_SEARCH_LINES))
        if not any(line.strip() for line in top):
            return
        if any("\0" in line for line in top):
            message = "This is not text in UTF-8, or UTF-16 with a byte-order mark. Save it as UTF-8."
            raise InputError(message, path=path)
        # `max` keeps the first of equals, so the file's suffix settles a tie.
        delimiters = ("\t" if format_suffix(path) in (".tsv", ".tab") else "") + delimited.DELIMITERS
        choices = (
            (at, delimiter, delimited.split_line(line, delimiter))
            for at, line in enumerate(top)
            for delimiter in delimiters
        )
        at, delimiter, cells = _best_header(choices, keys)
        names = _column_names(cells, keys, str(path), at + 1)
        start = at if keys is None else at + 1
        blocks = delimited.read_rows(top[start:], stream, delimiter, first_line=start + 1, path=path)
        if keys and not keys & set(map(column_key, names)):
            # Let the caller object to the header before any row is blamed for not matching it.
            yield _spread(delimited.ROWS.to_frame(), names, delimiter, path)
        yield _spread(next(blocks, delimited.ROWS.to_frame()), names, delimiter, path)
        for rows in blocks:
            yield _spread(rows, names, delimiter, path)


def _best_header(
    choices: Iterable[tuple[int, str, list[str]]], keys: set[str] | None
) -> tuple[int, str, list[str]]:
    """The first line that scores best, split by the delimiter that gives it the most cells."""
    return max(choices, key=lambda choice: (_header_score(choice[2], keys), -choice[0], len(choice[2])))


def _header_score(cells: Sequence[str], keys: set[str] | None) -> tuple[int, int]:
    """Known names count first. Failing those, a header has several cells, and in a comment no prose."""
    filled = [cell for cell in cells if cell.strip()]
    if known := len((keys or set()) & set(map(column_key, filled))):
        return known, 0
    if filled and filled[0].startswith("#"):
        return 0, 2 if len(filled) > 2 and all(
            len(cell.removeprefix("#").split()) == 1 for cell in filled
        ) else 0
    return 0, min(len(filled), 2)


def _column_names(cells: Sequence[str], keys: set[str] | None, label: str, line: int) -> list[str]:
    """Distinct names. A column with none goes by its position."""
    names: list[str] = []
    used: set[str] = set()
    used_keys: set[str] = set()
    for position, cell in enumerate(cells, 1):
        name = "" if keys is None else cell.strip()
        name = (name.removeprefix("# ") if position == 1 else name) or str(position)
        if keys and (key := column_key(name)) in keys:
            if key in used_keys:
                message = f"Two columns are named {name!r}. Rename or remove one."
                raise InputError(message, path=label, line=line)
            used_keys.add(key)
        names.append(f"{name} ({position})" if name in used else name)
        used.add(names[-1])
    return names


def _spread(rows: pl.DataFrame, names: list[str], delimiter: str, path: Path) -> pl.DataFrame:
    """Cells into columns. A row may leave out empty cells at its end, but one lone cell is a broken line."""
    cells, width = pl.col("cells"), len(names)
    if (rows["cells"].list.len() != width).any():
        first = cells.list.first().fill_null("").str.strip_chars()
        is_lone = (cells.list.len() == 1) & (width > 1)
        rows = rows.filter(~(is_lone & first.str.starts_with("#")))
        has_surplus = cells.list.slice(width).list.join("").str.strip_chars() != ""
        for line, found in rows.filter(has_surplus | (is_lone & (first != ""))).head(1).iter_rows():
            raise InputError(
                f"Expected {width} cells separated by {delimiter!r}, found {len(found)}. "
                "Repair or remove the line; a cell that holds the separator needs double quotes around it.",
                path=path,
                line=line,
            )
    columns = (cells.list.get(index, null_on_oob=True).alias(name) for index, name in enumerate(names))
    return _without_blanks(rows.select(pl.col("line").alias(LINE), *columns), names)


def _without_blanks(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Empty cells become null, and rows of nothing else go."""
    cells = [pl.nth(rows.get_column_index(name)) for name in names]
    rows = rows.with_columns(pl.when(cell.str.strip_chars() != "").then(cell) for cell in cells)
    return rows.filter(pl.any_horizontal(cell.is_not_null() for cell in cells))
