"""The names that labels have marked, which the detector then looks for like the KB's own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ducklink._core.arrays import owners_of
from ducklink.candidates.queries import MAX_QUERY_CHARACTERS
from ducklink.kb.names import NameIndex, Names, index_names
from ducklink.kb.segment import popularity_prior
from ducklink.kb.store import Store
from ducklink.mentions.detector import Detector
from ducklink.records import Document
from ducklink.storage.parts import Part, save_json
from ducklink.training.examples import gold_rows

NameCounts = Counter[tuple[str, int]]
"""How many documents give each name to each row."""

_FILE = "name_counts.json"


def count_names(store: Store, documents: Sequence[Document]) -> NameCounts:
    marked = [
        (number, document.text[mention.start : mention.end])
        for number, document in enumerate(documents)
        for mention in document.mentions or ()
    ]
    offsets, rows = gold_rows(store, documents)
    uses = {
        (*marked[place], row) for place, row in zip(owners_of(offsets).tolist(), rows.tolist(), strict=True)
    }
    return Counter((name, row) for _, name, row in uses if len(name) <= MAX_QUERY_CHARACTERS)


def index_counts(store: Store, counts: NameCounts) -> NameIndex:
    pairs = sorted(counts)
    rows = np.array([row for _, row in pairs], np.int64)
    names = Names.read(store.lexicon, [name for name, _ in pairs])
    popularity = popularity_prior(store.take("statistics", rows))
    uses = np.array([counts[pair] for pair in pairs], np.float32)
    return index_names(names, store.name_statistics, rows, uses, np.zeros(len(pairs)), popularity)


def load_counts(part: Part) -> NameCounts:
    return Counter({(name, row): count for name, row, count in part.json(_FILE)} if _FILE in part else {})


def save_with_counts(folder: Path, store: Store, counts: NameCounts) -> None:
    """Write the linker's detector to `folder`, with these labelled names in place of its own."""
    replace(Detector.load(store), names=index_counts(store, counts) if counts else None).save(folder)
    save_counts(folder, counts)


def save_counts(folder: Path, counts: NameCounts) -> None:
    save_json(folder / _FILE, [(*pair, count) for pair, count in sorted(counts.items())])
