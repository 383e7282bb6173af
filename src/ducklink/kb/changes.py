"""Work out what an addition or a removal does to the records. Nothing is written here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

import numpy as np
import polars as pl

from ducklink._core.arrays import Array
from ducklink._core.progress import counted
from ducklink.errors import InputError, examples
from ducklink.kb import frames
from ducklink.kb.frames import EDGE_COLUMNS
from ducklink.kb.journal import Journal, is_listed
from ducklink.kb.rows import all_relations, keys_of, listed, with_aliases
from ducklink.kb.schema import IS_NAME, Tables
from ducklink.kb.store import Store

_REPLACED = ("name", "description", "popularity", "uri")
CLEARABLE = ("description", "aliases", "popularity", "types", "uri", "other_ids")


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

    @classmethod
    def as_stored(cls, store: Store, rows: Array) -> "Change":
        """Some rows as they are now."""
        edges = frames.edge_table(store, np.setdiff1d(rows, store.removed_rows))
        outside, relations = (frames.table(store, name) for name in ("outside", "relations"))
        return cls(frames.records(store, rows), edges, outside, relations)

    @property
    def rows(self) -> Array:
        return self.entities["row"].to_numpy()

    @property
    def removed(self) -> Array:
        return self.rows[self.entities["id"].is_null().to_numpy()]


@dataclass(frozen=True)
class Subjects:
    """Finds the entities that an edit names, by any of their ids."""

    store: Store
    journal: Journal

    def find(self, ids: pl.Series, arriving: pl.DataFrame | None = None) -> pl.Series:
        """The row of each id, or null, once the `arriving` records are in the KB."""
        found = _stored_rows(self.store, ids)
        return _with_arriving(ids, found.scatter(self._left_over(ids, found), None), arriving)

    def require(self, ids: pl.Series, what: str, arriving: pl.DataFrame | None = None) -> pl.Series:
        """As `find`, but an unknown id is an error, which calls it `what`."""
        rows = self.find(ids, arriving)
        unknown = ids.filter(rows.is_null())
        remedy = "To change the entity that lists it as another id, give that entity's own."
        _refuse(
            unknown.filter(_stored_rows(self.store, unknown).is_not_null()), f"{what} was removed", remedy
        )
        _refuse(unknown, f"{what} is not in the KB", "Check its spelling and letter case.")
        return rows

    def notes(self, ids: Sequence[pl.Series], change: Change) -> tuple[str, ...]:
        """Name the entities that `change` alters and that `ids` gave by another id than their own."""
        given = pl.concat(ids).unique(maintain_order=True)
        named = pl.DataFrame({"given": given, "row": self.find(given)}).filter(
            pl.col("row").is_in(change.rows), ~given.is_in(change.entities["id"].implode())
        )
        own = frames.records(self.store, named["row"].unique().to_numpy(), ["id", "name"])
        others = named.join(own, on="row", maintain_order="left").filter(pl.col("given") != pl.col("id"))
        pairs = [f"{other!r} is {id!r} ({name})" for other, _, id, name in others.rows()]
        return (f"Changed by another id than its own: {examples(pairs, str)}.",) if pairs else ()

    def _left_over(self, ids: pl.Series, rows: pl.Series) -> Array:
        """The places of ids that belonged to a removed entity, and now find another only as its other id."""
        if self.journal.retired.is_empty():
            return np.empty(0, np.int64)
        base_iri, retired = self.store.base_iri, self.journal.retired
        bare = pl.Series(
            [unquote(id.removeprefix(base_iri)) if id.startswith(base_iri) else id for id in ids],
            dtype=pl.String,
        )
        places = (
            rows.is_not_null() & pl.Series(is_listed(ids, retired) | is_listed(bare, retired))
        ).arg_true()
        own = frames.ids_of(self.store, rows.gather(places).to_numpy())
        return places.filter((own != ids.gather(places)) & (own != bare.gather(places))).to_numpy()


def addition(subjects: Subjects, tables: Tables) -> Change:
    """Add or update the entities, aliases, edges and relations in `tables`."""
    store = subjects.store
    given = _placed(subjects, tables.entities.collect())
    updated = _updated(frames.records(store, given["row"].to_numpy()), given)
    aliases, edges = tables.names.collect(), tables.edges.collect()
    subjects.require(
        tables.aliases.filter(~IS_NAME).collect()["entity"].drop_nulls(), "A rule's entity", updated
    )
    aliases = aliases.with_columns(row=subjects.require(aliases["entity"], "An alias's entity", updated))
    relations = extended(frames.table(store, "relations"), all_relations(tables))
    named = [given["id"], aliases["entity"], edges["subject"]]
    edges, outside = _numbered(subjects, edges, relations, updated)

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
    return _finished(subjects, Change(entities, edges, outside, relations, tables.notes), named)


def removal(subjects: Subjects, ids: pl.Series, aliases: pl.DataFrame, edges: pl.DataFrame) -> Change:
    """Remove the entities `ids`, the `aliases`, which each have their entity's `row` too, and the `edges`."""
    store, named = subjects.store, [ids, aliases["entity"], edges["subject"]]
    removed = np.unique(subjects.require(ids, "The entity").to_numpy())
    if len(removed) == len(store):
        raise InputError("That would remove every entity. Delete the linker folder instead.")
    relations = frames.table(store, "relations")
    edges = _numbered(subjects, edges, extended(relations, edges.select(id="relation").drop_nulls()), None)[0]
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
    return _finished(subjects, change, named)


