"""Evidence for each candidate from the other names in its section: by edges, DeepWalk and text vectors."""

import numpy as np

from ducklink._core.arrays import Array, Ragged, lengths_of
from ducklink._core.hashing import number_distinct
from ducklink._core.lists import Features, Lists
from ducklink.embeddings.vectors import QuantisedVectors
from ducklink.features.context_entities import ContextMentions, seat
from ducklink.features.vector_coherence import closeness
from ducklink.graph.coherence import TIES, Neighbourhood, WeightedCandidates, count_ties
from ducklink.kb.store import Store

_SCOPES = ("section", "nearby")
_VECTORS = {"walks": "graph_vectors", "texts": "text_vectors"}
_EVIDENCE = (
    *(f"{scope}_{tie}" for scope in _SCOPES for tie in TIES),
    *(f"{scope}_{kind}" for kind in _VECTORS for scope in _SCOPES),
)
_LEAST_VOTE = 0.02
_BYSTANDER_VOTE = 0.3


class CollectiveFeatures:
    """What is needed of the KB is gathered once; `evidence` is then asked for once a round of voting."""

    def __init__(self, store: Store, voters: ContextMentions, lists: Lists, rows: Array) -> None:
        self._lists = lists
        self._offsets = np.concatenate([lists.offsets, len(rows) + 1 + np.arange(len(voters.bystanders))])
        rows = np.concatenate([rows, voters.bystanders])
        self._entities, firsts = number_distinct(rows)
        distinct = rows[firsts]
        self._graph = _neighbourhood(store, distinct)
        self._vectors = [QuantisedVectors.of(store.take(array, distinct)) for array in _VECTORS.values()]
        self._electorate, group_of = seat(voters)
        groups = group_of[lists.owners]
        self._repeats = lengths_of(self._electorate.groups.offsets)[groups]
        self._namesakes = number_distinct(groups << 32 | self._entities[: len(groups)])[0]

    def evidence(self, probabilities: Array, trust: Array) -> Features:
        """Each pair votes with its probability times the `trust` in its match."""
        asked = len(probabilities)
        votes = np.full(len(self._entities), _BYSTANDER_VOTE, np.float32)
        votes[:asked] = probabilities * trust
        votes[votes < _LEAST_VOTE] = 0
        ballot = WeightedCandidates(self._offsets, self._entities, votes)
        ties = np.log1p(3 * count_ties(ballot, self._electorate, self._graph)) / 2
        near = [closeness(ballot, self._electorate, vectors) for vectors in self._vectors]
        evidence = dict(zip(_EVIDENCE, np.concatenate([*ties, *near])[:, :asked], strict=True))
        of_repeats = np.bincount(self._namesakes, probabilities)[self._namesakes] / self._repeats
        return evidence | {
            "repeats_agree": of_repeats - probabilities,
            "section_shared_behind": self._lists.behind(evidence["section_shared"]),
            "section_walks_behind": self._lists.behind(evidence["section_walks"]),
        }


def _neighbourhood(store: Store, rows: Array) -> Neighbourhood:
    offsets, neighbours = store.take_lists("neighbours", rows)
    nodes = np.concatenate([rows, neighbours])
    numbers, firsts = number_distinct(nodes)
    return Neighbourhood(Ragged(offsets, numbers[len(rows) :]), store.take("specificity", nodes[firsts]))
