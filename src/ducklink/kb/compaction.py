"""The base and its edits as one knowledge base, with every entity in the row that it has always had."""

import numpy as np
import polars as pl

from ducklink._core.arrays import Ragged, join_lists
from ducklink.kb import frames
from ducklink.kb.base import Inherited
from ducklink.kb.rows import Rows, without_unused_outside_ids
from ducklink.kb.segment import Edges
from ducklink.kb.store import Store


def merged_rows(store: Store) -> Rows:
    batches = frames.row_batches(store)
    entities = pl.concat([frames.records(store, rows).drop("row") for rows in batches])
    pieces = [store.edges(rows) for rows in batches]
    offsets, objects = join_lists([Ragged(edges.offsets, edges.objects) for edges in pieces])
    edges = Edges(offsets, objects, np.concatenate([edges.relations for edges in pieces]))
    kb = Rows(entities, edges, frames.table(store, "outside"), frames.table(store, "relations"))
    return without_unused_outside_ids(kb)


def inheritance(store: Store, *, graph: bool = True) -> Inherited:
    """What a new base must share with this one for the trained parts to fit, with `graph` its vectors too."""
    base = store.base.part
    graph_vectors = store.take("graph_vectors", np.arange(store.rows)) if graph else None
    return Inherited(base["centre"], base["popularity_unit"], graph_vectors)
