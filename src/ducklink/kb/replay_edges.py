"""Apply the edit journal to the edges of a knowledge base that has just been read from its sources."""

from dataclasses import replace

import numpy as np
import polars as pl

from ducklink._core.arrays import Array
from ducklink.kb.changes import extended, places_of
from ducklink.kb.frames import EDGE_COLUMNS
from ducklink.kb.journal import EDGE_KEY, Journal, is_listed
from ducklink.kb.rows import ID_COLUMNS, Rows, edges_in_batches, edges_of, keys_of, listed


def replay_edges(
    kb: Rows, entities: pl.DataFrame, removed: Array, journal: Journal
) -> tuple[Rows, pl.DataFrame]:
    """Drop the edges of removed entities, lead edges to the ids that edits have added, and edit the rest.

    Args:
        kb: The sources' KB, with the edited relations.
        entities: Its entities after the edits, with `row`.
        removed: The rows that lose the sources' edges, both ways.
        journal: The edits.

    Returns:
        `kb` with the edited edges, and the edges that stay in the journal.
    """
    outside = extended(kb.outside, journal.edges.select(id="object"))
    # Both arrays are indexed by an edge's object, so the outside ids, being negative, count from the end.
    targets = np.concatenate([np.arange(len(entities)), _objects(outside, entities)[::-1]]).astype(np.int32)
    is_dropped = np.concatenate(
        [np.zeros(len(entities), np.bool_), is_listed(outside["id"], journal.retired)[::-1]]
    )
    is_dropped[removed] = True

    def remaining(rows: Array) -> pl.DataFrame:
        places, objects, relations = edges_of(kb.edges, rows)
        kept = ~is_dropped[rows][places] & ~is_dropped[objects]
        columns = rows[places[kept]], targets[objects[kept]], relations[kept]
        return pl.DataFrame(dict(zip(EDGE_COLUMNS, columns, strict=True))).cast(pl.Int32)

    objects = pl.Series(targets[-1 - places_of(journal.edges["object"], outside).to_numpy()])
    edits = _numbered(journal.edges, objects, entities, kb.relations)
    subjects, added = edits["row"].unique().to_numpy(), edits.filter("present")
    sources = remaining(subjects)
    edited = pl.concat([sources.join(edits, on=EDGE_COLUMNS, how="anti"), added.select(EDGE_COLUMNS)])

    def replayed(rows: Array) -> tuple[Array, Array, Array]:
        own = edited.filter(pl.col("row").is_between(rows[0], rows[-1]))
        batch = pl.concat([remaining(np.setdiff1d(rows, subjects, assume_unique=True)), own])
        return batch["row"].to_numpy() - rows[0], batch["object"].to_numpy(), batch["relation"].to_numpy()

    edges = edges_in_batches(len(entities), len(kb.edges.objects) + len(added), replayed)
    own_ids = pl.when(objects >= 0).then(entities["id"].gather(objects.clip(0))).otherwise("object")
    agreed = added.join(sources, on=EDGE_COLUMNS, how="semi")["place"]
    left = journal.edges.with_columns(object=own_ids).filter(~pl.int_range(pl.len()).is_in(agreed.implode()))
    return replace(kb, edges=edges, outside=outside), left.unique(EDGE_KEY, keep="last", maintain_order=True)


def _objects(outside: pl.DataFrame, entities: pl.DataFrame) -> Array:
    """For each outside id, the row of the entity that has it, or else its own negative number."""
    wanted = pl.col("key").is_in(outside["id"].implode())
    holders = pl.concat(listed(entities, column).filter(wanted) for column in ID_COLUMNS)["row"].unique()
    keys = keys_of(entities[holders]).unique("key", keep="first")
    rows = outside.join(keys, left_on="id", right_on="key", how="left", maintain_order="left")["row"]
    return rows.fill_null(pl.Series(-1 - np.arange(len(outside)))).to_numpy()


def _numbered(
    edges: pl.DataFrame, objects: pl.Series, entities: pl.DataFrame, relations: pl.DataFrame
) -> pl.DataFrame:
    """The journal's `edges` that can apply, as numbers, each with its `place` among all of them."""
    subjects = entities.select("id", "row").filter(pl.col("id").is_in(edges["subject"].implode()))
    kinds = places_of(edges["relation"], relations)
    numbered = edges.select(
        "present",
        place=pl.int_range(pl.len()),
        row=subjects["row"].gather(places_of(edges["subject"], subjects)),
        object=objects,
        # The removal of an edge whose relation the sources no longer have must not hit the plain link.
        relation=pl.when(pl.col("relation").is_null()).then(-1).otherwise(kinds).cast(pl.Int32),
    )
    return numbered.drop_nulls()
