"""Labelled mentions, read once and kept in the form that the bi-encoder trains on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ducklink._core import progress
from ducklink._core.arrays import Array, Ragged, join_lists, take_lists
from ducklink.batch.splitting import batches
from ducklink.candidates.generation import generate
from ducklink.kb.labels import load_labels
from ducklink.kb.store import Store
from ducklink.records import Document
from ducklink.training.biencoder.towers import Towers
from ducklink.training.examples import read_examples


@dataclass(frozen=True)
class Corpus:
    """The training mentions whose entity is in the KB."""

    inputs: Array
    """From `Towers.read`. Mention `m` has `inputs[places[m]]`, so that `take` need not copy them."""
    places: Array
    gold: Ragged
    candidates: Ragged
    """Highest prior first."""
    documents: Array
    """Which document each mention is from."""

    def __len__(self) -> int:
        return len(self.places)

    @property
    def targets(self) -> Array:
        """One gold row for each mention."""
        return self.gold.values[self.gold.offsets[:-1]]

    def take(self, which: Array) -> "Corpus":
        gold, candidates = take_lists(self.gold, which), take_lists(self.candidates, which)
        return Corpus(self.inputs, self.places[which], gold, candidates, self.documents[which])


def read_corpus(store: Store, towers: Towers, documents: Sequence[Document]) -> Corpus:
    """Tokenise labelled documents, and give each mention its encoder inputs, gold rows and candidates."""
    none = Ragged(np.zeros(1, np.int64), np.empty(0, np.int64))
    inputs, gold, candidates, owners = [], [none], [none], [none.values]
    labels, done = load_labels(store.snapshot), 0
    with progress.task("Reading mentions", len(documents)) as advance:
        for batch in batches(documents):
            for examples in read_examples(store, batch):
                linked = np.flatnonzero(np.diff(examples.gold.offsets))
                if len(linked):
                    found = generate(store, labels, [examples.queries[span] for span in linked])
                    inputs.append(towers.read(examples)[linked])
                    gold.append(take_lists(examples.gold, linked))
                    candidates.append(Ragged(found.offsets, found.rows))
                    owners.append(done + examples.spans.texts[linked])
            done += len(batch)
            advance(len(batch))
    joined = np.concatenate(inputs) if inputs else none.values
    return Corpus(
        joined, np.arange(len(joined)), join_lists(gold), join_lists(candidates), np.concatenate(owners)
    )


def sample_documents(documents: Sequence[Document], mentions: int) -> list[Document]:
    """A sample of whole documents with about this many mentions, the same for every seed."""
    order = np.random.default_rng(0).permutation(len(documents))
    counts = np.cumsum([len(documents[place].mentions or ()) for place in order])
    return [documents[place] for place in np.sort(order[: np.searchsorted(counts, mentions) + 1])]