def clearing(subjects: Subjects, ids: pl.Series, columns: Sequence[str]) -> Change:
    """Empty some `columns` of the entities `ids`."""
    if unknown := [column for column in columns if column not in CLEARABLE]:
        raise InputError(f"The column {unknown[0]!r} cannot be emptied. Choose from {', '.join(CLEARABLE)}.")
    store, rows = subjects.store, np.unique(subjects.require(ids, "The entity").to_numpy())
    held, emptied = Change.as_stored(store, rows), {*columns, *["alias_counts"] * ("aliases" in columns)}
    entities = held.entities.with_columns(frames.blank(held.entities, rows).select(emptied))
    return _finished(subjects, replace(held, entities=entities), [ids])


def _stored_rows(store: Store, ids: pl.Series) -> pl.Series:
    return pl.Series(store.find(ids.to_list()), dtype=pl.Int32).replace(-1, None)


def _with_arriving(ids: pl.Series, found: pl.Series, arriving: pl.DataFrame | None) -> pl.Series:
    """An arriving entity's own id beats the rows `found` in the store, and they beat its other ids."""
    if arriving is None:
        return found
    own, every = (
        ids.replace_strict(keys["key"], keys["row"], default=None, return_dtype=pl.Int32)
        for keys in (listed(arriving, "id"), keys_of(arriving).unique("key", keep="first"))
    )
    return own.fill_null(found).fill_null(every)


def _refuse(ids: pl.Series, problem: str, remedy: str) -> None:
    if distinct := ids.unique(maintain_order=True).to_list():
        raise InputError(f"{problem}: {examples(distinct)}. {remedy} Nothing was changed.")


def _placed(subjects: Subjects, given: pl.DataFrame) -> pl.DataFrame:
    """Give each entity its `row`. Another id names the entity that has it, unless its own id is given too."""
    store, rows = subjects.store, subjects.find(given["id"])
    held = frames.records(store, rows.drop_nulls().unique().to_numpy()).select("row", own="id")
    given = given.with_columns(row=rows).join(held, on="row", how="left", maintain_order="left")
    is_own = pl.col("id").eq_missing(pl.col("own"))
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


def extended(table: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """`table` with the `given` values. New ids go to the end, so that the others keep their numbers."""
    new = given.unique("id", maintain_order=True).join(table, on="id", how="anti", maintain_order="left")
    described = table.update(given, on="id") if given.width > 1 else table
    return pl.concat([described, new], how="diagonal")


def _numbered(
    subjects: Subjects, edges: pl.DataFrame, relations: pl.DataFrame, arriving: pl.DataFrame | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The edges as numbers, and the outside ids with theirs added."""
    store = subjects.store
    objects = _with_arriving(edges["object"], _stored_rows(store, edges["object"]), arriving)
    strays = edges["object"].filter(objects.is_null())
    outside = extended(frames.table(store, "outside"), strays.to_frame("id"))
    numbered = pl.DataFrame(
        {
            "row": subjects.require(edges["subject"], "An edge's subject", arriving),
            "object": objects.fill_null(-1 - places_of(edges["object"], outside)),
            "relation": places_of(edges["relation"], relations).fill_null(-1),
        }
    )
    return numbered.cast(pl.Int32), outside


def places_of(ids: pl.Series, table: pl.DataFrame) -> pl.Series:
    """Where each id stands in the `id` column of `table`, or null."""
    places = table.select("id", place=pl.int_range(pl.len(), dtype=pl.Int32))
    return ids.to_frame("id").join(places, on="id", how="left", maintain_order="left")["place"]


def differing(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """The rows that only one of two tables has. Neither may repeat a row."""
    both = pl.concat([one, other])
    return both.filter(both.is_unique())


def _finished(subjects: Subjects, change: Change, named: Sequence[pl.Series]) -> Change:
    """Leave out the entities that stay as they are, and note those that were `named` by another id."""
    store = subjects.store
    before = frames.records(store, change.rows)
    same = [change.entities[name].eq_missing(before[name]).to_numpy() for name in before.columns]
    relinked = differing(change.edges, frames.edge_table(store, change.rows))["row"].to_numpy()
    entities = change.entities.filter(~np.all(same, axis=0) | np.isin(change.rows, relinked))
    edges = change.edges.join(entities, on="row", how="semi")
    change = replace(change, entities=entities, edges=edges)
    return replace(change, notes=change.notes + subjects.notes(named, change))
