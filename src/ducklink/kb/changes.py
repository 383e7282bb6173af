"""Work out what an addition or a removal does to the records. Nothing is written here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ducklink._core.arrays import Array
from ducklink._core.progress import counted
from ducklink.errors import InputError
from ducklink.kb import frames
from ducklink.kb.frames import EDGE_COLUMNS
from ducklink.kb.rows import all_relations, keys_of, listed, with_aliases
from ducklink.kb.schema import Tables
from ducklink.kb.store import Store

_REPLACED = ("name", "description", "popularity", "uri")
_EXAMPLES = 5


@dataclass(frozen=True)
class Change:
    """The entities that an edit changes, whole, as they will be."""

    entities: pl.DataFrame
    """Sorted by `row`. A removed one is blank."""
    edges: pl.DataFrame
    """All of their outgoing edges."""
    outside: pl.DataFrame
    relations: pl.DataFrame
    notes: tuple[str, ...] = ()

    @property
    def rows(self) -> Array:
        return self.entities["row"].to_numpy()

    @property
    def removed(self) -> Array:
        return self.rows[self.entities["id"].is_null().to_numpy()]


def addition(store: Store, tables: Tables) -> Change:
    given = _placed(store, tables.entities.collect())
    updated = _updated(frames.records(store, given["row"].to_numpy()), given)
    aliases, edges = tables.aliases.collect(), tables.edges.collect()
    aliases = aliases.with_columns(row=rows_of(store, aliases["entity"], "An alias's entity", updated))
    relations = _extended(frames.table(store, "relations"), all_relations(tables))
    edges, outside = _numbered(store, edges, relations, updated)

    # Edges that pointed outside the KB at one of these ids now reach its entity.
    outer = outside.select(key="id", object=-1 - pl.int_range(pl.len(), dtype=pl.Int32))
    arrivals = outer.join(keys_of(updated).unique("key", keep="first"), on="key")
    waiting = frames.subjects_of(store, arrivals["object"].to_numpy())

    others = np.setdiff1d(np.concatenate([aliases["row"], edges["row"], waiting]), updated["row"])
    entities = pl.concat([updated, frames.records(store, others)]).sort("row")
    inline = listed(given, "aliases").select("row", alias="key", count=pl.lit(None, pl.Float64))
    entities = _with_more_aliases(entities, pl.concat([inline, aliases.select(inline.columns)]))
    edges = pl.concat([frames.edge_table(store, entities["row"].to_numpy()), edges])
    edges = edges.with_columns(pl.col("object").replace(arrivals["object"], arrivals["row"])).unique()
    return _without_the_unchanged(store, Change(entities, edges, outside, relations, tables.notes))


def removal(store: Store, ids: Sequence[str], aliases: pl.DataFrame, edges: pl.DataFrame) -> Change:
    """`aliases` has the columns `row` and `alias`."""
    removed = np.unique(rows_of(store, pl.Series(ids, dtype=pl.String), "The entity").to_numpy())
    if len(removed) == len(store):
        raise InputError("That would remove every entity. Delete the linker folder instead.")
    relations = frames.table(store, "relations")
    edges = _numbered(store, edges, _extended(relations, edges.select(id="relation").drop_nulls()), None)[0]
    rows = np.unique(np.concatenate([aliases["row"], edges["row"], removed]))
    entities, held_edges = frames.records(store, rows), frames.edge_table(store, rows)
    held_aliases = _alias_table(entities)
    absent = {
        "aliases": aliases.join(held_aliases, on=["row", "alias"], how="anti"),
        "edges": edges.join(held_edges, on=EDGE_COLUMNS, how="anti"),
    }
    notes = [
        f"Not in the KB, and so not removed: {counted(len(left), what)}."
        for what, left in absent.items()
        if len(left)
    ]

    kept = entities.filter(~pl.col("row").is_in(removed))
    kept = _with_only(kept, held_aliases.join(aliases, on=["row", "alias"], how="anti"))
    entities = pl.concat([kept, frames.blank(kept, removed)]).sort("row")
    edges = held_edges.join(edges, on=EDGE_COLUMNS, how="anti")
    edges = edges.filter(~pl.col("row").is_in(removed) & ~pl.col("object").is_in(removed))
    change = Change(entities, edges, frames.table(store, "outside"), relations, tuple(notes))
    return _without_the_unchanged(store, change)


def _find(store: Store, ids: pl.Series, arriving: pl.DataFrame | None) -> pl.Series:
    """The row of each id, or null, once the `arriving` records are in the KB."""
    found = pl.Series(store.find(ids.to_list()), dtype=pl.Int32).replace(-1, None)
    if arriving is None:
        return found
    own, every = (
        ids.replace_strict(keys["key"], keys["row"], default=None, return_dtype=pl.Int32)
        for keys in (listed(arriving, "id"), keys_of(arriving).unique("key", keep="first"))
    )
    return own.fill_null(found).fill_null(every)


def rows_of(store: Store, ids: pl.Series, what: str, arriving: pl.DataFrame | None = None) -> pl.Series:
    rows = _find(store, ids, arriving)
    _refuse(ids.filter(rows.is_null()), f"{what} is not in the KB", "Check its spelling and letter case.")
    return rows


def _refuse(ids: pl.Series, problem: str, remedy: str) -> None:
    if distinct := ids.unique(maintain_order=True).to_list():
        more = f" and {len(distinct) - _EXAMPLES:,} more" * (len(distinct) > _EXAMPLES)
        examples = ", ".join(map(repr, distinct[:_EXAMPLES]))
        raise InputError(f"{problem}: {examples}{more}. {remedy} Nothing was changed.")


def _placed(store: Store, given: pl.DataFrame) -> pl.DataFrame:
    """Give each entity its `row`. Another id names the entity that has it, unless its own id is given too."""
    rows = _find(store, given["id"], None)
    held = frames.records(store, rows.drop_nulls().unique().to_numpy()).select("row", own="id")
    given = given.with_columns(row=rows).join(held, on="row", how="left", maintain_order="left")
    is_own = pl.col("id").eq_missing("own")
    given = given.with_columns(row=pl.when(is_own | ~is_own.any().over("row")).then("row")).drop("own")
    is_new = pl.col("row").is_null()
    twins = given.filter(~is_new & pl.col("row").is_duplicated())
    _refuse(twins["id"], "These ids name the same entity", "Give it one row.")
    nameless = given.filter(is_new & pl.col("name").is_null())
    _refuse(nameless["id"], "A new entity has no name", "Give it one, or check the id.")
    return given.with_columns(pl.col("row").fill_null(is_new.cum_sum() + (store.rows - 1)).cast(pl.Int32))


def _updated(records: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """A value that is given replaces the one held, and so do types. Other ids are added to those held."""
    both = records.join(given, on="row", suffix="_given", maintain_order="left")
    return both.with_columns(
        *(pl.coalesce(f"{name}_given", name).alias(name) for name in _REPLACED),
        id=pl.coalesce("id", "id_given"),
        types=pl.when(pl.col("types_given").list.len() > 0).then("types_given").otherwise("types"),
        other_ids=pl.concat_list("other_ids", "other_ids_given").list.unique(maintain_order=True),
    ).select(records.columns)


def _alias_table(entities: pl.DataFrame) -> pl.DataFrame:
    return (
        entities.select("row", alias="aliases", count="alias_counts").explode("alias", "count").drop_nulls()
    )


def _with_only(entities: pl.DataFrame, aliases: pl.DataFrame) -> pl.DataFrame:
    return with_aliases(entities.with_columns(pl.col("aliases").list.head(0)), aliases).select(
        entities.columns
    )


def _with_more_aliases(entities: pl.DataFrame, aliases: pl.DataFrame) -> pl.DataFrame:
    """A count that is given replaces the one held, so that sending it twice does not double it."""
    held = _alias_table(entities).join(aliases.drop_nulls("count"), on=["row", "alias"], how="anti")
    return _with_only(entities, pl.concat([held, aliases]))


def _extended(table: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """New ids go to the end, so that the others keep their numbers. Values that are given replace."""
    new = given.unique("id", maintain_order=True).join(table, on="id", how="anti", maintain_order="left")
    described = table.update(given, on="id") if given.width > 1 else table
    return pl.concat([described, new], how="diagonal")


def _numbered(
    store: Store, edges: pl.DataFrame, relations: pl.DataFrame, arriving: pl.DataFrame | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The edges as numbers, and the outside ids with theirs added."""
    objects = _find(store, edges["object"], arriving)
    strays = edges["object"].filter(objects.is_null())
    outside = _extended(frames.table(store, "outside"), strays.to_frame("id"))
    numbered = pl.DataFrame(
        {
            "row": rows_of(store, edges["subject"], "An edge's subject", arriving),
            "object": objects.fill_null(-1 - _places(edges["object"], outside)),
            "relation": _places(edges["relation"], relations).fill_null(-1),
        }
    )
    return numbered.cast(pl.Int32), outside


def _places(ids: pl.Series, table: pl.DataFrame) -> pl.Series:
    places = table.select("id", place=pl.int_range(pl.len(), dtype=pl.Int32))
    return ids.to_frame("id").join(places, on="id", how="left", maintain_order="left")["place"]


def differing(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """The rows that only one of two tables has. Neither may repeat a row."""
    both = pl.concat([one, other])
    return both.filter(both.is_unique())


def _without_the_unchanged(store: Store, change: Change) -> Change:
    before = frames.records(store, change.rows)
    same = [change.entities[name].eq_missing(before[name]).to_numpy() for name in before.columns]
    relinked = differing(change.edges, frames.edge_table(store, change.rows))["row"].to_numpy()
    entities = change.entities.filter(~np.all(same, axis=0) | np.isin(change.rows, relinked))
    edges = change.edges.join(entities, on="row", how="semi")
    return Change(entities, edges, change.outside, change.relations, change.notes)
