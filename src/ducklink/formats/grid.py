"""From the rows of a sheet or a delimited file to named columns, with a note for each row that is skipped."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import polars as pl

from ducklink._core.progress import counted
from ducklink.errors import InputError
from ducklink.formats.headers import column_key, column_names, find_header

LINE = "__line__"
"""Where a row starts in its file, from 1: the line, or the row of a sheet, Parquet file or JSON array."""

_Fault = tuple[int, str]
"""A line, and what is wrong with it."""

_CELLS = pl.col("cells")
_FIRST_CELL = _CELLS.list.first().fill_null("").str.strip_chars()
_IS_FILLED = _CELLS.list.join("").str.strip_chars() != ""


@dataclass
class Grid:
    """Reads one table that comes as rows of cells."""

    label: str
    """The file and the sheet, for messages."""
    keys: set[str] | None
    """The `column_key` of each column that the caller can use, or `None` if there is no header."""
    notes: list[str]
    delimiter: str | None = None
    keeps_gaps: bool = False
    """Whether a table of one column keeps its empty cells, down to its last filled one."""
    _skipped: dict[str, list[int]] = field(default_factory=dict)

    def find_start(self, top: Sequence[Sequence[str]], *, first_line: int) -> int:
        """The index of the header among the `top` rows, or of the first row if there is no header."""
        start = find_header(top, self.keys or ())
        if titles := sum(any(map(str.strip, row)) for row in top[:start]):
            self.notes.append(
                f"Skipped a title of {counted(titles, 'lines')} above line {first_line + start}."
            )
        return start

    def batches(self, blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Named columns and `LINE`, from blocks of `line` and `cells` that begin at the table's start.

        The rows before a broken one are yielded before it raises. So is the header, for the caller to check.
        """
        blocks = iter(blocks)
        first = next(blocks)
        line, cells = first.row(0)
        names = column_names(
            [""] * len(cells) if self.keys is None else cells, self.keys or (), self.label, line
        )
        body = chain([first if self.keys is None else first[1:]], blocks)
        for rows in (_down_to_last_filled if self.keeps_gaps and len(names) == 1 else _only_filled)(body):
            rows = self._without_comments(rows, len(names))
            repeated, other_header = self._later_headers(rows, cells)
            if repeated:
                rows = self._skip(rows, pl.col("line").is_in(repeated), "repeats of the header")
            faults = [*other_header, *self._wrong_width(rows, len(names))]
            if not faults:
                yield _as_columns(rows, names)
                continue
            line, message = min(faults, key=lambda fault: fault[0])
            yield _as_columns(rows.filter(pl.col("line") < line), names)
            raise InputError(message, path=self.label, line=line)
        for what, lines in self._skipped.items():
            self.notes.append(f"Skipped {what}: {len(lines):,}, first on line {lines[0]}.")

    def _without_comments(self, rows: pl.DataFrame, width: int) -> pl.DataFrame:
        is_comment = (_CELLS.list.len() == 1) & _FIRST_CELL.str.starts_with("#")
        return self._skip(rows, is_comment, "comment lines") if width > 1 else rows

    def _skip(self, rows: pl.DataFrame, condition: pl.Expr, what: str) -> pl.DataFrame:
        if lines := rows.filter(condition)["line"].to_list():
            self._skipped.setdefault(what, []).extend(lines)
            return rows.filter(~condition)
        return rows

    def _later_headers(self, rows: pl.DataFrame, header: list[str]) -> tuple[list[int], list[_Fault]]:
        """The lines that repeat the header, as in joined files, and the first that starts another table."""
        if self.keys is None or len(header) < 2:
            return [], []
        header_keys = [*map(column_key, header)]
        openings = [cell.strip().lower() for cell in (header[0], *filter(str.strip, header))]
        suspects = rows.filter(_FIRST_CELL.str.strip_chars_start("\ufeff").str.to_lowercase().is_in(openings))
        repeated: list[int] = []
        for line, cells in suspects.iter_rows():
            keys = [*map(column_key, cells)]
            shared = {*keys} & {*header_keys} - {""}
            if keys == header_keys:
                repeated.append(line)
            elif len(shared) > 1 and shared & self.keys:
                return repeated, [(line, "A second table starts here. Give each table a file or a sheet.")]
        return repeated, []

    def _wrong_width(self, rows: pl.DataFrame, width: int) -> list[_Fault]:
        """The first broken row. A row may omit empty cells at its end, but a single cell is a broken line."""
        if (rows["cells"].list.len() == width).all():
            return []
        has_surplus = _CELLS.list.slice(width).list.join("").str.strip_chars() != ""
        is_lone = (_CELLS.list.len() == 1) & (width > 1) & (_FIRST_CELL != "")
        return [
            (
                line,
                f"Expected {counted(width, 'cells')} separated by {self.delimiter!r}, found {len(cells)}. "
                "Repair or remove the line; a cell that holds the separator needs double quotes around it.",
            )
            for line, cells in rows.filter(has_surplus | is_lone).head(1).iter_rows()
        ]


def _only_filled(blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    return (rows.filter(_IS_FILLED) for rows in blocks)


def _down_to_last_filled(blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    waiting: list[pl.DataFrame] = []
    for block in blocks:
        rows = pl.concat([*waiting, block])
        count = rows.select((_IS_FILLED.arg_true().max() + 1).fill_null(0)).item()
        waiting = [rows[count:]]
        yield rows[:count]


def _as_columns(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Empty cells become null."""
    cells = [_CELLS.list.get(index, null_on_oob=True) for index in range(len(names))]
    columns = (pl.when(cell != "").then(cell).alias(name) for cell, name in zip(cells, names, strict=True))
    return rows.select(pl.col("line").alias(LINE), *columns)
