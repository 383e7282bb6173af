"""Choose among candidate spans that overlap."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel
from ducklink._core.lists import Features
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.mentions.candidate_spans import CandidateSpans


class Scored(NamedTuple):
    """Some runs in order, with their places and what is kept of their features."""

    firsts: Array
    lasts: Array
    places: Array
    chances: Array
    features: Features

    @classmethod
    def of(cls, runs: CandidateSpans, chances: Array, features: Features, least: float) -> "Scored":
        """The runs whose chance is at least `least`."""
        return cls(runs.firsts, runs.lasts, runs.places, chances, features).take(
            (chances >= least).nonzero()[0]
        )

    @classmethod
    def join(cls, parts: list["Scored"]) -> "Scored":
        if len(parts) == 1:
            return parts[0]
        firsts, lasts, places, chances, features = zip(*parts, strict=True)
        columns = {name: np.concatenate([part[name] for part in features]) for name in features[0]}
        return cls._make([*map(np.concatenate, (firsts, lasts, places, chances)), columns])

    def take(self, which: Array) -> "Scored":
        features = {name: values[which] for name, values in self.features.items()}
        return Scored(
            self.firsts[which], self.lasts[which], self.places[which], self.chances[which], features
        )

    def disjoint(self) -> "Scored":
        # By length, so that a name is not lost to its own pieces; squared, so that a long shot loses to them.
        weights = self.chances**2 * (self.lasts - self.firsts)
        return self.take(heaviest_disjoint(self.firsts, self.lasts, weights).nonzero()[0])

    def spans(self, tokenised: TokenisedBatch) -> Spans:
        """Of runs that do not overlap."""
        texts = np.searchsorted(tokenised.words.offsets, self.firsts, side="right") - 1
        starts, ends = self.places.T - tokenised.words.text_starts[texts]
        # Two neighbours may both lay claim to a mark between them.
        starts[1:] = np.maximum(starts[1:], np.where(texts[1:] == texts[:-1], ends[:-1], 0))
        return tokenised.spans(texts, starts, ends)


@kernel
def heaviest_disjoint(firsts: Array, lasts: Array, weights: Array) -> Array:
    """Of runs sorted by first word, those that do not overlap and weigh most together."""
    count = len(firsts)
    following, best = np.searchsorted(firsts, lasts), np.zeros(count + 1, np.int64)
    taken = np.zeros(count, np.bool_)
    for run in range(count - 1, -1, -1):
        # Whole numbers, so that the choice does not depend on the sum of what follows in the batch.
        total = np.int64(weights[run] * 1e6) + best[following[run]]
        taken[run], best[run] = total >= best[run + 1], max(total, best[run + 1])
    free = 0
    for run in range(count):
        taken[run] &= run >= free
        if taken[run]:
            free = following[run]
    return taken
