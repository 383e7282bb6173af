"""Features of how a candidate's names match the mention, and the mention's other forms in its text."""

import numpy as np

from ducklink._core.arrays import lengths_of
from ducklink._core.lists import Features
from ducklink.candidates import generation as g
from ducklink.candidates import matching as m
from ducklink.candidates import queries as q
from ducklink.features.pairs import NamePairs


def spelling_features(pairs: NamePairs) -> Features:
    lists, phrase = pairs.lists, pairs.is_phrase
    match = dict(zip(m.MATCH, np.ascontiguousarray(pairs.candidates.match.T), strict=True))
    del match["count"]
    return match | {
        "similarity_margin": lists.margin(match["similarity"]),
        "one_word": (lengths_of(pairs.candidates.words.offsets) == 1)[pairs.queries],
        "phrase": phrase,
        "phrase_exact": phrase * match["exact"],
        "phrase_same_stems": phrase * match["same_stems"],
        "phrase_name_covered": phrase * match["name_covered"] ** 2,
        "namesakes": np.log1p(lists.total(match["exact"])) / 3,
        "any_exact": lists.highest(match["exact"]),
        "any_own_name": lists.highest(match["own_name"]),
    }


def meaning_features(pairs: NamePairs) -> Features:
    cosine = pairs.cosines(pairs.mention_vectors, pairs.name_vectors)
    return {
        "name_cosine": cosine,
        "name_cosine_margin": pairs.lists.margin(cosine),
        "description_cosine": pairs.cosines(pairs.mention_vectors, pairs.text_vectors),
    }


def coreference_features(pairs: NamePairs) -> Features:
    relations = np.array([query.relation for query in pairs.candidates.queries])[pairs.queries]
    strength = pairs.candidates.support[:, g.OTHER_SIMILARITY] ** 3
    ends = relations == q.ENDS_FULL_NAME
    return {
        "other_similarity": pairs.candidates.support[:, g.OTHER_SIMILARITY],
        "short_form": strength * (relations == q.SHORT_FORM),
        "ends_full_name": strength * ends,
        "begins_full_name": strength * (relations == q.BEGINS_FULL_NAME),
        "initials_of_full_name": strength * (relations == q.INITIALS),
        "has_full_name": ends,
        "full_name_unknown": ends * (1 - pairs.lists.highest(strength)),
    }
