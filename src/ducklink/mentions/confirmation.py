"""Features of whether a proposed span and the entity chosen for it are both right."""

from collections.abc import Sequence

import numpy as np

from ducklink._core.arrays import Array, reduce_lists
from ducklink._core.hashing import find, number_distinct
from ducklink._core.kernels import kernel
from ducklink._core.lists import Features
from ducklink.candidates import matching as m
from ducklink.candidates.queries import Query
from ducklink.candidates.search import Found, compare_entities, read_queries
from ducklink.kb.names import MAX_NAMESAKES, NameIndex
from ducklink.kb.store import Store
from ducklink.mentions.lookup import Source
from ducklink.ranking.decision import Decision
from ducklink.text import name_keys as k
from ducklink.text.phrases import Phrases

_MATCHES = ("similarity", "query_covered", "name_covered", "ends_name", "acronym", "contraction")
_OF_NEAREST_NAME = ("is_own", "same_case", "typo", "related", "replaced", "query_left_most", "name_left_most")


def choice_features(
    store: Store, sources: Sequence[Source], queries: Sequence[Query], decision: Decision
) -> Features:
    """It reads only the decision, so it serves every method. Each span must have a candidate."""
    best, rows = (values[decision.offsets[:-1]] for values in (decision.probabilities, decision.rows))
    listed = reduce_lists(np.add, decision.probabilities, decision.offsets)
    features = {
        "choice": best,
        "choice_odds": log_odds(best) / 4,
        "choice_share": best / (listed + 1e-9),
        "nil_odds": log_odds(decision.nil) / 4,
    }
    return features | _likeness(store, sources, [query.name for query in queries], rows.astype(np.int64))


def log_odds(probabilities: Array) -> Array:
    clipped = probabilities.clip(0.002, 0.998)
    return np.log(clipped / (1 - clipped))


def _likeness(store: Store, sources: Sequence[Source], names: Sequence[str], rows: Array) -> Features:
    """How the chosen entity's names compare with what was asked for."""
    numbers: dict[str, int] = {}
    asked = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
    pairs, firsts = number_distinct(asked << 32 | rows)
    queries, rows = read_queries(store, [names[first] for first in firsts.tolist()])[1], rows[firsts]
    found = Found.join(compare_entities(store, queries, np.arange(len(rows)), rows))
    match = m.merge_hits(found.queries, len(rows), found.match)
    bears = np.logical_or.reduce([_bear_names(source.names, queries.phrases, rows) for source in sources])
    features = {f"choice_{name}": (match[name] * ~bears)[pairs] for name in _MATCHES}
    features |= {f"chosen_{name}": match[name][pairs] for name in _OF_NEAREST_NAME}
    return features | {"choice_bears_name": bears[pairs]}


@kernel
def _bear_names(index: NameIndex, names: Phrases, rows: Array) -> Array:
    bears = np.zeros(len(rows), np.bool_)
    for name in range(len(rows)):
        first, last = names.offsets[name], names.offsets[name + 1]
        for key in (k.spelling_key(names, first, last), k.salted(k.bags(names, first, last)[0], k.BAG)):
            low, high = find(index.keys, key, MAX_NAMESAKES)
            for place in range(low, high):
                bears[name] |= index.entities[index.keys.values[place]] == rows[name]
    return bears
