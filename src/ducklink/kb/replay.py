"""Apply the edit journal to a knowledge base that has just been read from its sources.

An edit stands until the sources say the same; then it leaves the journal, and their later changes count.
An edit to an entity that the sources lack is kept, and applies again if the entity returns.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from ducklink._core.progress import counted
from ducklink.errors import InputError, examples
from ducklink.kb import frames
from ducklink.kb.changes import extended
from ducklink.kb.journal import (
    COLUMNS,
    ITEM_KEY,
    TYPE_SEPARATOR,
    Journal,
    as_text,
    hashes,
    is_listed,
    items_of,
)
from ducklink.kb.replay_edges import replay_edges
from ducklink.kb.rows import Rows, with_aliases
from ducklink.kb.schema import SCHEMAS


def with_placeholders(entities: pl.DataFrame, journal: Journal) -> pl.DataFrame:
    """Append a nameless entity for each added one, so that the sources' aliases and edges may name it."""
    missing = journal.added.to_frame().join(entities, on="id", how="anti", maintain_order="left")
    lists = pl.col("aliases", "types", "other_ids").fill_null([])
    return pl.concat([entities, entities.clear(len(missing)).with_columns(lists, missing["id"])])


def replay(kb: Rows, journal: Journal) -> tuple[Rows, Journal]:
    """Apply `journal` to `kb`, which has its placeholders. A removed entity leaves its row empty.

    Returns:
        The edited KB, with notes for the user, and the journal without the edits that the sources now hold.
    """
    entities = kb.entities.with_row_index("row").cast({"row": pl.Int32})
    removed = entities.filter(is_listed(entities["id"], journal.removed)).select("id", "row")
    is_back = pl.col("id").is_in(journal.added.implode())
    gone, back = removed.filter(~is_back), removed.filter(is_back)
    if len(gone) == len(entities):
        raise InputError("Every entity of these sources has been removed. Give --fresh to take them back.")

    edited = entities.filter(pl.col("id").is_in(journal.ids.implode())).join(removed, on="row", how="anti")
    edited = pl.concat([edited, frames.blank(entities, back["row"]).with_columns(back["id"])])
    edited, values, conflicts = _replay_values(edited, journal.values)
    edited, items = _replay_items(edited, journal.items)
    entities = _with_rows(entities, edited, frames.blank(entities, gone["row"]))
    relations, left_relations = _replay_relations(kb.relations, journal)
    kb, edges = replay_edges(replace(kb, relations=relations), entities, removed["row"].to_numpy(), journal)
    left = replace(journal, values=values, items=items, edges=edges, relations=left_relations)
    notes = _notes(journal, left, edited["id"], len(gone), conflicts)
    return replace(kb, entities=entities.drop("row"), notes=(*kb.notes, *notes)), left


def _with_rows(entities: pl.DataFrame, *records: pl.DataFrame) -> pl.DataFrame:
    """Put each record in its `row`."""
    given = pl.concat(table.select(entities.columns) for table in records)
    order = np.arange(len(entities))
    order[given["row"].to_numpy()] = len(entities) + np.arange(len(given))
    return pl.concat([entities, given])[order] if len(given) else entities


def _replay_values(edited: pl.DataFrame, values: pl.DataFrame) -> tuple[pl.DataFrame, ...]:
    """The edited records, the values that stay in the journal, and those whose source has changed."""
    in_sources = edited.drop_nulls("name")
    sources = pl.concat(in_sources.select("id", column=pl.lit(c), source=as_text(c)) for c in COLUMNS)
    values = values.join(sources, on=["id", "column"], how="left", maintain_order="left")
    values = values.filter((pl.col("column") != "id") | pl.col("source").is_null())
    values = values.filter(pl.col("value").ne_missing(pl.col("source")))
    values = values.with_columns(now=pl.when(values["source"].is_not_null()).then(hashes(values["source"])))
    for column in COLUMNS[1:]:
        given = edited.select("id").join(
            values.filter(column=column), on="id", how="left", maintain_order="left"
        )
        cells = pl.when(given["value"].is_null()).then(column).otherwise(_from_text(given["value"], column))
        edited = edited.with_columns(cells.alias(column))
    left = values.select("id", "column", "value", replaced=pl.coalesce("now", "replaced"))
    return edited, left, values.filter(pl.col("now") != pl.col("replaced"))


def _from_text(texts: pl.Series, column: str) -> pl.Series:
    texts = texts.replace("", None)
    if column == "types":
        return texts.str.split(TYPE_SEPARATOR).fill_null([])
    return texts.cast(SCHEMAS["entities"][column])


def _replay_items(edited: pl.DataFrame, items: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The records with their aliases and other ids edited, and the items that stay in the journal."""
    sources = items_of(edited)
    every = pl.concat([sources, items.join(edited, on="id", how="semi", maintain_order="left")])
    now = every.group_by(ITEM_KEY, maintain_order=True).agg(
        pl.col("text").last(), pl.col("count").last(ignore_nulls=True)
    )
    now = now.drop_nulls("text").join(edited.select("id", "row"), on="id", maintain_order="left")
    others = now.filter(column="other_ids").group_by("row").agg(other_ids="text")
    edited = edited.drop("other_ids").join(others, on="row", how="left", maintain_order="left")
    edited = edited.with_columns(pl.col("other_ids").fill_null([]), pl.col("aliases").list.head(0))
    edited = with_aliases(edited, now.filter(column="aliases").rename({"text": "alias"}))

    both = items.join(sources, on=ITEM_KEY, how="left", suffix="_source", maintain_order="left")
    agreed = (pl.col("text") == pl.col("text_source")) & (
        pl.col("count") == pl.col("count_source")
    ).fill_null(True)
    return edited, both.filter(~agreed.fill_null(False)).select(items.columns)


def _replay_relations(relations: pl.DataFrame, journal: Journal) -> tuple[pl.DataFrame, pl.DataFrame]:
    used = journal.edges.filter("present").select(id="relation").drop_nulls()
    edited = extended(extended(relations, journal.relations), used)
    same = edited.join(relations, on=relations.columns, how="semi", nulls_equal=True)
    return edited, journal.relations.join(same, on="id", how="anti", maintain_order="left")


def _notes(
    journal: Journal, left: Journal, found: pl.Series, removed: int, conflicts: pl.DataFrame
) -> list[str]:
    added, waiting = len(left.added), left.ids.filter(~left.ids.is_in(found.implode()))
    updated = len(left.ids) - added - len(waiting)
    notes = [f"Edits kept: entities added: {added:,}, updated: {updated:,}, removed: {removed:,}."]
    if agreed := len(journal.ids) - len(left.ids):
        notes.append(f"The sources now hold the edits to {counted(agreed, 'entities')} themselves.")
    if len(conflicts):
        cells = [f"the {column} of {id!r}" for id, column in conflicts.select("id", "column").rows()]
        notes.append(
            f"The sources have changed {counted(len(cells), 'values')} that had been edited: "
            f"{examples(cells, str)}. The edits stand. To follow the sources again, `add` their value."
        )
    if len(waiting):
        notes.append(
            f"The edits to {counted(len(waiting), 'entities')} no longer apply, as the sources lack "
            f"{examples(waiting.to_list())}. They are kept for a later build that has the entity."
        )
    return notes
