"""Change the knowledge base of a linker folder in place: add, remove, compact."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import polars as pl

from ducklink._core.arrays import Array
from ducklink.errors import InputError
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.sources import read_sources
from ducklink.kb import frames, indexing
from ducklink.kb.changes import Change, addition, removal, rows_of
from ducklink.kb.overlay import write_overlay
from ducklink.kb.schema import SCHEMAS, TableName
from ducklink.kb.store import Store
from ducklink.lifecycle.upgrades import open_upgraded
from ducklink.storage.draft import Draft, drafting
from ducklink.storage.folder import read_manifest
from ducklink.text.spelling import name_keys
from ducklink.text.words import split_words

_WORTH_COMPACTING = 20_000


@dataclass(frozen=True)
class EditReport:
    """How many entities an edit has changed. One whose aliases or outgoing edges changed is `updated`."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        summary = f"Entities added: {self.added:,}, updated: {self.updated:,}, removed: {self.removed:,}."
        return "\n".join([summary, *self.notes])


def add(folder: Path, sources: Sequence[object], options: SourceOptions) -> EditReport:
    with _editing(folder) as (store, draft):
        return _apply(
            store, draft, addition(store, read_sources(sources, _scratch(draft), options, edit=True))
        )


def remove(
    folder: Path, ids: Sequence[str], aliases: object, edges: object, options: SourceOptions
) -> EditReport:
    """`aliases` and `edges` are sources of those tables, or `None`."""
    with _editing(folder) as (store, draft):
        given, notes = _read_tables({"aliases": aliases, "edges": edges}, draft, options)
        owners = rows_of(store, given["aliases"]["entity"], "An alias's entity")
        named = given["aliases"].select("alias", row=owners)
        change = removal(store, ids, named, given["edges"])
        if _forget(store, draft, change, named):
            notes += ("What training had learnt of them is forgotten.",)
        return _apply(store, draft, change, notes)


def compact(folder: Path, *, threads: int) -> bool:
    """Merge the edits into a new base. Whether there were any."""
    from ducklink.kb.base import BaseWriter
    from ducklink.kb.compaction import inheritance, merged_rows

    with _editing(folder) as (store, draft):
        if store.edits is None:
            return False
        work = draft.resumable(f"compact-{store.snapshot.version}")
        writer = BaseWriter(work, store.encoder, store.lexicon, 0, threads, inheritance(store))
        draft.keep("base", writer.write(lambda: merged_rows(store)))
        draft.drop("edits")
        _publish(store, draft)
    return True


@contextmanager
def _editing(folder: Path) -> Iterator[tuple[Store, Draft]]:
    """The latest version, opened under the lock, so that of two edits at once neither is lost."""
    read_manifest(folder)
    with drafting(folder) as draft:
        yield Store(open_upgraded(draft.target)), draft


def _scratch(draft: Draft) -> Path:
    return Path(mkdtemp(dir=draft.scratch))


def _read_tables(
    sources: dict[TableName, object], draft: Draft, options: SourceOptions
) -> tuple[dict[TableName, pl.DataFrame], tuple[str, ...]]:
    """Each table from its own source, which may hold no other."""
    read: dict[TableName, pl.DataFrame] = {name: pl.DataFrame(schema=SCHEMAS[name]) for name in sources}
    notes: tuple[str, ...] = ()
    for name, source in sources.items():
        if source is not None:
            tables = read_sources([source], _scratch(draft), options, edit=True)
            read[name], notes = getattr(tables, name).collect(), (*notes, *tables.notes)
            for other in SCHEMAS.keys() - {name}:
                if not getattr(tables, other).head(1).collect().is_empty():
                    raise InputError(
                        f"The {name} to remove hold a table of {other}. "
                        f"Give one with the columns {', '.join(SCHEMAS[name])}."
                    )
    return read, notes


def _apply(store: Store, draft: Draft, change: Change, notes: tuple[str, ...] = ()) -> EditReport:
    notes += change.notes
    if len(change.rows) or not change.relations.equals(frames.table(store, "relations")):
        write_overlay(draft.new_part("edits"), store, change)
    if draft.has_new_parts:
        _publish(store, draft)
    if len(store.edited_rows) + len(change.rows) > _WORTH_COMPACTING:
        notes += ("The edits have grown large. `ducklink compact` makes editing and linking quicker again.",)
    added, removed = int((change.rows >= store.rows).sum()), len(change.removed)
    return EditReport(added, len(change.rows) - added - removed, removed, notes)


def _publish(store: Store, draft: Draft) -> None:
    draft.keep_rest(store.snapshot)
    draft.publish(store.snapshot.settings)


def _forget(store: Store, draft: Draft, change: Change, aliases: pl.DataFrame) -> bool:
    """Drop the labels of removed entities and aliases, which would go on proposing them. Whether any were."""
    if "labels" not in store.snapshot.parts:
        return False
    from ducklink.training.memory import Memory, save_memory

    memory: Memory = store.snapshot.parts["labels"].group("memory", Memory)
    gone = _pair_keys(aliases["row"].to_numpy(), aliases["alias"].to_list())
    # An entity that still has a name with the same spelling keeps its labels for it.
    owners = np.setdiff1d(aliases["row"].to_numpy(), change.rows)
    entities = pl.concat([change.entities, frames.records(store, owners)])
    left = indexing.names_of(entities)
    gone = np.setdiff1d(gone, _pair_keys(entities["row"].to_numpy()[left["slot"]], left["name"].to_list()))
    forgotten = np.isin(memory.rows, change.removed)
    suspects = np.flatnonzero(np.isin(memory.rows, aliases["row"].to_numpy()))
    offsets, codes = memory.names
    surfaces = ["".join(map(chr, codes[offsets[at] : offsets[at + 1]])) for at in suspects]
    forgotten[suspects] |= np.isin(_pair_keys(memory.rows[suspects], surfaces), gone)
    if forgotten.any():
        save_memory(draft.new_part("labels"), memory.take(~forgotten))
    return bool(forgotten.any())


def _pair_keys(rows: Array, names: Sequence[str]) -> Array:
    return name_keys(split_words(names).spellings()) + rows.astype(np.uint64)
