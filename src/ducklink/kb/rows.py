"""Number the entities, and turn the ids in aliases and edges into those numbers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ducklink._core.arrays import Array, owners_of, read_only, take_ranges
from ducklink._core.hashing import HashIndex, find_first
from ducklink._core.progress import counted
from ducklink.errors import InputError
from ducklink.kb.schema import Tables
from ducklink.kb.segment import RECORDS_PER_BATCH, Edges

ID_COLUMNS = ("id", "other_ids", "uri")
"""What an entity is found by. Where two entities share a key, the earlier column wins, then the lower id."""
_BATCH = 1 << 20


@dataclass(frozen=True)
class Rows:
    """A knowledge base in which an entity is known by its row."""

    entities: pl.DataFrame
    """The entities table, with `alias_counts` beside the `aliases` from both tables."""
    edges: Edges
    outside: pl.DataFrame
    """The `id` of each edge object that is not an entity."""
    relations: pl.DataFrame
    notes: tuple[str, ...] = ()


class _Numbering:
    """The row of each `key` in a table, built once and asked batch after batch."""

    def __init__(self, table: pl.DataFrame) -> None:
        self._index = read_only(HashIndex.of(_hashes(table["key"]), table["row"].to_numpy()))

    @classmethod
    def of(cls, keys: pl.Series) -> "_Numbering":
        return cls(pl.DataFrame({"key": keys}).with_row_index("row"))

    def __call__(self, keys: pl.Series) -> Array:
        return find_first(self._index, _hashes(keys))


def _hashes(keys: pl.Series) -> Array:
    return keys.hash().to_numpy(writable=True)


@dataclass
class _Strays:
    """Counts the rows of one table whose `column` names no entity."""

    table: str
    column: str
    count: int = 0
    example: str | None = None

    def placed(self, rows: pl.LazyFrame, known: _Numbering) -> Iterator[pl.DataFrame]:
        """The rows that do name an entity, each with its entity's `row`. There is at least one batch."""
        yield rows.clear().with_columns(row=pl.lit(0, pl.Int32)).collect()
        for batch in rows.collect_batches(chunk_size=_BATCH):
            found = known(batch[self.column])
            strays = batch[self.column].filter(found < 0)
            self.count += len(strays)
            self.example = self.example or strays.head(1).first()  # type: ignore[assignment]
            yield batch.with_columns(row=found).filter(found >= 0)

    def notes(self) -> list[str]:
        cause = f"their {self.column} is not in the KB (such as {self.example!r})"
        verb = "was" if self.count == 1 else "were"
        return [f"{counted(self.count, self.table)} {verb} left out: {cause}."] * bool(self.count)


def number_rows(tables: Tables) -> Rows:
    """Give each entity a row, in the order of the table, and resolve the ids in aliases and edges."""
    entities = tables.entities.collect().with_row_index("row").cast({"row": pl.Int32})
    if entities.is_empty():
        raise InputError("The sources hold no entities. Give a table with the columns id and name.")
    known = _Numbering(keys_of(entities))
    stray_aliases, stray_edges = _Strays("aliases", "entity"), _Strays("edges", "subject")
    aliases = pl.concat(batch.drop("entity") for batch in stray_aliases.placed(tables.names, known))
    entities = with_aliases(entities, aliases).drop("row")
    relations = all_relations(tables)
    edges, outside = _number_edges(stray_edges.placed(tables.edges, known), known, relations, len(entities))
    notes = (*tables.notes, *stray_aliases.notes(), *stray_edges.notes())
    return Rows(entities, edges, outside, relations, notes)


def listed(entities: pl.DataFrame, column: str) -> pl.DataFrame:
    """A `row` and a `key` for each value of a column, or for each item of a column of lists."""
    pairs = entities.select("row", key=column)
    return (pairs.explode("key") if pairs["key"].dtype == pl.List else pairs).drop_nulls()


def keys_of(entities: pl.DataFrame) -> pl.DataFrame:
    """Each id, other id and IRI as a `key` with its `row`. Of equal keys, the first takes precedence."""
    entities = entities.select("row", *ID_COLUMNS)
    if not entities["id"].is_sorted():
        entities = entities.sort("id")
    return pl.concat([listed(entities, column) for column in ID_COLUMNS])


def with_aliases(entities: pl.DataFrame, aliases: pl.DataFrame) -> pl.DataFrame:
    """Join each row's `alias` and `count` to the entities' own lists, the most frequent first."""
    inline = listed(entities, "aliases").select("row", alias="key", count=pl.lit(0.0))
    merged = (
        pl.concat([inline, aliases.select("row", "alias", "count")])
        .group_by("row", "alias")
        .agg(pl.col("count").sum())
        .sort("row", "count", "alias", descending=[False, True, False])
        .group_by("row", maintain_order=True)
        .agg(aliases="alias", alias_counts="count")
    )
    places = entities.select("row").join(merged, on="row", how="left", maintain_order="left")
    lists = places.select(pl.col("aliases", "alias_counts").fill_null([]))
    return entities.drop("aliases", "alias_counts", strict=False).hstack(lists)


