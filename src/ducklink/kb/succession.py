"""Match the entities of newly read sources with those that a linker has, by id."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from ducklink._core.arrays import Array
from ducklink.kb import frames
from ducklink.kb.rows import Rows, edges_in_batches, edges_of, keys_of, without_unused_outside_ids
from ducklink.kb.store import Store

_COMPARED = 1000
_WORD = re.compile(r"[^\W\d_]{3,}")


@dataclass(frozen=True)
class Succession:
    pairs: pl.DataFrame
    """For each entity that stays: its `old` id and `row` in the linker, and its `new` id and `place`."""
    departed: pl.Series
    """The ids that the new entities lack."""

    @classmethod
    def of(cls, store: Store, entities: pl.DataFrame) -> "Succession":
        """An entity is the same if its id is, or if its id has become another id of one that is new."""
        old = frames.records(store, np.arange(store.rows), ["id"]).drop_nulls("id")
        new = entities.select("id", "other_ids", "uri").with_row_index("place")
        same = old.join(new.select("id", "place"), on="id").select("row", "place", old="id", new="id")
        gone, arrived = old.join(new, on="id", how="anti"), new.join(old, on="id", how="anti")
        keys = keys_of(arrived.rename({"place": "row"})).unique("key", keep="first").rename({"row": "place"})
        renamed = gone.join(keys, left_on="id", right_on="key").sort("row").unique("place", keep="first")
        renamed = renamed.select("row", "place", old="id", new=new["id"].gather(renamed["place"]))
        departed = gone.join(renamed, on="row", how="anti")["id"].sort()
        return cls(pl.concat([same, renamed]).sort("row"), departed)

    @property
    def renamed(self) -> pl.DataFrame:
        return self.pairs.filter(pl.col("old") != pl.col("new"))


def count_alike(pairs: pl.DataFrame, store: Store, entities: pl.DataFrame) -> float:
    """Estimate how many of a succession's `pairs` are alike in more than an id, which two KBs can share."""
    sample = pairs.gather_every(len(pairs) // _COMPARED + 1)
    old, new = (
        frames.records(store, sample["row"].to_numpy()).to_dicts(),
        entities[sample["place"]].to_dicts(),
    )
    alike = sum(bool(_tokens(one) & _tokens(other)) for one, other in zip(old, new, strict=True))
    return alike * len(pairs) / max(len(sample), 1)


def _tokens(entity: dict[str, Any]) -> set[str]:
    names = [name.casefold() for name in (entity["name"], *entity["aliases"])]
    words = [word for name in names for word in _WORD.findall(name)]
    return {*names, *words, entity["uri"], entity["description"]} - {None}


def in_order_of_id(kb: Rows) -> Rows:
    """Number the entities as a first build does, with no empty rows."""
    order = kb.entities.select("id").with_row_index("place").drop_nulls("id").sort("id")["place"].to_numpy()
    return _moved(kb, order, np.arange(len(order)), len(order))


def in_old_rows(kb: Rows, succession: Succession, rows: int, vacant: Array) -> Rows:
    """Keep each entity that stays in its row. New ones fill the `vacant` rows, then those from `rows` on."""
    exists = kb.entities["id"].is_not_null().to_numpy()
    staying = succession.pairs.filter(exists[succession.pairs["place"].to_numpy()])
    arrived = np.setdiff1d(np.flatnonzero(exists), staying["place"].to_numpy(), assume_unique=True)
    free = np.concatenate([vacant, rows + np.arange(len(arrived))])[: len(arrived)]
    places, new_rows = np.concatenate([staying["place"], arrived]), np.concatenate([staying["row"], free])
    return _moved(kb, places, new_rows, max(rows, int(new_rows.max()) + 1))


def _moved(kb: Rows, old: Array, new: Array, count: int) -> Rows:
    """Move the entities in the rows `old` to the rows `new` of `count`. No edge may touch any other row."""
    if count == len(kb.entities) == len(old) and (old == new).all():
        return without_unused_outside_ids(kb)
    origins, destinations = np.full(count, -1), np.zeros(len(kb.entities), np.int32)
    origins[new], destinations[old] = old, new

    def moved_edges(rows: Array) -> tuple[Array, Array, Array]:
        filled = np.flatnonzero(origins[rows] >= 0)
        places, objects, relations = edges_of(kb.edges, origins[rows[filled]])
        return filled[places], np.where(objects < 0, objects, destinations[objects.clip(0)]), relations

    edges = edges_in_batches(count, len(kb.edges.objects), moved_edges)
    # An empty row has the origin -1, which is the blank record at the end.
    entities = pl.concat([kb.entities, frames.blank(kb.entities, origins[:1]).drop("row")])[origins]
    return without_unused_outside_ids(replace(kb, entities=entities, edges=edges))
