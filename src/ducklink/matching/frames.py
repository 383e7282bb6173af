"""Match a column of a pandas, polars or Arrow frame."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import narwhals.stable.v2 as nw
import pyarrow as pa

from ducklink.errors import InputError
from ducklink.formats.corpus.bare_names import filled, with_context
from ducklink.formats.corpus.rows import renamed, type_of
from ducklink.formats.files import listed
from ducklink.matching.matcher import COLUMNS, Match, Matcher
from ducklink.records import Document, Mention

_ROWS_AT_ONCE = 10_000


def match_frame(
    matcher: Matcher, native: Any, column: str, context: Sequence[str], fields: Sequence[str], threads: int
) -> Any:
    """A frame of the same kind, with `COLUMNS` and the entities' `fields` after its own."""
    frame = _frame(native)
    for name in (column, *context):
        if name not in frame.columns:
            raise InputError(f"There is no column {name!r}, only {listed([*map(repr, frame.columns)])}.")
    columns = [frame.get_column(name) for name in dict.fromkeys((column, *context))]
    table = _as_table(matcher.match_many(_documents(columns), threads), fields)
    added = nw.from_arrow(table, backend=frame.implementation)
    names = zip(frame.columns, renamed(frame.columns, added.columns), strict=True)
    frame = frame.rename({old: new for old, new in names if old != new})
    return frame.with_columns(*added.iter_columns()).to_native()


def _frame(native: Any) -> nw.DataFrame[Any]:
    try:
        return nw.from_native(native, eager_only=True)
    except nw.exceptions.DuplicateError:
        raise InputError("Two columns of the frame have one name. Rename or remove one.") from None
    except TypeError:
        raise InputError(
            f"match takes a pandas or polars DataFrame or an Arrow Table, not a {type(native).__name__}. "
            "Collect a lazy frame first, and put a series or a list in a frame."
        ) from None


def _documents(columns: Sequence[nw.Series[Any]]) -> Iterator[Document]:
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        for cell, *context in zip(*(_cells(c[start : start + _ROWS_AT_ONCE]) for c in columns), strict=True):
            name = filled(cell)
            yield Document(with_context(name, context), [Mention(0, len(name))] if name else [])


def _cells(series: nw.Series[Any]) -> list[Any]:
    """pandas has several ways to say that a cell is empty."""
    pairs = zip(series.to_list(), series.is_null().to_list(), strict=True)
    return [None if is_null else cell for cell, is_null in pairs]


def _as_table(matches: Iterable[Match], fields: Sequence[str]) -> pa.Table:
    """A few rows at a time, for Python's objects take ten times the memory."""
    schema, batches = pa.schema({name: type_of(name) for name in (*COLUMNS, *fields)}), []
    rows = ((*match.cells(), *(getattr(match.link, name, None) for name in fields)) for match in matches)
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        batches.append(pa.record_batch([*map(list, zip(*some, strict=True))], schema=schema))
    return pa.Table.from_batches(batches, schema)