def all_relations(tables: Tables) -> pl.DataFrame:
    """The relations table, and after it the relations that only edges name."""
    used = tables.edges.select(id="relation").drop_nulls().unique().sort("id").collect(engine="streaming")
    described = tables.relations.sort("id").collect()
    return pl.concat([described, used], how="diagonal").unique("id", keep="first", maintain_order=True)


def _number_edges(
    batches: Iterator[pl.DataFrame], known: _Numbering, relations: pl.DataFrame, count: int
) -> tuple[Edges, pl.DataFrame]:
    """The numbered edges and the outside ids. No batch's strings are kept but its distinct outside ids."""
    kinds = _Numbering.of(relations["id"])
    pieces, beyond = [], []
    for batch in batches:
        objects = known(batch["object"])
        strays = batch["object"].filter(objects < 0)
        distinct = strays.unique()
        objects[objects < 0] = -1 - _Numbering.of(distinct)(strays)
        pieces.append((batch["row"].to_numpy(), objects, kinds(batch["relation"])))
        # Through a plain Arrow array, or these few strings would hold on to all of the batch's.
        beyond.append(pl.Series("id", distinct.to_arrow(compat_level=pl.CompatLevel.oldest())))
    outside = pl.concat(beyond).unique().sort()
    places = _Numbering.of(outside)
    for (_, objects, _), distinct in zip(pieces, beyond, strict=True):
        objects[objects < 0] = -1 - places(distinct)[-1 - objects[objects < 0]]
    return sorted_edges(pieces, count), outside.to_frame()


def edges_of(edges: Edges, rows: Array) -> tuple[Array, Array, Array]:
    """The edges of some `rows`: each one's place in `rows`, its object and its relation."""
    starts = edges.offsets[rows]
    offsets, places = take_ranges(starts, edges.offsets[rows + 1] - starts)
    return owners_of(offsets), edges.objects[places], edges.relations[places]


def edges_in_batches(count: int, most: int, make: Callable[[Array], tuple[Array, Array, Array]]) -> Edges:
    """Up to `most` edges of `count` rows. `make` gives those of a batch, as `edges_of` does, in any order.

    Only one batch is sorted at a time, so this needs little more memory than its result.
    """
    edges = Edges(np.zeros(count + 1, np.int64), np.empty(most, np.int32), np.empty(most, np.int32))
    for first in range(0, count, RECORDS_PER_BATCH):
        rows, start = np.arange(first, min(first + RECORDS_PER_BATCH, count)), edges.offsets[first]
        batch = sorted_edges([make(rows)], len(rows))
        some = slice(start, start + len(batch.objects))
        edges.offsets[rows + 1] = start + batch.offsets[1:]
        edges.objects[some], edges.relations[some] = batch.objects, batch.relations
    return Edges(edges.offsets, edges.objects[: edges.offsets[-1]], edges.relations[: edges.offsets[-1]])


def without_unused_outside_ids(kb: Rows) -> Rows:
    """Drop the outside ids that no edge leads to, which may be those of removed entities."""
    objects = kb.edges.objects
    used, places = np.zeros(len(kb.outside), np.bool_), -1 - objects[objects < 0]
    used[places] = True
    if used.all():
        return kb
    objects = objects.copy()
    objects[objects < 0] = -np.cumsum(used, dtype=np.int32)[places]
    return replace(kb, edges=kb.edges._replace(objects=objects), outside=kb.outside.filter(used))


def sorted_edges(pieces: list[tuple[Array, Array, Array]], count: int) -> Edges:
    """The distinct edges of `count` subjects. It uses up `pieces`, each of subjects, objects and relations.

    An edge is packed into one integer, so that a hundred million sort in seconds and in place.
    """
    lowest = min(int(objects.min(initial=0)) for _, objects, _ in pieces)
    span = max(int(objects.max(initial=0)) for _, objects, _ in pieces) + 1 - lowest
    kinds = max(int(relations.max(initial=0)) for _, _, relations in pieces) + 2
    if (count + 1) * span * kinds >= 1 << 63:
        raise InputError(
            f"{count:,} entities, {span:,} objects and {kinds:,} relations multiply to more than 2^63. "
            "Leave out the relations that you do not need."
        )
    keys, end = np.empty(sum(len(subjects) for subjects, _, _ in pieces), np.int64), 0
    while pieces:
        subjects, objects, relations = pieces.pop()
        start, end = end, end + len(subjects)
        keys[start:end] = (subjects.astype(np.int64) * span + objects - lowest) * kinds + relations + 1
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
    offsets = np.searchsorted(keys, np.arange(count + 1) * (span * kinds))
    relations = (keys % kinds).astype(np.int32) - 1
    keys //= kinds
    keys %= span
    return Edges(offsets, keys.astype(np.int32) + lowest, relations)
