"""Remember labelled mentions, and turn any subset of them into aliases, priors and typical contexts."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged, group_lists, join_lists, owners_of, read_only, take_lists
from ducklink._core.hashing import code_points, hash_lists, hash_strings
from ducklink._core.stored import stored_as
from ducklink.candidates.queries import SHORT_FORM
from ducklink.embeddings.vectors import QuantisedVectors, quantise, sum_rows
from ducklink.features.labels import SURROUNDING_WORDS
from ducklink.kb.labels import Labels, Tally
from ducklink.kb.names import Names, index_names
from ducklink.kb.precedents import NIL
from ducklink.kb.store import Store
from ducklink.records import Document
from ducklink.storage.parts import save_arrays
from ducklink.text.name_keys import spelling_keys
from ducklink.training.examples import Examples, has_only_unlabelled, read_examples


@stored_as(
    documents="documents",
    names="names",
    rows="rows",
    shares="shares",
    contexts="contexts",
    surroundings="surroundings",
)
class Memory(NamedTuple):
    """One record for each distinct document, name and entity. A linker keeps them, to go on learning."""

    documents: Array
    """A hash of the document's text."""
    names: Ragged
    """Code points."""
    rows: Array
    shares: Array
    """1, or less where the label accepts several entities."""
    contexts: Array
    surroundings: Array

    @classmethod
    def empty(cls, dim: int) -> "Memory":
        vectors = np.empty((0, dim), np.int8)
        return cls(
            np.empty(0, np.uint64),
            code_points([]),
            np.empty(0, np.int64),
            np.empty(0, np.float32),
            vectors,
            vectors,
        )

    def take(self, which: Array) -> "Memory":
        places = np.flatnonzero(which)
        return Memory._make(take_lists(f, places) if isinstance(f, Ragged) else f[places] for f in self)

    @classmethod
    def join(cls, parts: Sequence["Memory"]) -> "Memory":
        columns = zip(*parts, strict=True)
        return cls._make(join_lists(c) if isinstance(c[0], Ragged) else np.concatenate(c) for c in columns)

    def surfaces(self) -> list[str]:
        """Each record's name, as it was written."""
        text = self.names.values.tobytes().decode("utf-32-le", "surrogatepass")
        return [text[start:end] for start, end in pairwise(self.names.offsets.tolist())]

    def without(self, documents: Sequence[Document]) -> "Memory":
        return self.take(~np.isin(self.documents, hash_strings([document.text for document in documents])))


def remember(store: Store, documents: Sequence[Document]) -> Memory:
    """What the linker remembers, and these labels. A text labelled anew loses its old labels."""
    parts = [_records(examples) for examples in read_examples(store, documents)]
    if "labels" in store.snapshot.parts:
        relabelled = [document for document in documents if not has_only_unlabelled(document)]
        parts.append(store.snapshot.parts["labels"].group("memory", Memory).without(relabelled))
    return Memory.join([Memory.empty(store.encoder.dim), *parts])


def unseen(store: Store, documents: Sequence[Document]) -> list[Document]:
    """The documents that the linker has not been trained on."""
    parts = store.snapshot.parts
    known = parts["labels"]["memory.documents"] if "labels" in parts else np.empty(0, np.uint64)
    seen = np.isin(hash_strings([document.text for document in documents]), known)
    return [document for document, old in zip(documents, seen, strict=True) if not old]


def _records(examples: Examples) -> Memory:
    tokenised, spans, gold = examples.tokenised, examples.spans, examples.gold
    counts = np.diff(gold.offsets)
    owners = np.concatenate([owners_of(gold.offsets), np.flatnonzero(counts == 0)])
    rows = np.concatenate([gold.values, np.full(len(owners) - len(gold.values), NIL)])
    # An abbreviated mention teaches both of its forms.
    short = np.flatnonzero([examples.queries[span].relation == SHORT_FORM for span in owners])
    names = code_points(
        [examples.queries[s].name for s in owners] + [examples.queries[s].other for s in owners[short]]
    )
    owners, rows = np.append(owners, owners[short]), np.append(rows, rows[short])
    documents = hash_strings(tokenised.texts)[spans.texts[owners]]
    _, firsts, groups = np.unique(
        documents + hash_lists(names) + rows.astype(np.uint64), return_index=True, return_inverse=True
    )
    near = QuantisedVectors.of(quantise(tokenised.around(spans, SURROUNDING_WORDS)))
    return Memory(
        documents[firsts],
        take_lists(names, firsts),
        rows[firsts],
        1 / np.maximum(counts[owners[firsts]], 1).astype(np.float32),
        quantise(tokenised.section_vectors)[spans.sections[owners[firsts]]],
        _mean_directions(near, group_lists(groups, owners, len(firsts))),
    )


def _mean_directions(directions: QuantisedVectors, members: Ragged) -> Array:
    offsets, rows = members
    return quantise(sum_rows(directions.values, rows, directions.scales[rows], offsets[:-1], offsets[1:]))


def summarise(store: Store, memory: Memory) -> Labels:
    names = np.array(memory.surfaces(), object)
    known = np.flatnonzero(memory.rows != NIL)
    pairs = hash_strings(names[known].tolist()) + memory.rows[known].astype(np.uint64)
    _, firsts, groups = np.unique(pairs, return_index=True, return_inverse=True)
    counts, firsts, none = np.bincount(groups, memory.shares[known]), known[firsts], np.zeros(len(firsts))
    index = index_names(
        Names.read(store.lexicon, names[firsts].tolist()),
        store.name_statistics,
        memory.rows[firsts],
        counts,
        none,
        none,
    )

    nil_keys = spelling_keys(store.lexicon.read(names[memory.rows == NIL].tolist())[1])
    rows, entities = np.unique(memory.rows[known], return_inverse=True)
    _, once = np.unique(memory.documents[known] + entities.astype(np.uint64), return_index=True)
    # One list more than there are entities: the row of zeros that stands for an unseen one.
    members = group_lists(entities, known, len(rows) + 1)
    labels = Labels(
        index,
        Tally(*np.unique(nil_keys, return_counts=True)),
        Tally(rows, np.bincount(entities[once], minlength=len(rows))),
        _mean_directions(QuantisedVectors.of(memory.contexts), members),
        _mean_directions(QuantisedVectors.of(memory.surroundings), members),
    )
    return read_only(labels)


def save_memory(folder: Path, store: Store, memory: Memory) -> None:
    save_arrays(folder, memory=memory, labels=summarise(store, memory))
