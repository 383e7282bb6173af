"""Delimited text, such as CSV and TSV: its delimiter, and its rows with the lines that they start on."""

import importlib.util
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TextIO

import msgspec
import polars as pl

from ducklink.errors import InputError

DELIMITERS = "\t;|,"
"""On a tie the first wins, because a comma is the likeliest to be part of a name or a number."""
ROWS = pl.Schema({"line": pl.Int64(), "cells": pl.List(pl.String)})
BLOCK_CHARACTERS = 1 << 21
_MAX_CELL_CHARACTERS = 1 << 26


def find_delimiter(lines: Sequence[str], count_names: Callable[[list[str]], int] | None = None) -> str | None:
    """The delimiter of a file, or `None` if none splits more than half of the lines.

    Args:
        lines: The first lines that are not blank.
        count_names: Tells how many of a row's cells are known column names. If a line has any, the line
            with the most is the header, and it alone decides.
    """
    candidates = DELIMITERS
    if count_names and lines:
        names = {(line, mark): count_names(split_line(line, mark)) for line in lines for mark in DELIMITERS}
        header, _ = best = max(names, key=names.__getitem__)
        if names[best]:
            lines = [header]
            candidates = "".join(mark for mark in DELIMITERS if names[header, mark] == names[best])
    unquoted = [re.sub(r'"[^"]*"', "_", line) for line in lines]

    def evidence(mark: str) -> tuple[int, int, bool, int]:
        """How many lines it splits, how many of them alike, and how often no space follows it."""
        widths = Counter(line.count(mark) for line in unquoted if mark in line)
        tight = sum(line.count(mark) - line.count(f"{mark} ") for line in unquoted)
        return widths.total(), max(widths.values(), default=0), mark == "\t", tight

    delimiter = max(candidates, key=evidence)
    return delimiter if 2 * evidence(delimiter)[0] > len(lines) else None


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of one line, with any quoting accepted: for looking at lines that may not be rows at all."""
    return next(_csv().reader([line.rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True), [])


@cache
def _csv() -> Any:
    """A separate instance of Python's CSV parser, whose limit on cell size is otherwise process-wide."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(_MAX_CELL_CHARACTERS)
    return module


