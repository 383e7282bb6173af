"""Find the spans worth linking in raw text."""

from typing import NamedTuple

import numpy as np

from ducklink.arrays import Array
from ducklink.kb.store import Store
from ducklink.ranking.decision import Decision
from ducklink.reading import Reading, Spans
from ducklink.text import words as w


class Proposals(NamedTuple):
    spans: Spans
    scores: Array

    def take(self, part: slice) -> "Proposals":
        return Proposals(self.spans[part], self.scores[part])


class Detector:
    @classmethod
    def load(cls, store: Store) -> "Detector":
        return cls()

    def propose(self, reading: Reading) -> Proposals:
        """Spans that do not overlap, in order: the longest capitalised names that are not common words."""
        words, runs, free = reading.words, [], 0
        matches = np.concatenate(reading.matches)
        for first, last in matches[np.lexsort((-matches[:, 1], matches[:, 0])), :2].tolist():
            if (
                first >= free
                and words.shapes[first] != w.LOWER
                and reading.rarities[first:last, 0].max() > 0.75
            ):
                runs.append((first, last))
                free = last
        firsts, lasts = np.array(runs, np.int64).reshape(-1, 2).T
        texts = np.searchsorted(words.offsets, firsts, side="right") - 1
        origins = words.text_starts[texts]
        spans = reading.spans(texts, words.starts[firsts] - origins, words.ends[lasts - 1] - origins)
        return Proposals(spans, np.ones(len(spans), np.float32))

    def confirm(self, proposals: Proposals, decision: Decision) -> tuple[Array, Array]:
        """Which spans to output, and for each the factor that turns the decision's probabilities into scores."""
        return decision.nil < 0.5, proposals.scores
