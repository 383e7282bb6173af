"""Number the entities, and turn the ids in aliases and edges into those numbers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ducklink.arrays import offsets_of
from ducklink.errors import InputError
from ducklink.kb.segment import Edges
from ducklink.tables import Tables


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


def number_rows(tables: Tables) -> Rows:
    entities = tables.entities.collect().with_row_index("row").cast({"row": pl.Int32})
    if entities.is_empty():
        raise InputError("The sources hold no entities. Give a table with the columns id and name.")
    others = entities.select(pl.col("other_ids").alias("id"), "row").explode("id").drop_nulls()
    known = pl.concat([entities.select("id", "row"), others]).unique("id", keep="first").lazy()
    entities, alias_notes = _with_aliases(entities, tables.aliases, known)
    relations = _all_relations(tables)
    edges, outside, edge_notes = _number_edges(tables.edges, known, relations, len(entities))
    return Rows(entities.drop("row"), edges, outside, relations, (*tables.notes, *alias_notes, *edge_notes))


def _unknown(frame: pl.LazyFrame, column: str, known: pl.LazyFrame, what: str) -> list[str]:
    strays = frame.join(known, left_on=column, right_on="id", how="anti")
    count, example = strays.select(pl.len(), pl.col(column).min()).collect(engine="streaming").row(0)
    return [f"{count:,} {what} were left out: their {column} is not in the KB (such as {example!r})."] * bool(
        count
    )


def _with_aliases(
    entities: pl.DataFrame, aliases: pl.LazyFrame, known: pl.LazyFrame
) -> tuple[pl.DataFrame, list[str]]:
    inline = entities.lazy().select("row", alias="aliases").explode("alias").with_columns(count=pl.lit(0.0))
    listed = aliases.join(known, left_on="entity", right_on="id").select("row", "alias", "count")
    merged = (
        pl.concat([inline, listed])
        .drop_nulls("alias")
        .group_by("row", "alias")
        .agg(pl.col("count").sum())
        .sort("row", "count", "alias", descending=[False, True, False])
        .group_by("row", maintain_order=True)
        .agg(aliases="alias", alias_counts="count")
        .collect()
    )
    joined = entities.drop("aliases").join(merged, on="row", how="left", maintain_order="left")
    joined = joined.with_columns(pl.col("aliases", "alias_counts").fill_null([]))
    return joined, _unknown(aliases, "entity", known, "aliases")


def _all_relations(tables: Tables) -> pl.DataFrame:
    """The relations table, and after it the relations that only edges name."""
    used = tables.edges.select(id="relation").drop_nulls().unique().sort("id").collect(engine="streaming")
    listed = tables.relations.sort("id").collect()
    return pl.concat([listed, used], how="diagonal").unique("id", keep="first", maintain_order=True)


def _number_edges(
    edges: pl.LazyFrame, known: pl.LazyFrame, relations: pl.DataFrame, count: int
) -> tuple[Edges, pl.DataFrame, list[str]]:
    strays = edges.select(id="object").join(known, on="id", how="anti")
    outside = strays.unique().sort("id").collect(engine="streaming")
    beyond = outside.lazy().with_columns(row=-1 - pl.int_range(pl.len(), dtype=pl.Int32))
    kinds = relations.lazy().select(relation="id", kind=pl.int_range(pl.len(), dtype=pl.Int32))
    numbered = (
        edges.join(known.rename({"id": "subject", "row": "source"}), on="subject")
        .join(pl.concat([known, beyond]).rename({"id": "object", "row": "target"}), on="object")
        .join(kinds, on="relation", how="left")
        .select("source", "target", pl.col("kind").fill_null(-1))
        .collect(engine="streaming")
        .unique()
        .sort("source", "target", "kind")
    )
    offsets = offsets_of(np.bincount(numbered["source"].to_numpy(), minlength=count))
    result = Edges(offsets, numbered["target"].to_numpy(), numbered["kind"].to_numpy())
    return result, outside, _unknown(edges, "subject", known, "edges")
