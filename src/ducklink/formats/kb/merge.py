"""Merge the rows from all sources into one knowledge base, with one row for each id."""

from collections.abc import Sequence

import polars as pl

from ducklink.errors import InputError
from ducklink.formats.grid import LINE
from ducklink.formats.kb.classes import instances_of, rows_about
from ducklink.formats.kb.spill import SOURCE, Spill, in_ranges
from ducklink.kb.schema import SCHEMAS, TableName, Tables

_LISTS = ("aliases", "types", "other_ids")
_OWN_ID = "__own_id__"


def merge(spill: Spill, *, classes: Sequence[str], edit: bool) -> Tables:
    """Join the rows that were read into the four tables.

    Args:
        spill: The rows of all sources.
        classes: If any, only their instances are kept.
        edit: Whether the rows change an existing KB, and so need neither names nor entities.
    """
    rows = _with_shared_ids(spill.scan("entities"))
    aliases, edges, notes = spill.scan("aliases"), spill.scan("edges"), spill.notes()
    if classes:
        rows = instances_of(classes, rows, edges)
    entities, shared = _one_row_per_id("entities", rows, spill)
    if shared:
        notes += (f"Entities in several sources, merged with the earlier source winning: {shared:,}.",)
    if classes:
        aliases = pl.concat(
            [rows_about(entities, aliases, "entity"), aliases.filter(pl.col("entity").is_null())]
        )
        edges = rows_about(entities, edges, "subject")
    if not edit:
        nameless = entities.filter(pl.col("name").is_null()).select(pl.len(), pl.col("id").first())
        number, example = nameless.collect().row(0)
        if number:
            notes += (f"Left out entities that have no name: {number:,}, such as {example!r}.",)
            entities = entities.filter(pl.col("name").is_not_null())
        if entities.select("id").head(1).collect().is_empty():
            problem = (
                "The sources hold no entities that have a name. "
                "Give a table with the columns id and name, or a dump with labels in the --language."
            )
            raise InputError(
                "\n".join((problem, *notes)), path=", ".join(dict.fromkeys(spill.labels)) or None
            )
    relations, _ = _one_row_per_id("relations", _with_own_id(spill.scan("relations")), spill)
    return Tables(entities, aliases, edges, relations, notes)


def _with_own_id(rows: pl.LazyFrame) -> pl.LazyFrame:
    return rows.with_columns(pl.col("id").alias(_OWN_ID))


def _with_shared_ids(entities: pl.LazyFrame) -> pl.LazyFrame:
    """Give an entity the id of the one that lists it as an other id in another source."""
    entities = _with_own_id(entities)
    if entities.select(pl.col(SOURCE).min() == pl.col(SOURCE).max()).collect().item() is not False:
        return entities
    claims = (
        entities.select("id", SOURCE, old="other_ids")
        .explode("old", empty_as_null=False, keep_nulls=False)
        .filter(pl.col("old") != pl.col("id"))
        .join(entities.select(old="id", old_source=SOURCE), on="old")
        .group_by("old")
        # An id that two entities claim identifies neither.
        .agg(
            pl.col("id").first(),
            pl.col(SOURCE).min(),
            keep=(pl.col("id").n_unique() == 1) & (pl.col(SOURCE) != pl.col("old_source")).all(),
        )
        .filter("keep")
        .collect(engine="streaming")
    )
    if claims.is_empty():
        return entities
    renames = _final_ids(claims).lazy()
    return entities.join(renames, left_on="id", right_on="old", how="left", maintain_order="left").select(
        pl.exclude("id", "new"), id=pl.coalesce("new", "id")
    )


def _final_ids(claims: pl.DataFrame) -> pl.DataFrame:
    """Follow chains of other ids to their end. In a cycle, the id from the earliest source wins."""
    if not claims["id"].is_in(claims["old"].implode()).any():
        return claims.select("old", new="id")
    owners: dict[str, str] = {}

    def final(entity: str) -> str:
        while (owner := owners.get(entity)) is not None:
            owners[entity] = owners.get(owner, owner)
            entity = owner
        return entity

    for old, new in claims.sort(SOURCE, "old").select("old", "id").iter_rows():
        if final(new) != old:
            owners[old] = new
    olds = list(owners)
    return pl.DataFrame({"old": olds, "new": [final(old) for old in olds]})


def _one_row_per_id(table: TableName, rows: pl.LazyFrame, spill: Spill) -> tuple[pl.LazyFrame, int]:
    """The merged rows, and how many ids came from more than one source."""
    merged, shared = spill.new_parts(SCHEMAS[table]), 0
    for piece in in_ranges(rows, "id", spill.folder):
        if not piece["id"].is_sorted():
            piece = piece.sort("id", maintain_order=True)
        if table == "entities":
            piece = piece.with_columns(pl.col(_LISTS).fill_null([]))
        neighbour = pl.col("id").eq_missing
        repeats = piece.select(neighbour(pl.col("id").shift(1)) | neighbour(pl.col("id").shift(-1)))["id"]
        if repeats.any():
            repeated = piece.filter(repeats)
            _refuse_duplicates(repeated, spill)
            shared += int((repeated.group_by("id").agg(pl.col(SOURCE).n_unique())[SOURCE] > 1).sum())
            single = piece.filter(~repeats).select(SCHEMAS[table].names())
            piece = single.merge_sorted(_merge_rows(repeated, table), "id")
        merged.add(piece)
    return merged.scan(), shared


def _refuse_duplicates(rows: pl.DataFrame, spill: Spill) -> None:
    duplicates = (
        rows.drop_nulls(LINE)
        .group_by(SOURCE, _OWN_ID)
        .agg(first=pl.col(LINE).min(), second=pl.col(LINE).sort().get(1, null_on_oob=True))
        .drop_nulls("second")
    )
    for source, entity, first, second in duplicates.sort(SOURCE, "second").head(1).iter_rows():
        raise InputError(
            f"Duplicate id {entity!r}, first seen on line {first}. Give each row its own id, or join them.",
            path=spill.labels[source],
            line=second,
        )


def _merge_rows(rows: pl.DataFrame, table: TableName) -> pl.DataFrame:
    """The first value that is not null wins, and lists are joined. Names that lose become aliases."""
    names = SCHEMAS[table].names()
    firsts = [pl.col(name).first(ignore_nulls=True) for name in names if name != "id" and name not in _LISTS]
    groups = rows.group_by("id", maintain_order=True)
    if table != "entities":
        return groups.agg(firsts).select(names)
    merged = groups.agg(
        *firsts,
        *(pl.col(name).explode(empty_as_null=False) for name in _LISTS),
        names=pl.col("name").drop_nulls(),
        ids=pl.col(_OWN_ID),
    )
    return merged.with_columns(
        pl.concat_list("aliases", pl.col("names").list.set_difference(pl.concat_list("name"))),
        pl.concat_list("other_ids", "ids").list.set_difference(pl.concat_list("id")).list.sort(),
    ).select(pl.col(name).list.unique(maintain_order=True) if name in _LISTS else name for name in names)
