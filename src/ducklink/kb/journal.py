"""The edit journal: what `add` and `remove` have changed, by id, so that a rebuild can apply it again.

It holds the net effect of all edits, not their history. A removed entity or alias and a replaced value
are recorded only as hashes, since an id can be a name too.
"""

import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from ducklink._core.arrays import Array
from ducklink._core.hashing import hash_strings
from ducklink.kb.rows import keys_of
from ducklink.kb.schema import SCHEMAS
from ducklink.storage.folder import Snapshot
from ducklink.storage.parts import Part

ROLE = "journal"
COLUMNS = ("id", "name", "description", "popularity", "types", "uri")
"""The columns that an edit replaces whole. An edit of `id` is the addition of the entity."""
ITEM_KEY = ("id", "column", "key")
EDGE_KEY = ("subject", "relation", "object")
TYPE_SEPARATOR = "\x1f"
_HASHED_AT_ONCE = 200_000

_TEXT, _HASH = pl.String(), pl.UInt64()
_FILES: dict[str, tuple[str, Mapping[str, pl.DataType]]] = {
    "values": ("values.arrow", {"id": _TEXT, "column": _TEXT, "value": _TEXT, "replaced": _HASH}),
    "items": (
        "items.arrow",
        {"id": _TEXT, "column": _TEXT, "key": _HASH, "text": _TEXT, "count": pl.Float64()},
    ),
    "edges": ("edges.arrow", {**SCHEMAS["edges"], "present": pl.Boolean()}),
    "relations": ("relations.arrow", SCHEMAS["relations"]),
    "removed": ("removed.arrow", {"key": _HASH}),
    "retired": ("retired.arrow", {"key": _HASH}),
}
"""The file and the schema of each of `Journal`'s tables."""


class Records(NamedTuple):
    """Some entities with all of their outgoing edges, and the KB's relations."""

    entities: pl.DataFrame
    """With `row`. The `id` is null where the row is empty."""
    edges: pl.DataFrame
    """By id, as in the edges table."""
    relations: pl.DataFrame


@dataclass(frozen=True)
class Journal:
    values: pl.DataFrame
    """Each edited cell of `COLUMNS` as text, with the hash of the sources' value that it `replaced`."""
    items: pl.DataFrame
    """Aliases and other ids, by the hash `key` of their text. A null `text` is a removal."""
    edges: pl.DataFrame
    """Added (`present`) or removed."""
    relations: pl.DataFrame
    """A null name or description was not edited."""
    removed: pl.DataFrame
    """The hashes of removed entities' own ids. The sources' version stays out even after an `add`."""
    retired: pl.DataFrame
    """The hashes of all their ids. An edit must not take one of these for another entity's other id."""

    @classmethod
    def empty(cls) -> "Journal":
        return cls(**{table: pl.DataFrame(schema=schema) for table, (_, schema) in _FILES.items()})

    @classmethod
    def load(cls, snapshot: Snapshot) -> "Journal":
        return cls.read(snapshot.parts[ROLE]) if ROLE in snapshot.parts else cls.empty()

    @classmethod
    def read(cls, part: Part) -> "Journal":
        return cls(**{table: pl.read_ipc(part.bytes(file)) for table, (file, _) in _FILES.items()})

    def to_part(self) -> Part:
        part = Part.in_memory()
        for table, (file, schema) in _FILES.items():
            content = io.BytesIO()
            # The newer layout of strings would carry the text of filtered rows along.
            getattr(self, table).select(*schema).write_ipc(content, compat_level=pl.CompatLevel.oldest())
            part = part.with_bytes(file, content.getvalue())
        return part

    def __len__(self) -> int:
        return sum(len(getattr(self, table)) for table in _FILES)

    @property
    def added(self) -> pl.Series:
        """The ids of the entities that only `add` has given."""
        return self.values.filter(column="id")["id"]

    @property
    def ids(self) -> pl.Series:
        """The ids of all entities that it adds or changes."""
        return pl.concat([self.values["id"], self.items["id"], self.edges["subject"]]).unique().sort()

    def record(self, before: Records, after: Records) -> "Journal":
        """Add the difference between two states of the same rows, in the same order."""
        stays = after.entities["id"].is_not_null()
        gone = before.entities.filter(~stays).drop_nulls("id")
        old, new = before.entities.filter(stays), after.entities.filter(stays)
        journal = self.without(gone["id"], keys_of(gone)["key"])
        gained = keys_of(new).join(keys_of(old), on=["row", "key"], how="anti")["key"]
        held_edges = before.edges.filter(~_names_one_of(gone["id"]))
        return replace(
            journal,
            values=_with_values(journal.values, old, new),
            items=_with_items(journal.items, items_of(old.with_columns(id=new["id"])), items_of(new)),
            edges=_with_edges(journal.edges, held_edges, after.edges),
            relations=_with_relations(journal.relations, before.relations, after.relations),
            retired=journal.retired.filter(~pl.col("key").is_in(hashes(gained).implode())),
        )

    def without(self, ids: pl.Series, keys: pl.Series) -> "Journal":
        """Record the removal of the entities `ids`, which `keys` found, and drop all else about them."""
        others = ~pl.col("id").is_in(ids.implode())
        return replace(
            self,
            values=self.values.filter(others),
            items=self.items.filter(others),
            edges=self.edges.filter(~_names_one_of(ids)),
            removed=pl.concat([self.removed, hashes(ids).to_frame("key")]).unique().sort("key"),
            retired=pl.concat([self.retired, hashes(keys).to_frame("key")]).unique().sort("key"),
        )

    def renamed(self, new_ids: pl.DataFrame) -> "Journal":
        """Give each `old` id its `new` one."""
        if new_ids.is_empty():
            return self

        def translated(table: pl.DataFrame, columns: tuple[str, ...], key: tuple[str, ...]) -> pl.DataFrame:
            table = table.with_columns(pl.col(columns).replace(new_ids["old"], new_ids["new"]))
            return table.unique(key, keep="last", maintain_order=True)

        return replace(
            self,
            values=translated(self.values, ("id",), ("id", "column")),
            items=translated(self.items, ("id",), ITEM_KEY),
            edges=translated(self.edges, ("subject", "object"), EDGE_KEY),
        )


