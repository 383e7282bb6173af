"""Features of a run of words being a mention, as numbers that mean the same in any knowledge base."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.lists import Features
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.candidates.matching import by_field
from ducklink.mentions.candidate_spans import CandidateSpans
from ducklink.mentions.casing import Casing
from ducklink.mentions.kb_statistics import KBStatistics
from ducklink.mentions.other_spans import elsewhere_features, list_features, overlap_features
from ducklink.mentions.sides import side_features
from ducklink.mentions.word_table import WordTable
from ducklink.text import words as w

LIKEST = (
    *("similarity", "query_covered", "name_covered", "in_order", "same_case", "is_own", "name_lower"),
    *("inflected", "typo", "abbreviated", "related", "synonym", "shared_weight", "shared_rarest", "replaced"),
    *("number_conflict", "symbol_conflict", "query_left_most", "query_left_first", "query_left_last"),
    *("name_left_most", "name_left_words", "name_left_number", "name_left_first", "name_left_last"),
)
"""The fields of a `MATCH` that the detector's models read."""
_OF_PLACE = ("before_", "after_", "line_", "text_")


def span_features(
    tokenised: TokenisedBatch,
    casing: Casing,
    statistics: KBStatistics,
    table: WordTable,
    runs: CandidateSpans,
    short_forms: Array,
) -> Features:
    """The features of each run, but for the CRF's. `short_forms` is what `find_short_forms` gives."""
    features = table.features(runs) | _names(runs, statistics)
    features |= _form(tokenised.words, runs, features)
    features |= _miscasing(features, statistics)
    of_its_words = [name for name in features if not name.startswith(_OF_PLACE) and name != "personal"]
    features |= side_features(tokenised.words, casing, runs) | overlap_features(runs, features)
    features |= elsewhere_features(tokenised, runs, features) | list_features(
        tokenised.words, casing, runs, features
    )
    features["plain"] = _is_plain_name(features)
    features["plain_name"] = statistics.smallness * features["plain"]
    features["plain_piece"] = (
        statistics.smallness * features["one_word"] * np.maximum(features["before_proper"], 0)
    )
    return features | _short_forms(runs, short_forms, features, [*of_its_words, "plain", "plain_name"])


def _names(runs: CandidateSpans, statistics: KBStatistics) -> Features:
    features, match = by_field(runs.named), by_field(runs.match)
    named, count = features["namesakes"] > 0, len(runs.firsts)
    return {
        **{f"likest_{name}": match[name] for name in LIKEST},
        **features,
        "named": named,
        "only_acronym": named * (1 - features["not_acronym"]),
        "count": np.log1p(features["count"]) / 4,
        "prior": named * np.clip((features["prior"] - statistics.popularity) / 5, -1, 3),
        "learnt": np.log1p(features["learnt"]) / 2,
        "namesakes": np.log1p(features["namesakes"]) / 3,
        "shortened": (features["shortened"] > 0) / np.sqrt(np.maximum(features["shortened"], 1)),
        "coordinated": runs.coordinated,
        "kb_small": np.full(count, statistics.smallness, np.float32),
        "kb_lower_case": np.full(count, statistics.lower_case, np.float32),
        "kb_concepts": np.full(count, statistics.concepts, np.float32),
        "kb_ordinary": np.full(count, statistics.ordinary, np.float32),
    }


def _form(words: w.Words, runs: CandidateSpans, means: Features) -> Features:
    """From the means and sums over a run's words to what its form is."""
    count = 1 + means["words"].astype(np.int32)
    letters = runs.places[:, 1] - runs.places[:, 0] + 2 * means.pop("syllables") * (runs.lasts - runs.firsts)
    last_mark, marked = words.codes[runs.places[:, 1] - 1], runs.places[:, 1] > words.ends[runs.lasts - 1]
    telling = means["telling_capital"] > 0
    # The capital in "hepatitis B" does not make half a proper name.
    is_labelled = (means["last_designator"] > 0) & (means["first_capital"] == 0)
    return {
        "one_word": count == 1,
        "words": np.log(count, dtype=np.float32) / 2,
        "letters": np.log(np.minimum(letters, 30), dtype=np.float32) / 2 - 1,
        "very_short": letters <= 2,
        "one_letter": letters == 1,
        "punctuated": means["punctuated"] > 0,
        "stopped": means["stopped"] > 0,
        "code_like": (means["code_like"] > 0)
        | (marked & (last_mark == ord(")")) & (words.codes[runs.places[:, 1] - 2] == ord("("))),
        "final_stop": marked & (last_mark == ord(".")),
        "final_mark": marked & (last_mark != ord(".")),
        "telling_capital": telling,
        "caseless": means["caseless"] > 0,
        "all_lower": means["all_lower"] == 1,
        "all_capitals": means["all_capitals"] == 1,
        "lower_case": means["lower_case"] * means["text_cased"],
        "half_capital": (means["lower_case"] > 0) & telling & ~is_labelled,
    }


