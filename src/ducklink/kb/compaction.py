"""The base and its edits as one knowledge base, with every entity in the row that it has always had."""

import numpy as np
import polars as pl

from ducklink._core.arrays import Ragged, join_lists
from ducklink.kb import frames
from ducklink.kb.base import Inherited
from ducklink.kb.rows import Rows
from ducklink.kb.segment import RECORDS_PER_BATCH, Edges
from ducklink.kb.store import Store


def merged_rows(store: Store) -> Rows:
    runs = np.split(np.arange(store.rows), range(RECORDS_PER_BATCH, store.rows, RECORDS_PER_BATCH))
    entities = pl.concat([frames.records(store, rows).drop("row") for rows in runs])
    pieces = [store.edges(rows) for rows in runs]
    offsets, objects = join_lists([Ragged(edges.offsets, edges.objects) for edges in pieces])
    relations = np.concatenate([edges.relations for edges in pieces])
    # An outside id keeps its number too, but not its text once no edge leads to it.
    outside = frames.table(store, "outside")
    used = np.zeros(len(outside), np.bool_)
    used[-1 - objects[objects < 0]] = True
    outside = outside.select(pl.when(pl.Series(used)).then("id").otherwise(pl.lit("")))
    return Rows(entities, Edges(offsets, objects, relations), outside, frames.table(store, "relations"))


def inheritance(store: Store) -> Inherited:
    base, graph_vectors = store.base.part, store.take("graph_vectors", np.arange(store.rows))
    return Inherited(base["centre"], base["popularity_unit"], graph_vectors)
