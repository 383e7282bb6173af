"""Enter an edit in the journal, as the difference between the records before and after it."""

import numpy as np
import polars as pl

from ducklink.kb import frames
from ducklink.kb.changes import Change
from ducklink.kb.journal import Journal, Records
from ducklink.kb.rows import keys_of
from ducklink.kb.store import Store


def record_change(journal: Journal, store: Store, change: Change) -> Journal:
    """`journal` with a `change` that is about to be made to `store`."""
    before = records_of(store, Change.as_stored(store, change.rows))
    # An outside id that an entity now answers to is the same object as before, and no edit of the edge.
    keys = keys_of(change.entities).unique("key", keep="first").join(change.entities, on="row")
    arrivals = keys.filter(store.find(keys["key"].to_list()) < 0).select(old="key", new="id")
    arrivals = arrivals.filter(pl.col("old") != pl.col("new"))
    edges = before.edges.with_columns(pl.col("object").replace(arrivals["old"], arrivals["new"]))
    return journal.renamed(arrivals).record(before._replace(edges=edges), records_of(store, change))


def records_of(store: Store, change: Change) -> Records:
    """The entities of `change`, with ids in place of the numbers in their edges."""
    subjects, objects = (change.edges[column].to_numpy() for column in ("row", "object"))
    rows = np.union1d(subjects, objects[objects >= 0])
    renumbered = change.edges.with_columns(
        row=np.searchsorted(rows, subjects),
        object=np.where(objects < 0, objects, np.searchsorted(rows, objects)),
    )
    ids = frames.ids_of(store, rows, change.entities)
    edges = frames.edges_by_id(renumbered, ids, change.outside, change.relations)
    return Records(change.entities, edges, change.relations)
