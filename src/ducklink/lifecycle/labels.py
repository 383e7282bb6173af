"""The labels that a trained linker holds, as its knowledge base changes under them.

The labels of an entity that a rebuild no longer finds are set aside by id, and count again if it returns.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ducklink._core.arrays import Array
from ducklink._core.progress import counted
from ducklink.errors import examples
from ducklink.kb import frames
from ducklink.kb.precedents import ROLE as PRECEDENTS
from ducklink.kb.precedents import Precedents
from ducklink.kb.store import Store
from ducklink.lifecycle.roles import SET_ASIDE
from ducklink.storage.draft import Draft
from ducklink.storage.folder import Snapshot
from ducklink.storage.parts import Part, save_arrays, save_json
from ducklink.training.detector_names import (
    NameCounts,
    index_counts,
    load_counts,
    save_counts,
    save_with_counts,
)
from ducklink.training.memory import Memory, save_memory, summarise


@dataclass(frozen=True)
class HeldLabels:
    """The three places where labelled names are kept. Each may be empty, depending on the method."""

    memory: Memory | None
    counts: NameCounts
    """The mention detector's."""
    precedents: Precedents

    @classmethod
    def load(cls, snapshot: Snapshot) -> "HeldLabels":
        parts = snapshot.parts
        return cls(
            _memory_in(parts.get("labels")),
            load_counts(parts["detector"]),
            Precedents.read(parts.get(PRECEDENTS)),
        )

    def __len__(self) -> int:
        """One for each document that gives a name to an entity."""
        return int(self.table()["documents"].sum())

    def __add__(self, other: "HeldLabels") -> "HeldLabels":
        memories = [labels.memory for labels in (self, other) if labels.memory is not None]
        precedents = Precedents.join([self.precedents, other.precedents])
        return HeldLabels(Memory.join(memories) if memories else None, self.counts + other.counts, precedents)

    def table(self) -> pl.DataFrame:
        """Each distinct `name` and `row` (-1 for NIL), with the number of `documents` that give it."""
        counts = self.counts | Counter(self._remembered())
        rows = [(name.encode(errors="replace").decode(), row, count) for (name, row), count in counts.items()]
        return pl.DataFrame(rows, {"name": pl.String, "row": pl.Int64, "documents": pl.Int64}, orient="row")

    def where(self, wanted: Callable[[Sequence[str], Array], Array]) -> "HeldLabels":
        """The labels that `wanted` marks, given their names and their rows."""
        memory = self.memory and self.memory.take(wanted(self.memory.surfaces(), self.memory.rows))
        pairs = list(self.counts)
        kept = wanted([name for name, _ in pairs], np.array([row for _, row in pairs], np.int64))
        counts = Counter({pairs[at]: self.counts[pairs[at]] for at in np.flatnonzero(kept)})
        precedents = self.precedents.take(wanted(self.precedents.surfaces(), self.precedents.rows))
        return HeldLabels(memory, counts, precedents)

    def rows(self) -> Array:
        """The distinct labelled rows, sorted."""
        rows = np.array([row for _, row in self.counts], np.int64)
        rows = np.concatenate(
            [rows, self.precedents.rows, rows[:0] if self.memory is None else self.memory.rows]
        )
        return np.unique(rows[rows >= 0])

    def moved(self, old: Array, new: Array) -> "HeldLabels":
        """The labels of the sorted rows `old`, for the rows `new`."""
        labels, counts = self.where(lambda _, rows: np.isin(rows, old)), NameCounts()
        new_row = dict(zip(old.tolist(), new.tolist(), strict=True))
        for (name, row), count in labels.counts.items():
            counts[name, new_row[row]] += count
        memory = labels.memory and labels.memory._replace(rows=new[np.searchsorted(old, labels.memory.rows)])
        return HeldLabels(
            memory, counts, labels.precedents.with_rows(new[np.searchsorted(old, labels.precedents.rows)])
        )

    def save(self, draft: Draft, store: Store) -> None:
        """Write the parts that hold labels, for the knowledge base `store`."""
        if self.memory is not None:
            save_memory(draft.new_part("labels"), store, self.memory)
        if self.counts != load_counts(store.snapshot.parts["detector"]):
            save_with_counts(draft.new_part("detector"), store, self.counts)
        self.precedents.keep(draft, store)

    def _remembered(self) -> list[tuple[str, int]]:
        if self.memory is None:
            return []
        return list(zip(self.memory.surfaces(), self.memory.rows.tolist(), strict=True))


