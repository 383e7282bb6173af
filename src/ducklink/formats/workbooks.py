"""The cells of Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from xml.parsers import expat

import polars as pl
import python_calamine as calamine

from ducklink.errors import InputError
from ducklink.formats.archives import refuse_zip_bomb
from ducklink.formats.files import open_binary

# The reader allocates the whole rectangle around a sheet's cells, at 32 bytes a cell.
_MAX_SPARSE_CELLS = 5_000_000
_LEAST_FILLED = 0.02
_FILLED_CELL = r"<(?:[a-z0-9]+:)?c [^<>]*[^/<>]>\s*<[^/]"
_CHUNK_BYTES = 1 << 22


@dataclass
class _Extent:
    """The last column and row that hold a value, and how many cells do."""

    columns: int = 0
    rows: int = 0
    filled: int = 0

    def include(self, column: int, row: int, cells: int) -> None:
        self.columns, self.rows, self.filled = (
            max(self.columns, column),
            max(self.rows, row),
            self.filled + cells,
        )


def read_workbook(path: Path) -> Iterator[tuple[str, bool, list[list[Any]]]]:
    """Each worksheet's name, whether it is hidden, and its rows from the first. An empty row has no cells."""
    with open_binary(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        _refuse_stray_cells(content, path)
        content.seek(0)
        with calamine.CalamineWorkbook.from_filelike(content) as workbook:
            for sheet in workbook.sheets_metadata:
                if sheet.typ == calamine.SheetTypeEnum.WorkSheet:
                    cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                    is_hidden = sheet.visible != calamine.SheetVisibleEnum.Visible
                    yield sheet.name, is_hidden, _rows(cells)
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, expat.ExpatError) as error:
        message = f"This is not a readable workbook ({str(error).splitlines()[0]}). Save it again as .xlsx."
        raise InputError(message, path=path) from error


def _rows(sheet: calamine.CalamineSheet) -> list[list[Any]]:
    return [
        [cell if type(cell) is str else _plain(cell) for cell in row] if row.count("") < len(row) else []
        for row in sheet.iter_rows(preserve_errors=True)
    ]


def _plain(value: Any) -> Any:
    """A formula's error is its text, and a whole number is an int."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return value.value if isinstance(value, calamine.CellError) else value


def _refuse_stray_cells(content: io.BytesIO, path: Path) -> None:
    """One cell far from the others would make a small file take gigabytes."""
    for extent in _extents(content, path):
        if extent.columns * extent.rows > max(_MAX_SPARSE_CELLS, extent.filled / _LEAST_FILLED):
            raise InputError(
                f"A sheet has only {extent.filled:,} cells, but they reach column {extent.columns:,} and "
                f"row {extent.rows:,}. Delete the stray cells beyond the table, or save the sheet as CSV.",
                path=path,
            )


def _extents(content: io.BytesIO, path: Path) -> Iterator[_Extent]:
    """Of each sheet of an .xlsx or .ods file. The size that a sheet declares may be wrong."""
    if zipfile.is_zipfile(content):
        with zipfile.ZipFile(content) as archive:
            refuse_zip_bomb(archive, path)
            for name in archive.namelist():
                if name == "content.xml" or (name.endswith(".xml") and "worksheets/" in name):
                    with archive.open(name) as xml:
                        yield from _ods_extents(xml) if name == "content.xml" else [_xlsx_extent(xml)]


def _xlsx_extent(xml: IO[bytes]) -> _Extent:
    extent, rest = _Extent(), b""
    while chunk := xml.read(_CHUNK_BYTES):
        whole, _, rest = (rest + chunk).rpartition(b"</")
        tags = pl.Series([whole.decode(errors="replace")]).str.extract_all(_FILLED_CELL)
        cells = tags.explode(empty_as_null=False).str.extract_groups(r"""r=["']([A-Z]{1,4})([0-9]{1,9})""")
        if len(cells):
            letters, rows = (part.drop_nulls() for part in cells.struct.unnest())
            columns = max(map(_column_number, letters.unique()), default=0)
            extent.include(columns, max(map(int, rows.unique()), default=0), len(cells))
    return extent


def _column_number(letters: str) -> int:
    return sum(26**power * (ord(letter) - ord("A") + 1) for power, letter in enumerate(reversed(letters)))


def _ods_extents(xml: IO[bytes]) -> list[_Extent]:
    """A row or a cell has no address there, but may stand for many."""
    extents = [_Extent()]
    row = column = 0

    def on_start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column
        if tag == "table:table":
            extents.append(_Extent())
            row = 0
        elif tag == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag.endswith("table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                extents[-1].include(column, row, 1)

    parser = expat.ParserCreate()
    parser.StartElementHandler = on_start
    parser.ParseFile(xml)
    return extents
