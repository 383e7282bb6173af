"""The layout of an edge list: its delimiter, whether it has a header, and which columns to use."""

import re
from collections.abc import Sequence

import polars as pl

from ducklink.formats.delimited import find_delimiter

WHITESPACE = " "
ATTRIBUTES = r"\s\{(?:'.*)?\}\s*$"
"""The dictionary that NetworkX writes after each edge."""

_END_NAMES = (
    ("source", "target"),
    ("subject", "object"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("source", "destination"),
    ("head", "tail"),
    ("start", "end"),
    ("parent", "child"),
)


def edge_delimiter(lines: Sequence[str]) -> str:
    """The delimiter of these lines, or else `WHITESPACE`."""
    return find_delimiter([re.sub(ATTRIBUTES, "", line.strip()) for line in lines]) or WHITESPACE


def named_ends(cells: Sequence[str]) -> tuple[int, int] | None:
    """The columns of the ends, if these cells name them, as `source,target` and `FromNodeId ToNodeId` do."""
    names = [re.sub(r"[\W_]|node|id$", "", cell.casefold()) for cell in cells]
    for one, other in _END_NAMES:
        if one in names and other in names:
            return names.index(one), names.index(other)
    return None


def is_header(first: Sequence[str], later_ids: pl.Series) -> bool | None:
    """Whether two leading cells name columns, judging by the ids below; `None` if that cannot be told."""
    cells = pl.Series(first, dtype=pl.String)
    if later_ids.is_empty() or later_ids.is_in(first).any() or cells.str.contains(r"^-?\d+$").any():
        return False
    cell_shapes, id_shapes = (texts.str.replace_all(r"\d+", "0") for texts in (cells, later_ids))
    if id_shapes.is_in(cell_shapes.to_list()).any():
        return False  # Q1 above Q2
    if id_shapes.str.contains("0").all():
        return True  # something else above Q2, Q3 and P4
    if first[0].endswith("1") and first[1] == first[0][:-1] + "2":
        return True
    return None