@dataclass(frozen=True)
class SetAside:
    """Labels of entities that the KB lacks. Their rows are places in `ids`."""

    ids: list[str]
    labels: HeldLabels

    @classmethod
    def load(cls, snapshot: Snapshot) -> "SetAside":
        if (part := snapshot.parts.get(SET_ASIDE)) is None:
            return cls([], HeldLabels(None, Counter(), Precedents.empty()))
        return cls(
            part.json("ids.json"), HeldLabels(_memory_in(part), load_counts(part), Precedents.read(part))
        )

    def only(self, kept: Array) -> "SetAside":
        """Those of the ids that the mask `kept` marks."""
        places = np.flatnonzero(kept)
        return SetAside([self.ids[at] for at in places], self.labels.moved(places, np.arange(len(places))))

    def save(self, draft: Draft) -> None:
        if not self.ids:
            draft.drop(SET_ASIDE)
            return
        folder = draft.new_part(SET_ASIDE)
        save_json(folder / "ids.json", self.ids)
        save_counts(folder, self.labels.counts)
        self.labels.precedents.save(folder)
        if self.labels.memory is not None:
            save_arrays(folder, memory=self.labels.memory)


def follow_entities(old: Store, new: Store, draft: Draft) -> tuple[str, ...]:
    """Set aside the labels of entities that `new` lacks, and restore those of ids that it has again.

    An entity that both stores have must be in the same row. Returns notes for the user.
    """
    held, aside = HeldLabels.load(old.snapshot), SetAside.load(old.snapshot)
    labelled = held.rows()
    # Format 1 left the detector's names of removed entities behind.
    stale = np.intersect1d(labelled, old.removed_rows)
    departed = np.setdiff1d(np.intersect1d(labelled, new.removed_rows), stale)
    leaving = held.moved(departed, len(aside.ids) + np.arange(len(departed)))
    aside = SetAside([*aside.ids, *frames.ids_of(old, departed)], aside.labels + leaving)
    rows = new.find(aside.ids).astype(np.int64)
    if not (len(stale) or len(departed) or (rows >= 0).any()):
        return ()
    restored = aside.labels.moved(np.flatnonzero(rows >= 0), rows[rows >= 0])
    gone = np.append(stale, departed)
    (held.where(lambda _, rows: ~np.isin(rows, gone)) + restored).save(draft, new)
    aside.only(rows < 0).save(draft)
    if not len(restored):
        return ()
    ids = [id for id, row in zip(aside.ids, rows, strict=True) if row >= 0]
    return (f"{counted(len(restored), 'labels')} went to the entities that now answer to {examples(ids)}.",)


def with_labels_indexed(store: Store) -> Snapshot:
    """The store's snapshot, with the labelled names indexed afresh by its lexicon and its word weights."""
    snapshot, held = store.snapshot, HeldLabels.load(store.snapshot)
    if held.memory is not None:
        part = snapshot.parts["labels"].without("labels")
        snapshot = snapshot.with_parts(labels=part.with_arrays(labels=summarise(store, held.memory)))
    if "names.entities" in (part := snapshot.parts["detector"]):
        names = index_counts(store, held.counts)
        snapshot = snapshot.with_parts(detector=part.without("names").with_arrays(names=names))
    if PRECEDENTS in snapshot.parts:
        snapshot = snapshot.with_parts(**{PRECEDENTS: held.precedents.to_part(store)})
    return snapshot


def describe_training(snapshot: Snapshot) -> list[str]:
    """What a rebuild has kept of training, and what it has set aside."""
    held, aside = HeldLabels.load(snapshot), SetAside.load(snapshot)
    notes = [f"Training kept: the {snapshot.settings['method']} method, with {counted(len(held), 'labels')}."]
    if aside.ids:
        notes.append(
            f"Set aside, as the KB lacks {examples(aside.ids)}: {counted(len(aside.labels), 'labels')}. "
            "They count again if the entity returns, and `ducklink remove` with its id erases them."
        )
    return notes


def _memory_in(part: Part | None) -> Memory | None:
    return part.group("memory", Memory) if part is not None and "memory.rows" in part else None
