"""Keeping only the instances of some classes."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from ducklink.errors import InputError

_SUBCLASS_OF = ["P279", "http://www.w3.org/2000/01/rdf-schema#subClassOf"]


def type_name(iri: pl.Expr) -> pl.Expr:
    """What a class is called among an entity's types: `Company` for `http://dbpedia.org/ontology/Company`."""
    return iri.str.replace(r"^https?://.*[/#]([^/#]+)$", "$1")


def instances_of(classes: Sequence[str], entities: pl.LazyFrame, edges: pl.LazyFrame) -> pl.LazyFrame:
    """All the rows of each id that has, in any of its rows, one of `classes` or a subclass as a type."""
    wanted = pl.LazyFrame({"types": sorted(_with_subclasses(classes, edges))})
    instances = entities.select("id", "types").explode("types").join(wanted, "types", "semi").select("id")
    ids = instances.collect(engine="streaming")
    if ids.is_empty():
        raise InputError(
            f"No entity is an instance of {' or '.join(classes)}. Give --class an id that the sources use as "
            "a type, such as Q5 for people in Wikidata."
        )
    return entities.join(ids.lazy(), "id", "semi", maintain_order="left")


def rows_about(entities: pl.LazyFrame, rows: pl.LazyFrame, column: str) -> pl.LazyFrame:
    """The `rows` whose `column` is an id, or other id, of one of the `entities`."""
    ids = entities.select(pl.concat_list("id", "other_ids").alias(column)).explode(column)
    return rows.join(ids, column, "semi", maintain_order="left")


def _with_subclasses(classes: Sequence[str], edges: pl.LazyFrame) -> set[str]:
    pairs = edges.filter(pl.col("relation").is_in(_SUBCLASS_OF)).select(
        type_name(pl.col("subject", "object"))
    )
    subclasses = defaultdict(list)
    for child, parent in pairs.collect(engine="streaming").iter_rows():
        subclasses[parent].append(child)
    found = set(pl.select(type_name(pl.lit(pl.Series(classes)))).to_series())
    pending = list(found)
    while pending:
        new = set(subclasses[pending.pop()]) - found
        found |= new
        pending += new
    return found
