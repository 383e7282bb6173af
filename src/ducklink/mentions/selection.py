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
        return self.take(_likeliest_disjoint(self.firsts, self.lasts, self.chances))

    def with_fallbacks(self, sections: Array) -> "Scored":
        """`disjoint`, and the names inside those of its runs that are no name: "anemia" in "severe anemia".

        Such a run may turn out to have no entity, and must not take the name with it.
        """
        chosen, named = _likeliest_disjoint(self.firsts, self.lasts, self.chances), self.features["named"] > 0
        holders = chosen[(self.firsts[chosen].searchsorted(self.firsts, side="right") - 1).clip(0)]
        held = (self.firsts[holders] <= self.firsts) & (self.lasts <= self.lasts[holders])
        # Overlaps are settled a section at a time.
        section = sections.searchsorted(self.firsts, side="right")
        inner = np.flatnonzero(held & named & ~named[holders] & (section == section[holders]))
        inner = inner[_likeliest_disjoint(self.firsts[inner], self.lasts[inner], self.chances[inner])]
        return self.take(np.sort(np.concatenate([chosen, inner])))

    def spans(self, tokenised: TokenisedBatch) -> Spans:
        texts = np.searchsorted(tokenised.words.offsets, self.firsts, side="right") - 1
        starts, ends = self.places.T - tokenised.words.text_starts[texts]
        # Two neighbours may both lay claim to a mark between them.
        neighbours = (texts[1:] == texts[:-1]) & (self.firsts[1:] >= self.lasts[:-1])
        starts[1:] = np.maximum(starts[1:], np.where(neighbours, ends[:-1], 0))
        return tokenised.spans(texts, starts, ends)


def _likeliest_disjoint(firsts: Array, lasts: Array, chances: Array) -> Array:
    """The places of the runs to keep so that none overlaps another."""
    # By length, so that a name is not lost to its own pieces; squared, so that a long shot loses to them.
    return heaviest_disjoint(firsts, lasts, chances**2 * (lasts - firsts)).nonzero()[0]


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
