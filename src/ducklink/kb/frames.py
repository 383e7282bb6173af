"""A store's current records and edges as tables, for the commands that rewrite them."""

import numpy as np
import polars as pl

from ducklink._core.arrays import Array, Ragged, owners_of
from ducklink.kb.segment import RECORDS_PER_BATCH, Segment
from ducklink.kb.store import Store

EDGE_COLUMNS = ("row", "object", "relation")
_LISTS = ("aliases", "alias_counts", "types", "other_ids")
_SCANNED_AT_ONCE = 1 << 22


def records(store: Store, rows: Array) -> pl.DataFrame:
    """The records of some distinct rows, sorted by `row`. A row that is yet to be filled is blank."""
    rows = np.sort(rows)
    held = rows[rows < store.rows]
    pieces = [
        _records_of(segment, slots).with_columns(row=pl.Series(held[places], dtype=pl.Int32))
        for segment, places, slots in store.locate(held)
    ]
    return pl.concat([*pieces, blank(pieces[0], rows[len(held) :])]).sort("row")


def _records_of(segment: Segment, slots: Array) -> pl.DataFrame:
    """A batch at a time: taking from a whole table would first copy it into one piece."""
    table = segment.table("entities")
    batches, places = np.divmod(slots, RECORDS_PER_BATCH)
    stored = table.to_batches()
    taken = [
        stored[batch].take(pl.Series(places[batches == batch]).to_arrow()) for batch in np.unique(batches)
    ]
    return pl.concat(pl.DataFrame(piece) for piece in [stored[0].slice(0, 0), *taken])


def blank(like: pl.DataFrame, rows: Array) -> pl.DataFrame:
    """What stands in the row of a removed entity."""
    return like.clear(len(rows)).with_columns(
        pl.col(_LISTS).fill_null([]), row=pl.Series(rows, dtype=pl.Int32)
    )


def table(store: Store, name: str) -> pl.DataFrame:
    """`relations` or `outside`."""
    return pl.DataFrame(store.segments[-1].table(name))


def edge_table(store: Store, rows: Array) -> pl.DataFrame:
    """The outgoing edges of `rows`, as numbers."""
    rows = rows[rows < store.rows]
    offsets, objects, relations = store.edges(rows)
    return pair_table(rows, Ragged(offsets, objects)).with_columns(relation=relations)


def cited_table(store: Store, rows: Array) -> pl.DataFrame:
    """A `row` and an `object` for each entity that a description cites."""
    rows = rows[rows < store.rows]
    return pair_table(rows, store.take_lists("cited", rows))


def pair_table(rows: Array, lists: Ragged) -> pl.DataFrame:
    return pl.DataFrame({"row": rows[owners_of(lists.offsets)], "object": lists.values}).cast(pl.Int32)


def stored(store: Store, array: str, rows: Array, new: float = 0) -> Array:
    """As `Store.take`, for sorted rows of which the last may be new."""
    held = store.take(array, rows[rows < store.rows])
    return np.concatenate([held, np.full((len(rows) - len(held), *held.shape[1:]), new, held.dtype)])


def occurrences(rows: Array, values: pl.Series) -> Array:
    ordered = np.sort(values.to_numpy())
    return np.searchsorted(ordered, rows, side="right") - np.searchsorted(ordered, rows)


def subjects_of(store: Store, objects: Array) -> Array:
    """The rows that have an edge to one of `objects`."""
    return _holders(store, [(s.edges.offsets, s.edges.objects) for s in store.segments], objects)


def citers_of(store: Store, rows: Array) -> Array:
    return _holders(store, [s.lists["cited"] for s in store.segments], rows)


def _holders(store: Store, lists: list[tuple[Array, Array]], wanted: Array) -> Array:
    if not len(wanted):
        return np.empty(0, np.int64)
    holders = []
    for offsets, values in lists:
        starts = range(0, len(values) + 1, _SCANNED_AT_ONCE)
        found = [at + np.flatnonzero(np.isin(values[at : at + _SCANNED_AT_ONCE], wanted)) for at in starts]
        holders.append(np.searchsorted(offsets, np.concatenate(found), side="right") - 1)
    in_base = np.setdiff1d(holders[0], store.edited_rows)
    return np.union1d(in_base, store.edited_rows[holders[1]]) if len(holders) > 1 else in_base
