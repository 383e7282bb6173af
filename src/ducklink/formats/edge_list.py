"""Edge lists: two node ids a line, separated by white space or as in CSV."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TextIO

import polars as pl

from ducklink._core import progress
from ducklink._core.arrays import Array
from ducklink._core.host import require_working_polars
from ducklink.errors import InputError
from ducklink.formats.delimited import BLOCK_CHARACTERS, RowReader
from ducklink.formats.edge_list_layout import ATTRIBUTES, WHITESPACE, edge_delimiter, is_header, named_ends
from ducklink.formats.files import StrPath, check_encoding, display_name, open_text

_COMMENT_MARKS = ("#", "%")
_SAMPLE_CHARACTERS = 1 << 14
_CELLS = pl.col("cells")


@dataclass(frozen=True)
class EdgeListOptions:
    """What to assume of a file; `None` is to work it out."""

    delimiter: str | None = None
    """One character; a space stands for any run of white space."""
    header: bool | None = None
    comments: bool = True
    """Whether a line that starts with `#` or `%` is a comment."""
    adjacency: bool = False
    """Whether a line is a node followed by all its neighbours."""
    encoding: str | None = None
    """The encoding of text files that have no byte-order mark, such as `cp1252`. UTF-8 by default."""

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"{self.delimiter!r} cannot be a delimiter. Give one character, such as ','.")


class EdgeList(NamedTuple):
    ids: list[str]
    """The id of each node, as written."""
    subjects: Array
    objects: Array
    """int32 positions in `ids`."""
    notes: list[str]
    """What was in the file but not used, as sentences for the user."""


def read_edge_list(path: StrPath, options: EdgeListOptions | None = None) -> EdgeList:
    """Read a graph's edges from a file, compressed or not, or from standard input for `-`."""
    require_working_polars()
    options = options or EdgeListOptions()
    reader = _Reader(Path(display_name(path)), options)
    with open_text(path, options.encoding) as stream:
        edges = reader.edges(stream)
    ids = _distinct_ids(edges)
    reader.check_comments(ids)
    subjects, objects = (ends.cast(pl.Enum(ids)).to_physical().cast(pl.Int32).to_numpy() for ends in edges)
    return EdgeList(ids.to_list(), subjects, objects, reader.notes)


def _distinct_ids(edges: pl.DataFrame) -> pl.Series:
    return pl.concat([ends.unique(maintain_order=True) for ends in edges]).unique(maintain_order=True)


