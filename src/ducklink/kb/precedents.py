"""Precedents: each labelled occurrence of a name, with its surroundings and what the networks made of it."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged, join_lists, take_lists
from ducklink._core.hashing import code_points
from ducklink._core.stored import stored_as
from ducklink.kb.store import Store
from ducklink.storage.draft import Draft
from ducklink.storage.parts import Part, save_arrays
from ducklink.text.phrase_set import PhraseSet

ROLE = "precedents"
NIL, REJECTED, UNMARKED = -1, -2, -3
"""Outcomes that are no row. `UNMARKED` words look like a mention, and the labels around them pass them by."""
CONTEXT_WORDS, TOPIC_WORDS = 6, 16

OCCURRENCE = np.dtype(
    [
        ("document", "u8"),  # a hash of its text
        ("start", "i8"),
        ("form", "u8"),  # a hash of its words as written
        ("sense", "u8"),  # of the long form that its document gives it, or 0
        ("margins", "i2", 2),  # how far it reaches beyond its first and last word; below 0 where it cuts one
        ("case", "i1"),
        ("symbol", "i1"),  # after its last word, as in "C++"
        ("context", "u2", (2, CONTEXT_WORDS)),  # hashes of the words before and after it, nearest first
        ("topic", "u2", TOPIC_WORDS),  # of the most telling other names in its section, then zeros
    ]
)
OUTCOME = np.dtype(
    [
        ("row", "i4"),
        ("weight", "f4"),  # for how many documents it speaks
        ("copies", "i4"),  # for how many like it, which were not kept
        ("entity_chance", "f4"),  # the ranker's probability for this outcome, at this place
        ("span_chance", "f4"),  # the detector's that these words are a mention
        ("known_rows", "i4"),  # how many rows the KB had
        ("is_shared", "?"),  # whether it is a proper name that others bear too
        ("is_fitted", "?"),  # whether the networks were fitted on it
    ]
)


@stored_as(names="names", occurrences="occurrences", outcomes="outcomes")
class Precedents(NamedTuple):
    """Each array has one value a precedent."""

    names: Ragged
    """Code points, of whole words."""
    occurrences: Array
    outcomes: Array

    @classmethod
    def empty(cls) -> "Precedents":
        return cls(code_points([]), np.empty(0, OCCURRENCE), np.empty(0, OUTCOME))

    @classmethod
    def read(cls, part: Part | None) -> "Precedents":
        return part.group(ROLE, cls) if part is not None and f"{ROLE}.outcomes" in part else cls.empty()

    @classmethod
    def join(cls, parts: Sequence["Precedents"]) -> "Precedents":
        names, occurrences, outcomes = zip(*parts, strict=True)
        return cls(join_lists(names), np.concatenate(occurrences), np.concatenate(outcomes))

    @property
    def rows(self) -> Array:
        return self.outcomes["row"].astype(np.int64)

    def with_rows(self, rows: Array) -> "Precedents":
        outcomes = self.outcomes.copy()
        outcomes["row"] = rows
        return self._replace(outcomes=outcomes)

    def take(self, which: Array) -> "Precedents":
        """Those that the mask `which` marks."""
        places = np.flatnonzero(which)
        return Precedents(take_lists(self.names, places), self.occurrences[places], self.outcomes[places])

    def surfaces(self) -> list[str]:
        text = self.names.values.tobytes().decode("utf-32-le", "surrogatepass")
        return [text[start:end] for start, end in pairwise(self.names.offsets.tolist())]

    def surface(self, place: int) -> str:
        codes = self.names.values[self.names.offsets[place] : self.names.offsets[place + 1]]
        return codes.tobytes().decode("utf-32-le", "surrogatepass")

    def save(self, folder: Path) -> None:
        """Without an index, as they are set aside."""
        save_arrays(folder, **{ROLE: self})

    def to_part(self, store: Store) -> Part | None:
        """Indexed by the store's word forms."""
        if not len(self.outcomes):
            return None
        index = PhraseSet.of(store.read(self.surfaces())[1])
        return Part.in_memory().with_arrays(index=index, **{ROLE: self})

    def keep(self, draft: Draft, store: Store) -> Part | None:
        """Make these the precedents of the linker that `draft` will be."""
        if (part := self.to_part(store)) is None:
            draft.drop(ROLE)
        else:
            draft.keep(ROLE, part)
        return part


class IndexedPrecedents(NamedTuple):
    precedents: Precedents
    names: PhraseSet

    @classmethod
    def read(cls, part: Part) -> "IndexedPrecedents":
        return cls(Precedents.read(part), part.group("index", PhraseSet))


def load_precedents(store: Store) -> IndexedPrecedents | None:
    part = store.snapshot.parts.get(ROLE)
    return None if part is None else IndexedPrecedents.read(part)
