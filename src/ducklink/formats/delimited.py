"""Rows of delimited text, each with the number of the line that it starts on."""

import csv
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

import msgspec
import polars as pl

from ducklink.errors import InputError

DELIMITERS = ",\t;|"
ROWS = pl.Schema({"line": pl.Int64(), "cells": pl.List(pl.String)})
BLOCK_CHARACTERS = 1 << 21
_MAX_CELL_CHARACTERS = 1 << 26


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of one line, leniently: for looking at lines that may not be rows at all."""
    csv.field_size_limit(_MAX_CELL_CHARACTERS)
    return next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True), [])


def read_rows(
    head: list[str], rest: TextIO, delimiter: str, *, first_line: int, path: Path, quoted: bool = True
) -> Iterator[pl.DataFrame]:
    """Blocks of `ROWS` from the lines in `head`, then from `rest`."""
    block = head + rest.readlines(BLOCK_CHARACTERS)
    while block:
        lines = pl.Series("text", block, pl.String)
        if quoted and lines.str.contains('"', literal=True).any():
            rows, first_line = _parse_quoted(deque(block), rest, delimiter, first_line, path)
            yield pl.DataFrame(rows, ROWS)
        else:
            yield pl.DataFrame(
                {
                    "line": pl.int_range(first_line, first_line + len(block), eager=True),
                    "cells": lines.str.strip_chars_end("\r\n").str.split(delimiter),
                }
            )
            first_line += len(block)
        block = rest.readlines(BLOCK_CHARACTERS)


def _parse_quoted(
    block: deque[str], rest: TextIO, delimiter: str, line: int, path: Path
) -> tuple[dict[str, object], int]:
    """Parse `block`, and as much of `rest` as its last row needs. Also returns the next line's number."""
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while text := block.popleft() if block else rest.readline():
            taken.append(text)
            yield text

    def new_reader() -> Iterator[list[str]]:
        return csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True)

    csv.field_size_limit(_MAX_CELL_CHARACTERS)
    reader = new_reader()
    numbers, rows = [], []
    while block:
        try:
            cells = next(reader)
        except csv.Error as error:
            if delimiter != "\t":
                raise InputError(
                    f"A quoted cell is not closed properly ({error}). "
                    'Enclose the whole cell in quotes and write each quote inside it as "".',
                    path=path,
                    line=line,
                ) from None
            # Spreadsheets quote the cells of a TSV file, but to most programs a quote there is just text.
            cells = taken[0].rstrip("\r\n").split(delimiter)
            block.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader = new_reader()
        numbers.append(line)
        rows.append(cells)
        line += len(taken)
        taken.clear()
    return {"line": numbers, "cells": text_lists(rows)}, line


def text_lists(lists: Sequence[Sequence[str] | None]) -> pl.Series:
    """By way of JSON, because polars builds a list column from Python a row at a time, many times slower."""
    whole = pl.Series([msgspec.json.encode(lists).decode()]).str.json_decode(pl.List(pl.List(pl.String)))
    return whole.explode(empty_as_null=False)