class _Reader:
    def __init__(self, path: Path, options: EdgeListOptions) -> None:
        self._path = path
        self._options = options
        self._marks = _COMMENT_MARKS if options.comments else ()
        self._comments = 0
        self.notes: list[str] = []

    def edges(self, stream: TextIO) -> pl.DataFrame:
        """The two ends of each edge, as ids."""
        blocks: Iterator[pl.DataFrame] = (rows for rows in self._rows(stream) if rows.height)
        edges = None
        if (first := next(blocks, None)) is not None:
            first = self._without_title(first)
            blocks = chain([first], blocks)
            edges = self._adjacent(blocks) if self._options.adjacency else self._pairs(blocks, *first.row(0))
        if edges is None or edges.is_empty():
            hint = " If ids start with # or %, pass --no-comments." if self._comments else ""
            raise InputError(f"There are no edges. Write two node ids on each line.{hint}", path=self._path)
        return edges

    def check_comments(self, ids: pl.Series) -> None:
        if not self._comments:
            return
        marked = ids.filter(ids.str.head(1).is_in(self._marks))
        if len(marked):
            raise InputError(
                f"The id {marked[0]!r} starts as a comment does, so some comments may be edges. "
                "Remove any real comments and pass --no-comments.",
                path=self._path,
            )
        self.notes.append(f"Skipped comment lines: {self._comments:,}.")

    def _rows(self, stream: TextIO) -> Iterator[pl.DataFrame]:
        """Blocks of `line` and its stripped `cells`, without blank lines and comments."""
        first_line, head = self._skip_preamble(stream)
        sample = [line for line in head if line.strip() and not line.lstrip().startswith(self._marks)]
        delimiter = self._options.delimiter or edge_delimiter(sample)
        blocks = RowReader(head, stream, delimiter, first_line=first_line, path=self._path, notes=self.notes)
        with progress.task("Reading edges") as advance:
            for rows in _split_at_spaces(head, stream, first_line) if delimiter == WHITESPACE else blocks:
                advance(rows.height)
                rows = rows.with_columns(_CELLS.list.eval(pl.element().str.strip_chars()))
                filled = rows.filter(_CELLS.list.join("") != "")
                kept = filled.filter(~_CELLS.list.first().str.head(1).is_in(self._marks))
                self._comments += filled.height - kept.height
                yield kept

    def _skip_preamble(self, stream: TextIO) -> tuple[int, list[str]]:
        """The number of the first line with content, and some lines from there on."""
        for number, line in enumerate(iter(stream.readline, ""), 1):
            if line.lstrip().startswith(self._marks):
                self._comments += 1
            elif line.strip():
                return number, [line, *stream.readlines(_SAMPLE_CHARACTERS)]
        return 1, []

    def _without_title(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Above a header with known names, rows that cannot be edges are a title, or Excel's `sep=;`."""
        if self._options.adjacency or self._options.header is False:
            return rows
        for place, (line, cells) in enumerate(rows.iter_rows()):
            if sum(map(bool, cells)) > 1:
                if place and named_ends(cells):
                    self.notes.append(f"Skipped the title above line {line}.")
                    return rows[place:]
                break
        return rows

    def _adjacent(self, blocks: Iterator[pl.DataFrame]) -> pl.DataFrame:
        """The edges of an adjacency list. Each node also gets a loop, which keeps one without neighbours."""
        rows = pl.concat(blocks).slice(1 if self._options.header else 0)
        self._refuse(rows, _CELLS.list.first() == "", "The first cell is empty. Start with the node's id.")
        edges = rows.select(subject=_CELLS.list.first(), object=_CELLS).explode("object")
        return edges.filter(pl.col("object") != "")

    def _pairs(self, blocks: Iterator[pl.DataFrame], line: int, first: list[str]) -> pl.DataFrame:
        """The edges of a list whose first row, a header or an edge, has the cells `first`."""
        header = self._options.header
        named = named_ends(first) if header is not False else None
        header = True if named else header
        ends = named or (0, 1)
        edges = pl.concat(self._ends_of(rows, ends, line, len(first), header) for rows in blocks)
        if header is None and (header := is_header(first[:2], _distinct_ids(edges[1:]))) is None:
            raise InputError(
                f"{first[0]!r} and {first[1]!r} occur nowhere else, so they may be column names or an edge. "
                "Say which with --header or --no-header.",
                path=self._path,
                line=line,
            )
        if header:
            self.notes.append(
                f"Line {line} is a header: edges join {first[ends[0]]!r} and {first[ends[1]]!r}."
            )
        else:
            self._refuse_words_after_ends(pl.DataFrame({"line": [line], "cells": [first]}))
        if len(first) > 2:
            self.notes.append(f"Edges are unweighted: only columns {ends[0] + 1} and {ends[1] + 1} are used.")
        return edges[1:] if header else edges

    def _ends_of(
        self, rows: pl.DataFrame, ends: tuple[int, int], first_line: int, width: int, header: bool | None
    ) -> pl.DataFrame:
        self._refuse(
            rows,
            _CELLS.list.len() < 2,
            "An edge needs two node ids. Complete the line, start it with # or pass --delimiter.",
        )
        self._refuse(
            rows,
            _CELLS.list.len() != width,
            f"Line {first_line} has {width} columns, but this one has not. Separate ids that hold spaces "
            "by commas or tabs; if a line lists all of a node's neighbours, pass --adjacency.",
        )
        one, other = (_CELLS.list.get(column) for column in ends)
        self._refuse(rows, (one == "") | (other == ""), "A node id is empty. Fill it in or remove the line.")
        if width > 2 and not header:
            self._refuse_words_after_ends(rows.filter(pl.col("line") != first_line))
        return rows.select(subject=one, object=other)

    def _refuse_words_after_ends(self, rows: pl.DataFrame) -> None:
        """Weights and times may follow an edge, but a word there may be its real end, as in a triple."""
        is_word = ~pl.element().str.contains(r"^([+\-]?\.?\d[\d\s.,:/+\-eETZ]*)?$")
        self._refuse(
            rows,
            _CELLS.list.slice(2).list.eval(is_word).list.any(),
            "It is not clear which columns are the nodes. Name them source and target in a header, "
            "and separate ids that hold spaces by commas or tabs.",
        )

    def _refuse(self, rows: pl.DataFrame, condition: pl.Expr, message: str) -> None:
        if (wrong := rows.filter(condition)).height:
            raise InputError(message, path=self._path, line=wrong["line"][0])


def _split_at_spaces(head: list[str], rest: TextIO, line: int) -> Iterator[pl.DataFrame]:
    """Like `RowReader`, for runs of white space. An id in double quotes may hold spaces."""
    cells = pl.col("text").str.replace(ATTRIBUTES, "").str.extract_all(r'"[^"]*"|[^ \t\r\n]+')
    unquoted = cells.list.eval(pl.element().str.replace(r'^"(.*)"$', "${1}"))
    block = head
    while block:
        yield pl.DataFrame({"text": block}).with_row_index("line", line).select("line", cells=unquoted)
        line += len(block)
        block = rest.readlines(BLOCK_CHARACTERS)