def hashes(texts: pl.Series) -> pl.Series:
    """The same in every release, unlike Polars' own. Null counts as the empty text."""
    starts = range(0, len(texts) + 1, _HASHED_AT_ONCE)
    batches = (texts.slice(start, _HASHED_AT_ONCE).fill_null("").to_list() for start in starts)
    return pl.Series(np.concatenate([*map(hash_strings, batches)]))


def is_listed(ids: pl.Series, hashed: pl.DataFrame) -> Array:
    """Whether each id is in a journal's `removed` or `retired`."""
    if hashed.is_empty():
        return np.zeros(len(ids), np.bool_)
    return hashes(ids).is_in(hashed["key"].implode()).to_numpy()


def as_text(column: str) -> pl.Expr:
    """A cell of `COLUMNS` as the journal holds it. An empty one is the empty text."""
    cell = pl.col(column)
    return (cell.list.join(TYPE_SEPARATOR) if column == "types" else cell.cast(pl.String)).fill_null("")


def items_of(entities: pl.DataFrame) -> pl.DataFrame:
    """The entities' aliases and other ids, in the shape of `Journal.items`."""
    aliases = entities.select("id", column=pl.lit("aliases"), text="aliases", count="alias_counts")
    others = entities.select("id", column=pl.lit("other_ids"), text="other_ids").explode("text")
    items = pl.concat([aliases.explode("text", "count"), others], how="diagonal").drop_nulls("text")
    return items.select("id", "column", hashes(items["text"]).alias("key"), "text", "count")


def _names_one_of(ids: pl.Series) -> pl.Expr:
    return pl.any_horizontal(pl.col("subject", "object").is_in(ids.implode()))


def _with_values(values: pl.DataFrame, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """A cell that is back at the sources' value is no longer an edit."""
    cells = pl.concat(
        new.select("id", column=pl.lit(column), value=as_text(column)).hstack(old.select(old=as_text(column)))
        for column in COLUMNS
    ).filter(pl.col("value") != pl.col("old"))
    cells = cells.with_columns(replaced=hashes(cells["old"])).drop("old")
    # Edits may have been waiting for an entity that is now added. The sources have no value for it any more.
    is_added = pl.col("id").is_in(cells.filter(column="id")["id"].implode())
    values = values.with_columns(
        replaced=pl.when(is_added).then(hashes(pl.Series([""]))).otherwise("replaced")
    )
    cells = cells.update(values.drop("value"), on=["id", "column"])
    edited = cells.filter(hashes(cells["value"]) != cells["replaced"])
    return pl.concat([values.join(cells, on=["id", "column"], how="anti", maintain_order="left"), edited])


def _with_items(items: pl.DataFrame, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    lost = old.join(new, on=ITEM_KEY, how="anti").select(ITEM_KEY)
    changed = new.join(old, on=[*ITEM_KEY, "count"], how="anti", nulls_equal=True, maintain_order="left")
    # A new alias with no count of its own takes any that the sources come to give it.
    known = pl.concat([table.select(*ITEM_KEY, known=True) for table in (old, items)]).unique()
    changed = changed.join(known, on=ITEM_KEY, how="left", maintain_order="left").select(
        *ITEM_KEY, "text", pl.when(pl.col("known") | (pl.col("count") > 0)).then("count")
    )
    return pl.concat([items, changed, lost], how="diagonal").unique(
        ITEM_KEY, keep="last", maintain_order=True
    )


def _with_edges(edges: pl.DataFrame, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    changes = [
        one.join(other, on=EDGE_KEY, how="anti", nulls_equal=True).with_columns(present=present)
        for one, other, present in ((new, old, True), (old, new, False))
    ]
    return pl.concat([edges, *changes]).unique(EDGE_KEY, keep="last", maintain_order=True)


def _with_relations(relations: pl.DataFrame, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    changes = [new.select("id").join(old, on="id", how="anti")] + [
        new.select("id", column).drop_nulls().join(old, on=["id", column], how="anti")
        for column in ("name", "description")
    ]
    every = pl.concat([relations, *changes], how="diagonal")
    return every.group_by("id", maintain_order=True).agg(pl.all().last(ignore_nulls=True))
