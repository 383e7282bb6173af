"""Change the knowledge base of a linker folder in place: add, remove, compact."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import polars as pl

from ducklink._core.progress import counted
from ducklink.errors import InputError, examples
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.sources import read_sources
from ducklink.kb import frames
from ducklink.kb.changes import Change, Subjects, addition, clearing, removal
from ducklink.kb.journal import ROLE as JOURNAL
from ducklink.kb.journal import Journal
from ducklink.kb.overlay import write_overlay
from ducklink.kb.recording import record_change
from ducklink.kb.rows import listed
from ducklink.kb.rules import Rules
from ducklink.kb.schema import IS_NAME, SCHEMAS, TableName
from ducklink.kb.store import Store
from ducklink.lifecycle.roles import SET_ASIDE, is_trained
from ducklink.lifecycle.rules import add_rules, remove_rules
from ducklink.lifecycle.upgrades import open_upgraded
from ducklink.storage.draft import Draft, drafting
from ducklink.storage.folder import FORMAT, Snapshot, read_manifest
from ducklink.storage.parts import Part
from ducklink.storage.verification import verify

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
    """Add or update what `sources` hold. They are read with `options`, as for a build."""
    with _editing(folder) as (store, draft):
        subjects = Subjects(store, Journal.load(store.snapshot))
        tables = read_sources(sources, _scratch(draft), options, edit=True)
        change = addition(subjects, tables)
        edited = _write(subjects, draft, change)
        notes = add_rules(edited, tables.aliases, draft) + change.notes
        if SET_ASIDE in edited.parts:
            from ducklink.lifecycle.labels import follow_entities

            notes += follow_entities(store, Store(edited), draft)
        return _publish(store, draft, change, notes)


def remove(
    folder: Path,
    ids: Sequence[str],
    aliases: object,
    edges: object,
    options: SourceOptions,
    clear: Sequence[str] = (),
) -> EditReport:
    """Remove entities, aliases and edges, or empty some columns.

    Args:
        folder: The linker to change.
        ids: The entities to remove or, with `clear`, to change.
        aliases: A source of the aliases to remove, or None.
        edges: A source of the edges to remove, or None.
        options: How to read those sources.
        clear: The columns to empty.
    """
    if clear and not (ids and aliases is None and edges is None):
        raise InputError("--clear empties columns of the entities given. Give their ids, and no tables.")
    with _editing(folder) as (store, draft):
        subjects, named = Subjects(store, Journal.load(store.snapshot)), pl.Series(ids, dtype=pl.String)
        given, notes = _read_tables({"aliases": aliases, "edges": edges}, draft, options)
        lost = given["aliases"].filter(IS_NAME)
        lost = lost.with_columns(row=subjects.require(lost["entity"], "An alias's entity"))
        if clear:
            change = clearing(subjects, named, clear)
            if "aliases" in clear:
                lost = listed(frames.records(store, change.rows), "aliases").rename({"key": "alias"})
        else:
            subjects, absent = _forget_absent(subjects, draft, named)
            change = removal(subjects, named.filter(~named.is_in(absent)), lost, given["edges"])
            notes += (f"Erased what was kept for {examples(absent)}, which had left the KB.",) * bool(absent)
        edited = _write(subjects, draft, change)
        removed = [] if clear else [*named, *frames.ids_of(store, change.removed)]
        cleared = frames.ids_of(store, change.rows).to_list() if "aliases" in clear else []
        notes += remove_rules(store, draft, given["aliases"], removed=removed, cleared=cleared)
        if is_trained(edited.settings):
            from ducklink.lifecycle.erasure import forget_labels

            notes += forget_labels(store, Store(edited), draft, lost)
        return _publish(store, draft, change, notes + change.notes + _still_named(store, change))


def compact(folder: Path, *, threads: int) -> str:
    """Merge the edits into a new base, on `threads` threads. Returns a line for the user."""
    from ducklink.kb.base import BaseWriter
    from ducklink.kb.compaction import inheritance, merged_rows
    from ducklink.lifecycle.erasure import forget_box_names
    from ducklink.lifecycle.labels import follow_entities

    with _editing(folder) as (store, draft):
        compacted, message = store, "There are no edits to merge."
        if store.edits is not None:
            verify(draft.target)  # Damage would be copied into the new base, under new checksums.
            work = draft.resumable(f"compact-{store.snapshot.version}")
            writer = BaseWriter(
                work, store.encoder, lambda: store.lexicon.part, 0, threads, inheritance(store)
            )
            base = writer.write(lambda: merged_rows(store))
            draft.keep("base", base)
            compacted = Store(store.snapshot.with_parts(base=base, edits=None))
            message = f"Compacted: {len(compacted):,} entities."
        follow_entities(compacted, compacted, draft)
        forget_box_names(compacted, draft)
        manifest = read_manifest(draft.target)
        if manifest["format"] < FORMAT:
            message += f" The folder now has format {FORMAT}."
        if draft.has_new_parts or manifest["format"] < FORMAT:
            draft.keep_rest(compacted.snapshot)
            draft.publish(store.snapshot.settings, trained_from=manifest.get("trained_from"))
    return message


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


def _forget_absent(subjects: Subjects, draft: Draft, ids: pl.Series) -> tuple[Subjects, list[str]]:
    """Erase the edits, rules and labels that wait for one of `ids` to return. Returns those ids too."""
    store, journal = subjects.store, subjects.journal
    ruled = pl.Series([rule.entity for rule in Rules.load(store.snapshot).added], dtype=pl.String)
    waiting = pl.concat([journal.ids, ruled])
    waiting = waiting.filter(waiting.is_in(ids.implode()))
    rows = store.find(waiting.to_list())
    absent = {*waiting} - {*frames.ids_of(store, rows[rows >= 0])}
    if SET_ASIDE in store.snapshot.parts:
        from ducklink.lifecycle.labels import SetAside

        aside = SetAside.load(store.snapshot)
        if labelled := {*aside.ids} & {*ids}:
            aside.only(np.array([id not in labelled for id in aside.ids])).save(draft)
            absent |= labelled
    if absent:
        gone = pl.Series([*absent])
        subjects = replace(subjects, journal=journal.without(gone, gone))
        draft.keep(JOURNAL, subjects.journal.to_part())
    return subjects, sorted(absent)


def _write(subjects: Subjects, draft: Draft, change: Change) -> Snapshot:
    """Write the edits segment and the journal, if anything changes. Returns the KB as it will be."""
    store = subjects.store
    if not len(change.rows) and change.relations.equals(frames.table(store, "relations")):
        return store.snapshot
    folder = draft.new_part("edits")
    write_overlay(folder, store, change)
    draft.keep(JOURNAL, record_change(subjects.journal, store, change).to_part())
    return store.snapshot.with_parts(edits=Part(folder))


def _publish(store: Store, draft: Draft, change: Change, notes: tuple[str, ...]) -> EditReport:
    if draft.has_new_parts:
        draft.keep_rest(store.snapshot)
        draft.publish(store.snapshot.settings)
    if len(store.edited_rows) + len(change.rows) > _WORTH_COMPACTING:
        notes += ("The edits have grown large. `ducklink compact` makes editing and linking quicker again.",)
    added, removed = int((change.rows >= store.rows).sum()), len(change.removed)
    return EditReport(added, len(change.rows) - added - removed, removed, notes)


def _still_named(store: Store, change: Change) -> tuple[str, ...]:
    """Other entities' descriptions are the user's text, so a removal does not rewrite them."""
    rows = np.setdiff1d(frames.describers_of(store, change.removed), change.removed)
    if not len(rows):
        return ()
    ids = frames.ids_of(store, rows).to_list()
    return (f"Still named in {counted(len(ids), 'descriptions')}: {examples(ids)}.",)
