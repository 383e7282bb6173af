"""Features of how a candidate fits the entities of the other mentions, by graph and by text."""

import numpy as np

from ducklink._core.arrays import Array, Ragged, lengths_of
from ducklink._core.hashing import number_distinct
from ducklink._core.lists import Features, Lists
from ducklink.embeddings.vectors import QuantisedVectors
from ducklink.features.context_entities import ContextMentions, group_mentions
from ducklink.features.vector_coherence import vector_coherence
from ducklink.graph.coherence import CONNECTIONS, Neighbourhood, WeightedCandidates, count_connections
from ducklink.kb.store import Store

_SCOPES = ("section", "nearby")
_VECTORS = {"walks": "graph_vectors", "texts": "text_vectors"}
_NAMES = (
    *(f"{scope}_{connection}" for scope in _SCOPES for connection in CONNECTIONS),
    *(f"{scope}_{kind}" for kind in _VECTORS for scope in _SCOPES),
)
COLLECTIVE_FEATURES = (*_NAMES, "repeats_agree", "section_shared_margin", "section_walks_margin")
_LEAST_WEIGHT = 0.02
_UNMARKED_WEIGHT = 0.3


class CollectiveFeatures:
    """Reads the KB once, and is then called in each round of collective disambiguation."""

    def __init__(self, store: Store, mentions: ContextMentions, lists: Lists, rows: Array) -> None:
        self._lists = lists
        self._offsets = np.concatenate([lists.offsets, len(rows) + 1 + np.arange(len(mentions.unmarked))])
        rows = np.concatenate([rows, mentions.unmarked])
        self._entities, firsts = number_distinct(rows)
        distinct = rows[firsts]
        self._graph = _neighbourhood(store, distinct)
        self._vectors = [QuantisedVectors.of(store.take(array, distinct)) for array in _VECTORS.values()]
        self._groups, group_of = group_mentions(mentions)
        groups = group_of[lists.owners]
        self._repeats = lengths_of(self._groups.members.offsets)[groups]
        self._same_answers = number_distinct(groups << 32 | self._entities[: len(groups)])[0]

    def __call__(self, probabilities: Array, local: Features) -> Features:
        """A pair counts as context by its probability so far, and by how well its name matches."""
        pairs = len(probabilities)
        weights = np.full(len(self._entities), _UNMARKED_WEIGHT, np.float32)
        weights[:pairs] = probabilities * _name_quality(local)
        weights[weights < _LEAST_WEIGHT] = 0
        candidates = WeightedCandidates(self._offsets, self._entities, weights)
        connections = np.log1p(3 * count_connections(candidates, self._groups, self._graph)) / 2
        cosines = [vector_coherence(candidates, self._groups, vectors) for vectors in self._vectors]
        features = dict(zip(_NAMES, np.concatenate([*connections, *cosines])[:, :pairs], strict=True))
        of_repeats = np.bincount(self._same_answers, probabilities)[self._same_answers] / self._repeats
        return features | {
            "repeats_agree": of_repeats - probabilities,
            "section_shared_margin": self._lists.margin(features["section_shared"]),
            "section_walks_margin": self._lists.margin(features["section_walks"]),
        }


def _name_quality(local: Features) -> Array:
    matches = [local[name] for name in ("ends_full_name", "initials_of_full_name", "short_form")]
    matches += [local["similarity"] ** 2, local.get("label_share", matches[0])]
    matches += [0.7 * local[name] for name in ("acronym", "contraction", "derived")]
    return np.maximum.reduce(matches)


def _neighbourhood(store: Store, rows: Array) -> Neighbourhood:
    offsets, neighbours = store.take_lists("neighbours", rows)
    nodes = np.concatenate([rows, neighbours])
    numbers, firsts = number_distinct(nodes)
    return Neighbourhood(Ragged(offsets, numbers[len(rows) :]), store.take("specificity", nodes[firsts]))
