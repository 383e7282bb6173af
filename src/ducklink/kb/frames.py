"""A store's current records and edges as data frames, for the commands that rewrite them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ducklink._core.arrays import Array, Ragged, owners_of
from ducklink.kb.segment import RECORDS_PER_BATCH, Segment
from ducklink.kb.store import Store

EDGE_COLUMNS = ("row", "object", "relation")
_SCANNED_AT_ONCE = 1 << 22


def records(store: Store, rows: Array, columns: Sequence[str] | None = None) -> pl.DataFrame:
    """The records of some distinct rows, or some `columns` of them, sorted by `row`. A new row is blank."""
    rows = np.sort(rows)
    held = rows[rows < store.rows]
    pieces = [
        _records_of(segment, slots, columns).with_columns(row=pl.Series(held[places], dtype=pl.Int32))
        for segment, places, slots in store.locate(held)
    ]
    return pl.concat([*pieces, blank(pieces[0], rows[len(held) :])]).sort("row")


def _records_of(segment: Segment, slots: Array, columns: Sequence[str] | None) -> pl.DataFrame:
    """A batch at a time: taking from a whole table would first copy it into one piece."""
    table = segment.table("entities")
    batches, places = np.divmod(slots, RECORDS_PER_BATCH)
    stored = table.select(columns or table.column_names).to_batches()
    taken = [
        stored[batch].take(pl.Series(places[batches == batch]).to_arrow()) for batch in np.unique(batches)
    ]
    return pl.concat(pl.DataFrame(piece) for piece in [stored[0].slice(0, 0), *taken])


def row_batches(store: Store) -> list[Array]:
    """All rows, empty ones too, in batches that are small enough to read at once."""
    return np.split(np.arange(store.rows), range(RECORDS_PER_BATCH, store.rows, RECORDS_PER_BATCH))


def blank(like: pl.DataFrame, rows: Array | pl.Series) -> pl.DataFrame:
    """The records of empty rows, with the columns of `like`."""
    return like.clear(len(rows)).with_columns(
        pl.selectors.list().fill_null([]), row=pl.Series(rows, dtype=pl.Int32)
    )


def ids_of(store: Store, rows: Array, newer: pl.DataFrame | None = None) -> pl.Series:
    """The id in each of `rows`, or null. Records in `newer` take the place of the store's."""
    known = records(store, np.unique(rows), ["id"])
    if newer is not None:
        known = known.update(newer.select("id", "row"), on="row")
    return known["id"].gather(np.searchsorted(known["row"].to_numpy(), rows))


def table(store: Store, name: str) -> pl.DataFrame:
    """`relations` or `outside`."""
    return pl.DataFrame(store.segments[-1].table(name))


def edge_table(store: Store, rows: Array) -> pl.DataFrame:
    """The outgoing edges of `rows`, as numbers."""
    rows = rows[rows < store.rows]
    offsets, objects, relations = store.edges(rows)
    return pair_table(rows, Ragged(offsets, objects)).with_columns(relation=relations)


def edges_by_id(
    edges: pl.DataFrame, ids: pl.Series, outside: pl.DataFrame, relations: pl.DataFrame
) -> pl.DataFrame:
    """Turn an `edge_table` into the edges table. `ids` has each row's id."""
    objects = edges["object"].to_numpy()
    nodes = pl.concat([ids, outside["id"]])
    return pl.DataFrame(
        {
            "subject": ids.gather(edges["row"]),
            "relation": relations["id"].gather(edges["relation"].replace(-1, None)),
            "object": nodes.gather(np.where(objects < 0, len(ids) - 1 - objects, objects)),
        }
    )


def cited_table(store: Store, rows: Array) -> pl.DataFrame:
    """The description links of `rows`: a `row` and an `object` for each entity that a description names."""
    rows = rows[rows < store.rows]
    return pair_table(rows, store.take_lists("cited", rows))


def pair_table(rows: Array, lists: Ragged) -> pl.DataFrame:
    """A `row` and an `object` for each value in the rows' `lists`."""
    return pl.DataFrame({"row": rows[owners_of(lists.offsets)], "object": lists.values}).cast(pl.Int32)


def stored(store: Store, array: str, rows: Array, new: float = 0) -> Array:
    """As `Store.take`, for sorted rows. Those past the end of the store get the value `new`."""
    held = store.take(array, rows[rows < store.rows])
    return np.concatenate([held, np.full((len(rows) - len(held), *held.shape[1:]), new, held.dtype)])


def occurrences(rows: Array, values: pl.Series) -> Array:
    """How often each of `rows` is among `values`."""
    ordered = np.sort(values.to_numpy())
    return np.searchsorted(ordered, rows, side="right") - np.searchsorted(ordered, rows)


def subjects_of(store: Store, objects: Array) -> Array:
    """The rows that have an edge to one of `objects`."""
    return _holders(store, [(s.edges.offsets, s.edges.objects) for s in store.segments], objects)


def describers_of(store: Store, rows: Array) -> Array:
    """The rows whose description names one of `rows`."""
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
