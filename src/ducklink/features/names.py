"""Features of how a candidate's names match the mention, and the mention's other forms in its text."""

import numpy as np

from ducklink._core.arrays import Array, lengths_of, reduce_lists
from ducklink._core.kernels import kernel
from ducklink._core.lists import Features
from ducklink.candidates import generation as g
from ducklink.candidates import queries as q
from ducklink.candidates.matching import by_field
from ducklink.embeddings.static import WordVectors
from ducklink.embeddings.vectors import QuantisedVectors, add_scaled, dot, pair_cosines
from ducklink.features.pairs import NamePairs
from ducklink.text import words as w

_RIVALS = 48
_WITH_MARGINS = ("similarity", "trigram_cosine", "query_covered", "shared_weight", "contained", "code_shared")


def spelling_features(pairs: NamePairs) -> Features:
    lists, phrase, match = pairs.lists, pairs.is_phrase, by_field(pairs.candidates.match)
    del match["count"], match["left_places"]
    narrows, narrowed = _narrowing(
        lists.offsets, match["query_covered"], match.pop("left_terms").astype(np.int64)
    )
    written_as_own = match["own_name"] * match["as_written"] * (1 - match["name_lower"])
    return {
        **match,
        **{f"{name}_margin": lists.margin(match[name]) for name in _WITH_MARGINS},
        "phrase_exact": phrase * match["exact"],
        "phrase_same_stems": phrase * match["same_stems"],
        "phrase_name_covered": phrase * match["name_covered"] ** 2,
        "namesakes": np.log1p(lists.total(match["exact"])) / 3,
        "any_exact": lists.highest(match["exact"]),
        "any_own_name": lists.highest(match["own_name"]),
        "any_same_stems": lists.highest(match["same_stems"]),
        "best_similarity": lists.highest(match["similarity"]),
        "similar_names": np.log1p(match["similar_names"]),
        "narrows": narrows,
        "narrowed": np.log1p(narrowed) / 2,
        "candidates_lower": lists.total(match["name_lower"]) / lists.total(np.ones(len(phrase))),
        "outdone": pairs.is_outdone,
        "other_case": match["own_name"] * (1 - match["as_written"]) * lists.highest(written_as_own),
    }


@kernel
def _narrowing(offsets: Array, covered: Array, left_terms: Array) -> Array:
    """Whether each name adds to a rival's words that the mention lacks, and how many rivals do that to it.

    For "expression", "regulation of gene expression" narrows "gene expression".
    """
    found = np.zeros((2, len(covered)), np.float32)
    for mention in range(len(offsets) - 1):
        end = min(offsets[mention + 1], offsets[mention] + _RIVALS)
        for pair in range(offsets[mention], offsets[mention + 1]):
            for rival in range(offsets[mention], end):
                longer = left_terms[pair] & left_terms[rival] == left_terms[rival] != left_terms[pair]
                if longer and 0 < covered[pair] <= covered[rival] + 0.02:
                    found[0, pair] = 1
                    found[1, rival] += 1
    return found


def mention_features(pairs: NamePairs) -> Features:
    """The same for all of a mention's candidates: they change how much the other features count."""
    phrases = pairs.candidates.phrases
    words = np.maximum(lengths_of(phrases.offsets), 1)
    shapes, rarities = phrases.per_token("shape"), phrases.per_token("rarity")

    def mean(values: Array) -> Array:
        return reduce_lists(np.add, values.astype(np.float32), phrases.offsets) / words

    of_queries = {
        "one_word": words == 1,
        "mention_words": np.log(words) / 2,
        "mention_lower": mean(shapes == w.LOWER),
        "mention_upper": mean(shapes == w.UPPER),
        "mention_rarity": mean(rarities),
        "mention_unknown": mean(phrases.per_token("entities") == 0),
        "mention_weight": mean(phrases.per_token("weight")),
    }
    return {name: values[pairs.queries] for name, values in of_queries.items()} | {"phrase": pairs.is_phrase}


def meaning_features(pairs: NamePairs) -> Features:
    candidates, centre = pairs.candidates, pairs.store.base.part["centre"][None].copy()
    cosine = pairs.cosines(pairs.mention_vectors, pairs.name_vectors)
    starts, left = candidates.phrases.offsets[pairs.queries], candidates.match["left_places"].astype(np.int64)
    leftover = _leftover_cosines(
        candidates.word_vectors, starts, left, pairs.entities, pairs.name_vectors, pairs.text_vectors
    )
    return {
        "name_cosine": cosine,
        "leftover_name_cosine": leftover[0],
        "leftover_description_cosine": leftover[1],
        "typicality": pair_cosines(
            centre, np.array([0, len(pairs.rows)]), pairs.name_vectors, np.arange(len(pairs.rows))
        )[pairs.entities],
        "name_cosine_margin": pairs.lists.margin(cosine),
        "description_cosine": pairs.cosines(pairs.mention_vectors, pairs.text_vectors),
    }


@kernel
def _leftover_cosines(
    words: WordVectors,
    starts: Array,
    left: Array,
    entities: Array,
    names: QuantisedVectors,
    texts: QuantisedVectors,
) -> Array:
    """How near the mention's words that the name lacks, a bit each in `left`, lie to the entity's vectors."""
    cosines, total = np.zeros((2, len(left)), np.float32), np.empty(words.table.shape[1], np.float32)
    scale = np.float32(0)
    for pair, entity in enumerate(entities):
        if pair == 0 or (starts[pair], left[pair]) != (starts[pair - 1], left[pair - 1]):
            total.fill(0)
            for place in range(24):
                if left[pair] >> place & 1:
                    add_scaled(total, words.table[words.rows[starts[pair] + place]], 1)
            scale = 1 / np.sqrt(dot(total, total) + np.float32(1e-10))
        if left[pair]:
            cosines[0, pair] = 2 * dot(total, names.values[entity]) * names.scales[entity] * scale
            cosines[1, pair] = 2 * dot(total, texts.values[entity]) * texts.scales[entity] * scale
    return cosines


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
