"""The candidates of some mentions, with their features and their scores so far."""

from dataclasses import dataclass, replace

import numpy as np

from ducklink._core.arrays import Array, Ragged, best_in_lists, keep_in_lists
from ducklink._core.lists import Features, Lists


@dataclass(frozen=True)
class CandidateBatch:
    """Mention `m` has the pairs `lists.offsets[m]:lists.offsets[m + 1]`. Each array has one value a pair."""

    lists: Lists
    rows: Array
    features: Features
    scores: Array
    """Log odds among a mention's candidates."""

    def __len__(self) -> int:
        return len(self.lists.offsets) - 1

    def with_features(self, features: Features) -> "CandidateBatch":
        return replace(self, features=self.features | features)

    def best(self, limit: int | Array) -> "CandidateBatch":
        """Each mention's `limit` best candidates, best first."""
        return self._take(*best_in_lists(self.scores, self.lists.offsets, limit))

    def only(self, kept: Array) -> "CandidateBatch":
        """The pairs that the mask `kept` marks."""
        return self._take(*keep_in_lists(Ragged(self.lists.offsets, np.arange(len(kept))), kept))

    def _take(self, offsets: Array, pairs: Array) -> "CandidateBatch":
        features = {name: values[pairs] for name, values in self.features.items()}
        return CandidateBatch(Lists(offsets), self.rows[pairs], features, self.scores[pairs])
