"""The prior p(entity | name) that the graph-embedding paper's models start from.

Its authors count it in a billion web anchors. A user's KB has few counts, so here it is a small model of how
the names match, of counts and of popularity. Its only context is a fuller name in the document.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, best_in_lists, reduce_lists
from ducklink._core.lists import Features, Lists
from ducklink._core.mlp import MLP
from ducklink.candidates import generation as g
from ducklink.candidates import queries as q
from ducklink.features.labels import LabelFeatures
from ducklink.features.names import coreference_features, spelling_features
from ducklink.features.pairs import NamePairs
from ducklink.features.priors import prior_features
from ducklink.kb.labels import Labels
from ducklink.kb.segment import PRIOR_WEIGHTS, STATISTICS
from ducklink.kb.store import Store

CANDIDATES = 30
LEAST_PRIOR = 1e-6
_WORTH_SCORING = 1e-3
_START = {
    "similarity": 7.0,
    "exact": 2.0,
    "own_name": 1.0,
    "acronym": 5.0,
    "contraction": 4.0,
    "count": 3.0,
    "other_similarity": 3.0,
    "label_count": 2.7,
    "given_prior": 3.0,
    "none": 6.0,
} | {name: 3 * weight for name, weight in zip(STATISTICS, PRIOR_WEIGHTS, strict=True)}


class Scored(NamedTuple):
    """Span `s` has the pairs `offsets[s]:offsets[s + 1]`."""

    offsets: Array
    rows: Array
    scores: Array


class Named(NamedTuple):
    """Each span's candidates and, last, one more option: that it means none of them."""

    offsets: Array
    rows: Array
    """-1 for that option."""
    features: Features
    given: Array
    """Whether the caller chose the span's candidates."""


def find_named(
    store: Store, labels: Labels | None, queries: Sequence[q.Query], types: tuple[str, ...] = ()
) -> Named:
    found = g.generate(store, labels, queries, types)
    pairs, ends = NamePairs(store, found), found.offsets[1:]
    features = spelling_features(pairs) | coreference_features(pairs) | prior_features(pairs)
    features |= LabelFeatures(labels).counts(pairs) if labels else {}
    features = {name: np.insert(values.astype(np.float16), ends, 0) for name, values in features.items()}
    rows = np.insert(found.rows, ends, -1)
    given = np.array([query.given is not None for query in queries], np.bool_)
    return Named(found.offsets + np.arange(len(found.offsets)), rows, features | {"none": rows < 0}, given)


@dataclass(frozen=True)
class Prior:
    network: MLP

    @classmethod
    def untrained(cls) -> "Prior":
        return cls(MLP.linear([_START], width=16))

    def shortlist(self, named: Named, limit: int = CANDIDATES) -> Scored:
        """The likeliest candidates with their log priors. A given list is kept whole."""
        lists = Lists(named.offsets)
        logs = np.where(named.rows >= 0, lists.log_softmax(self.network(named.features)[:, 0]), -np.inf)
        likely = (named.rows >= 0) & (logs >= np.log(_WORTH_SCORING))
        counts = reduce_lists(np.add, likely.astype(np.int64), named.offsets).clip(1, limit)
        listed = np.diff(named.offsets) - 1
        offsets, kept = best_in_lists(
            logs, named.offsets, np.where(named.given, listed, counts.clip(0, listed))
        )
        return Scored(offsets, named.rows[kept], logs[kept].clip(np.log(LEAST_PRIOR)).astype(np.float32))
