"""What labelled text has said about names and entities, kept apart from the knowledge base itself."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, places_in
from ducklink._core.stored import stored_as
from ducklink.kb.names import NameIndex
from ducklink.storage.folder import Snapshot


@stored_as(keys="keys", counts="counts")
class Tally(NamedTuple):
    """Counts by key; the keys are sorted."""

    keys: Array
    counts: Array

    def places(self, keys: Array) -> Array:
        """Where each key stands, or -1."""
        return places_in(self.keys, keys)

    def of(self, keys: Array) -> Array:
        places = self.places(keys)
        counts = np.zeros(len(keys), np.float32)
        counts[places >= 0] = self.counts[places[places >= 0]]
        return counts


@stored_as(
    names="names",
    nil_names="nil_names",
    entities="entities",
    contexts="contexts",
    surroundings="surroundings",
)
class Labels(NamedTuple):
    """All counts are of documents, so that one long document does not speak for many."""

    names: NameIndex
    """The labelled surface forms, with their entities."""
    nil_names: Tally
    """By `name_key`: labelled as NIL."""
    entities: Tally
    """By row."""
    contexts: Array
    """For each of `entities`, the quantised mean direction of the sections that mention it; then zeros."""
    surroundings: Array
    """The same for the few words around its mentions."""


def load_labels(snapshot: Snapshot) -> Labels | None:
    return snapshot.parts["labels"].group("labels", Labels) if "labels" in snapshot.parts else None
