"""Carry what the sources cannot give back, the edits and the training, into a new build of a linker."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from ducklink._core.progress import counted
from ducklink.embeddings.static import StaticEncoder
from ducklink.encoders.scorer import ROLE as BIENCODER
from ducklink.errors import InputError, LinkerFolderError, examples
from ducklink.kb.base import Inherited
from ducklink.kb.compaction import inheritance
from ducklink.kb.journal import ROLE as JOURNAL
from ducklink.kb.journal import Journal, is_listed
from ducklink.kb.replay import replay, with_placeholders
from ducklink.kb.rows import Rows, number_rows
from ducklink.kb.rules import ROLE as RULES
from ducklink.kb.rules import Rules
from ducklink.kb.schema import Tables
from ducklink.kb.store import Store
from ducklink.kb.succession import Succession, count_alike, in_old_rows, in_order_of_id
from ducklink.lifecycle.erasure import forget_box_names
from ducklink.lifecycle.labels import follow_entities, with_labels_indexed
from ducklink.lifecycle.roles import UNRECORDED_REMOVALS, is_trained
from ducklink.lifecycle.upgrades import open_upgraded
from ducklink.storage.draft import Draft
from ducklink.storage.folder import Snapshot, read_manifest
from ducklink.storage.parts import MANIFEST, REMEDY, Part
from ducklink.storage.verification import verify

_FRESH = "--fresh (fresh=True)"
_LEAST_SHARE_IN_COMMON = 1 / 3
_READ_FROM_SEGMENTS = (
    "entities.arrow",
    "rows.npy",
    "removed.npy",
    "graph_vectors.npy",
    "centre.npy",
    "popularity_unit.npy",
)
_REUSING_ROWS = ("hybrid", "duck")
"""These notice when a row holds another entity than in training. The others keep a vector for each row."""


@dataclass(frozen=True)
class Predecessor:
    """The linker that a build replaces."""

    store: Store
    journal: Journal

    @classmethod
    def at(cls, folder: Path) -> "Predecessor | None":
        """The linker in `folder`, if there is one and it holds anything that a build would lose."""
        if not (folder / MANIFEST).exists():
            return None
        manifest = None
        try:
            manifest = read_manifest(folder)
            snapshot = open_upgraded(folder)
            journal = Journal.load(snapshot)
            is_edited = (
                len(journal) or Rules.load(snapshot).has_edits or UNRECORDED_REMOVALS in snapshot.settings
            )
            if not (is_trained(snapshot.settings) or is_edited):
                return None
            verify(folder, skip=_written_anew(snapshot))
        except LinkerFolderError as error:
            if (
                manifest
                and not is_trained(manifest["settings"])
                and not {JOURNAL, RULES, "edits"} & {*manifest["parts"]}
            ):
                return None
            raise LinkerFolderError(
                f"{str(error).removesuffix(f' {REMEDY}')} So its labels, training and edits cannot be kept. "
                f"Restore the linker from a copy, or give {_FRESH} to build it without them."
            ) from error
        return cls(Store(snapshot), journal)

    @property
    def is_trained(self) -> bool:
        return is_trained(self.store.snapshot.settings)

    def encoder(self, name: str | Path | None) -> StaticEncoder:
        """The encoder for the new build. What was trained fits only the one that it was trained with."""
        own = self.store.encoder
        if self.is_trained and name is None:
            return own
        named = StaticEncoder.named(name)
        if self.is_trained and not np.array_equal(named.table, own.table):
            raise InputError(
                f"{self.store.snapshot.path} was trained with another encoder than {name}. Leave out "
                f"--encoder to keep its training, or give {_FRESH} and train again."
            )
        return named

    def inheritance(self) -> Inherited | None:
        """Only a bi-encoder reads the coordinates of graph vectors. Without one, the graph is walked anew."""
        graph = BIENCODER in self.store.snapshot.parts
        return inheritance(self.store, graph=graph) if self.is_trained else None

    def number_rows(self, tables: Tables, work: Path) -> Rows:
        """The KB in `tables` with the edits applied. The new journal is left in `work` for `carry_over`."""
        sources = tables.entities.collect()
        succession = Succession.of(self.store, sources)
        self._require_same_kb(succession, sources)
        journal = self.journal.renamed(succession.renamed)
        entities = with_placeholders(sources, journal)
        if len(entities) > len(sources):
            succession = Succession.of(self.store, entities)
        kb = number_rows(replace(tables, entities=entities.lazy()))
        del sources, entities
        kb = replace(kb, notes=(*kb.notes, *self._notes(succession)))
        if len(journal):
            kb, journal = replay(kb, journal)
        (work / JOURNAL).mkdir(exist_ok=True)
        journal.to_part().copy_into(work / JOURNAL)
        if not self.is_trained:
            return in_order_of_id(kb)
        reusable = self.store.snapshot.settings["method"] in _REUSING_ROWS
        return in_old_rows(
            kb, succession, self.store.rows, self.store.removed_rows[: None if reusable else 0]
        )

    def carry_over(self, built: Snapshot, work: Path, draft: Draft) -> tuple[Snapshot, tuple[str, ...]]:
        """`built` with the new journal and the trained parts, and notes. Parts that change go in `draft`."""
        journal = Part(work / JOURNAL)
        built = built.with_parts(**{JOURNAL: journal if len(Journal.read(journal)) else None})
        if not self.is_trained:
            return built, ()
        old = self.store.snapshot
        trained = {
            role: part
            for role, part in old.parts.items()
            if role not in ("base", "edits", "lexicon", JOURNAL)
        }
        settings = {name: old.settings[name] for name in ("method", "preset")}
        store = Store(with_labels_indexed(Store(built.with_parts(**trained).with_settings(**settings))))
        forget_box_names(store, draft)
        return store.snapshot, follow_entities(self.store, store, draft)

    def _require_same_kb(self, succession: Succession, sources: pl.DataFrame) -> None:
        """Only the smaller side counts, so that a KB may grow or shrink by any factor.

        An entity that an edit has added, removed or given another name says nothing either way.
        """
        named = self.journal.values.filter(column="name")
        pairs = succession.pairs.join(named, left_on="old", right_on="id", how="anti", maintain_order="left")
        recognised = count_alike(pairs, self.store, sources)
        added = succession.departed.is_in(self.journal.added.implode()).sum()
        unmatched = sources.select("id").join(succession.pairs, left_on="id", right_on="new", how="anti")[
            "id"
        ]
        removed = is_listed(unmatched, self.journal.removed).sum()
        smaller = min(len(self.store) - int(added), len(sources) - removed) - (
            len(succession.pairs) - len(pairs)
        )
        if smaller > 0 and recognised <= _LEAST_SHARE_IN_COMMON * smaller:
            raise InputError(
                f"These sources look like another knowledge base: they have {round(recognised):,} of the "
                f"{counted(len(self.store), 'entities')} in {self.store.snapshot.path} with the same id and "
                f"a similar name. Choose another --out, or give {_FRESH} to discard that linker's labels, "
                "training and edits."
            )

    def _notes(self, succession: Succession) -> list[str]:
        notes = []
        if departed := succession.departed.to_list():
            notes.append(f"No longer in the KB: {counted(len(departed), 'entities')}, {examples(departed)}.")
        if renamed := [f"{old!r} is now {new!r}" for old, new in succession.renamed["old", "new"].rows()]:
            notes.append(f"Followed to a new id: {examples(renamed, str)}.")
        if removed := self.store.snapshot.settings.get(UNRECORDED_REMOVALS):
            notes.append(
                f"An earlier release removed {counted(removed, 'entities')} and compacted the linker, "
                "with no record of its edits. What the sources still hold is back: repeat those edits."
            )
        return notes


def _written_anew(snapshot: Snapshot) -> set[Path | None]:
    """The files that a build replaces unread. Damage in those is no obstacle, since it repairs them."""
    return {
        file.path
        for role, part in snapshot.parts.items()
        for name, file in part.files.items()
        if (role in ("base", "edits") and name not in _READ_FROM_SEGMENTS)
        or (role not in ("base", "edits", JOURNAL, RULES) and not is_trained(snapshot.settings))
    }