class RowReader:
    """Iterates over blocks of `ROWS`. The rows before a broken one are yielded before it raises.

    Args:
        head: Lines that were read already. The first is a header, or else a row of the usual width.
        rest: The stream, just after `head`.
        delimiter: One character.
        first_line: The number of the first line of `head`.
        path: What to call the file in an error.
        notes: Gets a sentence where quotes could be read in two ways.
    """

    def __init__(
        self, head: list[str], rest: TextIO, delimiter: str, *, first_line: int, path: Path, notes: list[str]
    ) -> None:
        self._lines, self._rest, self._delimiter = list(head), rest, delimiter
        self._first_line, self._path, self._notes = first_line, path, notes
        self._width = len(split_line(head[0], delimiter)) if head else 0
        self._has_noted_quotes = False

    def __iter__(self) -> Iterator[pl.DataFrame]:
        self._lines += self._rest.readlines(BLOCK_CHARACTERS)
        while self._lines:
            lines = pl.Series("cells", self._lines, pl.String)
            if lines.str.contains('"', literal=True).any():
                yield from self._quoted_block(lines)
            else:
                numbers = pl.int_range(self._first_line, self._first_line + len(lines), eager=True)
                cells = lines.str.strip_chars_end("\r\n").str.split(self._delimiter)
                yield pl.DataFrame({"line": numbers, "cells": cells})
            self._first_line += len(self._lines)
            self._lines = self._rest.readlines(BLOCK_CHARACTERS)

    def _quoted_block(self, lines: pl.Series) -> Iterator[pl.DataFrame]:
        """Runs of lines that are each a well-formed row are parsed at once, and the rest one by one."""
        irregular = [*(~lines.str.contains(_regular_row(self._delimiter))).arg_true(), len(lines)]
        numbers: list[int] = []
        rows: list[list[str]] = []
        start, failure = 0, None
        while start < len(self._lines):
            end = irregular[bisect_left(irregular, start)] if start < len(lines) else start
            if end > start:
                numbers += range(self._first_line + start, self._first_line + end)
                rows += _csv().reader(self._lines[start:end], delimiter=self._delimiter)
                start = end
                continue
            try:
                cells, length = self._irregular_row(start)
            except InputError as error:
                failure = error
                break
            numbers.append(self._first_line + start)
            rows.append(cells)
            start += length
        if rows:
            yield pl.DataFrame({"line": numbers, "cells": text_lists(rows)}, ROWS)
        if failure:
            raise failure

    def _irregular_row(self, start: int) -> tuple[list[str], int]:
        """The cells of the row at `start` in the block, and how many lines it takes.

        Spreadsheets quote the cells of a TSV file, but to most programs a quote there is just text.
        """
        is_tsv = self._delimiter == "\t"
        try:
            cells, length = self._parse(start)
        except _csv().Error as error:
            if is_tsv:
                return self._split(self._lines[start]), 1
            raise InputError(
                f"A quoted cell is not closed properly ({error}). "
                'Enclose the whole cell in quotes and write each quote inside it as "".',
                path=self._path,
                line=self._first_line + start,
            ) from None
        holds_delimiter = (is_tsv or length > 1) and any(self._delimiter in cell for cell in cells)
        could_be_rows = holds_delimiter and self._are_whole_rows(self._lines[start : start + length])
        if is_tsv and could_be_rows:
            self._note_quotes(start, length, "as text")
            return self._split(self._lines[start]), 1
        if could_be_rows or (length > 1 and (self._width == 1 or (is_tsv and holds_delimiter))):
            self._note_quotes(start, length, "as one cell")
        return cells, length

    def _parse(self, start: int) -> tuple[list[str], int]:
        """Spaces that open a cell are kept, unless a quote follows them as in `1, "Paris, Texas"`."""
        options = {"delimiter": self._delimiter, "strict": True}
        reader = _csv().reader(self._lines_from(start), **options)
        try:
            cells = next(reader)
            if not any(cell[:1] == " " and cell.lstrip(" ")[:1] == '"' for cell in cells):
                return cells, reader.line_num
        except _csv().Error:
            pass
        reader = _csv().reader(self._lines_from(start), skipinitialspace=True, **options)
        return next(reader), reader.line_num

    def _lines_from(self, start: int) -> Iterator[str]:
        """The block grows if its last row goes on."""
        yield from map(self._lines.__getitem__, range(start, len(self._lines)))
        while line := self._rest.readline():
            self._lines.append(line)
            yield line

    def _are_whole_rows(self, lines: list[str]) -> bool:
        """Whether each line would pass for a row if its quotes were text."""
        if any('""' in line or (line.strip() and line.startswith(self._delimiter)) for line in lines[1:]):
            return False  # an escaped quote, or an indented paragraph
        widths = [line.count(self._delimiter) + 1 for line in lines if line.strip()]
        fewest = 2 if self._delimiter == "\t" and len(lines) > 1 else self._width
        return all(fewest <= width <= self._width for width in widths)

    def _note_quotes(self, start: int, length: int, reading: str) -> None:
        if not self._has_noted_quotes:
            self._has_noted_quotes = True
            first = self._first_line + start
            place = f"lines {first} to {first + length - 1}" if length > 1 else f"line {first}"
            self._notes.append(f"The quotes on {place} may be text or enclose one cell. Read {reading}.")

    def _split(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self._delimiter)


def _regular_row(delimiter: str) -> str:
    """A pattern for a line that is one row however it is read: its quotes close, and enclose no tab."""
    mark = f"\\x{{{ord(delimiter):x}}}"
    cell = rf"""("([^"\t\r\n]|"")*"| *([^" \r\n{mark}][^\r\n{mark}]*)?)"""
    return rf"^{cell}({mark}{cell})*[\r\n]*$"


def text_lists(lists: Sequence[Sequence[str] | None]) -> pl.Series:
    """A list column, by way of JSON: polars builds one from Python a row at a time, many times slower."""
    whole = pl.Series([msgspec.json.encode(lists).decode()]).str.json_decode(pl.List(pl.List(pl.String)))
    return whole.explode(empty_as_null=False)
