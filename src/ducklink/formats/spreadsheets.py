"""Write rows as CSV or as an Excel workbook, so that no cell is ever run as a formula."""

import csv
import datetime
import io
import math
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from ducklink.errors import InputError
from ducklink.formats.cell_text import as_text

Rows = Iterable[Sequence[Any]]

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")
# Excel's own limits.
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_UNITS, _FIRST_YEAR = 1_048_576, 16_384, 32_767, 1900
EXCEL_DIGITS = 15
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_ROWS_FOR_WIDTHS, _WIDEST = 100, 50


def write_csv(columns: Sequence[str], rows: Rows, output: IO[bytes], *, marked: bool = True) -> None:
    """Write UTF-8. Unless it is `marked` by a byte-order mark, Excel takes it for a legacy encoding."""
    text = io.TextIOWrapper(output, "utf-8-sig" if marked else "utf-8", newline="")
    csv.writer(text).writerows(
        [_escape_formula(as_text(cell)) for cell in row] for row in chain([columns], rows)
    )
    text.detach()


def _escape_formula(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def write_xlsx(columns: Sequence[str], rows: Rows, output: IO[bytes]) -> None:
    """Write a workbook a row at a time. Rows that one sheet cannot hold go on in the next."""
    import xlsxwriter

    if len(columns) > _SHEET_COLUMNS:
        raise InputError(f"Excel holds {_SHEET_COLUMNS:,} columns, not {len(columns):,}. Write CSV.")
    with tempfile.TemporaryDirectory() as folder:
        path, rows = Path(folder, "book.xlsx"), iter(rows)
        with xlsxwriter.Workbook(
            path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        ) as book:
            top = list(islice(rows, _ROWS_FOR_WIDTHS))
            while top or not book.worksheets():
                _Sheet(book, columns, top).write(islice(chain(top, rows), _SHEET_ROWS - 1))
                top = list(islice(rows, _ROWS_FOR_WIDTHS))
        with path.open("rb") as written:
            shutil.copyfileobj(written, output)


class _Sheet:
    def __init__(self, book: Any, columns: Sequence[str], top: Sequence[Sequence[Any]]) -> None:
        self._sheet, self._columns = book.add_worksheet(), columns
        self._format = cache(lambda shown: book.add_format({"num_format": shown}))
        bold = book.add_format({"bold": True})
        for column, cells in enumerate(zip(columns, *top, strict=True)):
            self._sheet.set_column(column, column, min(max(map(len, map(as_text, cells))) + 4, _WIDEST))
            self._sheet.write_string(0, column, cells[0], bold)
        self._sheet.freeze_panes(1, 0)

    def write(self, rows: Rows) -> None:
        line = 0
        for line, row in enumerate(rows, 1):
            for column, value in enumerate(row):
                if value is not None:
                    self._write_cell(line, column, value)
        self._sheet.autofilter(0, 0, line, len(self._columns) - 1)

    def _write_cell(self, line: int, column: int, value: Any) -> None:
        """A value that Excel would change is written as text."""
        if isinstance(value, bool):
            self._sheet.write_boolean(line, column, value)
        elif _is_number(value):
            self._sheet.write_number(line, column, value, self._format(_number_format(value)))
        elif _is_time(value):
            shown = next(shown for kind, shown in _TIME_FORMATS.items() if isinstance(value, kind))
            self._sheet.write_datetime(line, column, value, self._format(shown))
        elif (text := as_text(value)) and self._sheet.write_string(line, column, text):
            raise InputError(
                f"A cell of the column {self._columns[column]!r} in row {line + 1:,} is longer than the "
                f"{_CELL_UNITS:,} characters that Excel holds. Write CSV or Parquet."
            )


def _is_number(value: Any) -> bool:
    if isinstance(value, int | Decimal):
        return Decimal(value).is_finite() and len(Decimal(value).as_tuple().digits) <= EXCEL_DIGITS
    return isinstance(value, float) and math.isfinite(value)


def _number_format(value: float | Decimal) -> str:
    """A decimal shows all its places, and a long id all its digits."""
    if isinstance(value, float):
        return "General"
    places = len(format(Decimal(value), "f").partition(".")[2])
    return "0." + "0" * places if places else "0"


def _is_time(value: Any) -> bool:
    if isinstance(value, datetime.timedelta):
        return value.days >= 0
    is_time = isinstance(value, datetime.date | datetime.time)
    return (
        is_time and getattr(value, "tzinfo", None) is None and getattr(value, "year", math.inf) > _FIRST_YEAR
    )
