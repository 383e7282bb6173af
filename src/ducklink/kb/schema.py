"""The four tables that every knowledge base format is read into."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

TableName = Literal["entities", "aliases", "edges", "relations"]

SCHEMAS: dict[TableName, pl.Schema] = {
    "entities": pl.Schema(
        {
            "id": pl.String(),
            "name": pl.String(),
            "description": pl.String(),
            "aliases": pl.List(pl.String),
            "popularity": pl.Float64(),
            "types": pl.List(pl.String),
            "uri": pl.String(),
            "other_ids": pl.List(pl.String),
        }
    ),
    "aliases": pl.Schema(
        {"entity": pl.String(), "alias": pl.String(), "count": pl.Float64(), "rule": pl.String()}
    ),
    "edges": pl.Schema({"subject": pl.String(), "relation": pl.String(), "object": pl.String()}),
    "relations": pl.Schema({"id": pl.String(), "name": pl.String(), "description": pl.String()}),
}

IS_NAME = pl.col("rule").ne_missing("never")
"""Of a row of the aliases table."""


@dataclass(frozen=True)
class Tables:
    """A knowledge base, or an edit to one, checked and merged. Each frame has its table's schema.

    Entities are unique by id and sorted by it, have a name, and hold empty lists rather than nulls.
    Aliases and edges may repeat, and may name an entity by one of its other ids or name none at all.
    An alias with the rule `never` is no name, and may lack an entity.
    """

    entities: pl.LazyFrame
    aliases: pl.LazyFrame
    edges: pl.LazyFrame
    relations: pl.LazyFrame
    notes: tuple[str, ...] = ()
    """What the readers could not use, as sentences for the user."""
    language: str | None = None
    """As the user gave it, or as a source declares it."""

    @property
    def names(self) -> pl.LazyFrame:
        """The aliases that are names of their entities."""
        return self.aliases.filter(IS_NAME).drop("rule")
