"""Give a folder of format 1 the edit journal that it lacks, as far as its segments still show the edits."""

import numpy as np

from ducklink.kb.store import Store
from ducklink.lifecycle.roles import UNRECORDED_REMOVALS
from ducklink.storage.folder import Snapshot
from ducklink.storage.parts import DeferredPart, Part


def add_journal(snapshot: Snapshot) -> Snapshot:
    """The journal is worked out only when a writer reads it. `snapshot` must be otherwise up to date."""
    upgraded = snapshot.with_parts(journal=DeferredPart(lambda: _journal_of(snapshot)))
    removed = len(snapshot.parts["base"]["removed"])
    return upgraded.with_settings(**{UNRECORDED_REMOVALS: removed}) if removed else upgraded


def _journal_of(snapshot: Snapshot) -> Part:
    """The edits segment shows all of its edits. Of those that were compacted, only added entities show.

    A build sorts its rows by id, so all rows from the first that is out of order were added later.
    """
    import polars as pl

    from ducklink.kb import frames
    from ducklink.kb.changes import Change
    from ducklink.kb.journal import Journal
    from ducklink.kb.recording import record_change, records_of

    base, store = Store(snapshot.with_parts(edits=None)), Store(snapshot)
    ids = frames.records(base, np.arange(base.rows), ["id"]).drop_nulls("id")
    later = ids.filter((pl.col("id") < pl.col("id").shift()).fill_null(False).cum_sum() > 0)["row"].to_numpy()
    rows = np.union1d(later, frames.subjects_of(base, later))
    now, built = Change.as_stored(base, rows), np.setdiff1d(rows, later)
    entities = pl.concat([frames.records(base, built), frames.blank(now.entities, later)])
    edges = frames.edge_table(base, built).filter(~pl.col("object").is_in(later))
    before = Change(entities, edges, now.outside, now.relations)
    journal = Journal.empty().record(records_of(base, before), records_of(base, now))
    return record_change(journal, base, Change.as_stored(store, store.edited_rows)).to_part()