def _miscasing(features: Features, statistics: KBStatistics) -> Features:
    """An ordinary word where the KB has a capital: "apple" is not Apple, unless the KB is one of concepts."""
    ordinary = (features["lower_rarity"] < 0.95) & features["one_word"]
    miscased = ordinary * features["all_lower"] * (1 - features["lower_name"])
    # A KB that writes some of its names in lower case means the capitals of the others.
    of_concepts = max((statistics.ordinary - 0.24) / 0.16, statistics.concepts * (1 - statistics.smallness))
    of_concepts = min(of_concepts, 1) * max(1 - 4 * statistics.lower_case, 0)
    # "Was" is not the gene WAS, and nor is "WAS" where every word is in capitals.
    unlike_symbol = np.where(features["all_capitals"], features["line_upper"], 1)
    return {
        "miscased": miscased * (1 - of_concepts),
        "miscased_among_capitals": miscased * (1 - of_concepts) * features["text_has_capitals"],
        "miscased_symbol": features["only_acronym"]
        * unlike_symbol
        * np.maximum(0.9 - features["lower_rarity"], 0),
        "lacks_ending": features["lacks_ending"] * features["lower_name"] * features["one_word"],
        "concept": of_concepts * features["named"],
    }


def is_term(f: Features) -> Array:
    """A plain name in lower case that is made of uncommon words, such as "epilepsy"."""
    against = (f["miscased"] >= 0.5) | (f["inside_name"] > 0) | (f["lacks_ending"] > 0)
    return (f["plain"] > 0) & (f["first_capital"] == 0) & (f["rarity"] > 0.2) & ~against


def _is_plain_name(f: Features) -> Array:
    """A name that nothing speaks against. In a small KB that is nearly always a mention."""
    alone = (
        (f["inside_name"] < 0.4) & (f["before_capital"] + f["after_capital"] == 0) & (f["in_compound"] == 0)
    )
    alone &= f["before_in_identifier"] + f["after_in_identifier"] == 0
    unbroken = (f["as_written"] > 0) | ~(f["punctuated"] | f["stopped"])
    phrase = ~f["one_word"] & (np.minimum(f["first_rarity"], f["last_rarity"] + f["last_designator"]) > -0.2)
    phrase &= (f["exact"] > 0) | ~f["half_capital"]
    word = (
        f["caseless"]
        | (f["lower_name"] > 0)
        | (f["concept"] > 0.5)
        | (f["kb_concepts"] * (1 - f["kb_small"]) > 0.4)
    ) & ~f["very_short"]
    word &= f["miscased_symbol"] == 0
    # Accents and endings may differ. A word that nearly always has a capital means it even in first place.
    spelt_alike = (f["as_written"] > 0) | ((f["exact"] > 0) & (f["own_name"] > 0) & ~f["all_capitals"])
    spelt_alike |= (
        (f["inflected"] > 0) & (f["own_name"] > 0) & (f["capital_ratio"] > 0.3) & ~f["all_capitals"]
    )
    opens_as_name = (f["opens"] > 0) & (f["first_capital"] > 0) & (f["capital_ratio"] > 0.7)
    written_as_name = (f["telling_capital"] | opens_as_name) & spelt_alike & ~f["one_letter"]
    written_as_name &= (f["as_written"] > 0) | (f["only_acronym"] == 0)
    surname = (f["last_capital"] > 0) & f["one_word"] & (f["elsewhere_surname"] > 0)
    surname &= f["elsewhere_ends_unknown"] == 0
    return alone & ((f["named"] & unbroken & (phrase | word | written_as_name)) | surname)


def _short_forms(
    runs: CandidateSpans, short_forms: Array, features: Features, of_words: list[str]
) -> Features:
    """An abbreviation that the text defines for a name takes over the features of that name's own words."""
    hints = ("named", "holds_name", "last_topical", "likest_similarity")
    names = ("short_form", "long_form", *(f"long_{name}" for name in hints))
    found: Features = {name: np.zeros(len(runs.firsts), np.float32) for name in names}
    if not len(short_forms):
        return found
    shorts, longs = runs.find(short_forms[:, :2]), runs.find(short_forms[:, 2:])
    shorts, longs = shorts[(shorts >= 0) & (longs >= 0)], longs[(shorts >= 0) & (longs >= 0)]
    found["short_form"][shorts] = found["long_form"][longs] = 1
    for name in hints:
        found[f"long_{name}"][shorts] = features[name][longs]
    named = features["named"][longs]
    for name in of_words if named.any() else ():
        found[name] = features[name].copy()
        found[name][shorts[named]] = features[name][longs[named]]
    return found
