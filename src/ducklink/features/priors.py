"""Features of how likely a candidate is whatever the context: counts, popularity and the caller's weights."""

import numpy as np

from ducklink._core.lists import Features
from ducklink.candidates import generation as g
from ducklink.features.pairs import NamePairs
from ducklink.kb.segment import STATISTICS, popularity_prior

GIVEN_SCALE = 3


def prior_features(pairs: NamePairs) -> Features:
    lists, match = pairs.lists, pairs.candidates.match
    statistics = pairs.store.take("statistics", pairs.rows)[pairs.entities]
    counts, given = match["count"], pairs.candidates.support[:, g.GIVEN]
    prior = popularity_prior(statistics) / 5
    named = np.maximum(match["exact"], 1 - lists.highest(match["exact"]))
    return dict(zip(STATISTICS, np.ascontiguousarray(statistics.T) / 5, strict=True)) | {
        "popularity_prior": prior,
        "popularity_margin": prior - lists.highest(prior * named),
        "count": np.log1p(counts) / 3,
        "count_share": counts / (lists.total(counts) + 1),
        # Without a list every candidate is level with the heaviest, so having one says nothing.
        "given_prior": np.log(np.where(given > 0, given, 1)) / GIVEN_SCALE,
    }
