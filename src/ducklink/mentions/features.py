"""Evidence that a run of words is a mention, as numbers that mean the same in any knowledge base."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel
from ducklink._core.lists import Features
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.kb import usage as u
from ducklink.mentions import lookup as lk
from ducklink.mentions.candidate_spans import CandidateSpans, sums
from ducklink.mentions.casing import FUNCTION_WORD, Casing, groups_in_texts, totals
from ducklink.mentions.kb_statistics import KBStatistics
from ducklink.mentions.sides import side_features
from ducklink.text import words as w

_IDEOGRAPHS = 0x2E80
"""From this code point on, a character carries about as much as a syllable."""


def span_features(
    tokenised: TokenisedBatch, casing: Casing, statistics: KBStatistics, runs: CandidateSpans
) -> Features:
    itself = _names(runs, statistics) | _form(tokenised, runs) | _familiarity(tokenised, casing, runs)
    itself |= _case(tokenised, casing, runs)
    itself |= _miscasing(itself, statistics)
    features = itself | side_features(tokenised.words, casing, runs) | _meaning(tokenised, statistics, runs)
    features |= _overlaps(runs, features)
    features |= _elsewhere(tokenised, casing, runs, features)
    features["plain_name"] = statistics.smallness * _is_plain_name(features)
    after_name = features["one_word"] * np.maximum(features["before_proper"], 0)
    features["plain_piece"] = statistics.smallness * after_name
    return features | _short_forms(runs, features, [*itself, "topical", "last_topical", "plain_name"])


def _names(runs: CandidateSpans, statistics: KBStatistics) -> Features:
    features = dict(zip(lk.NAMED, np.ascontiguousarray(runs.named.T), strict=True))
    named = features["namesakes"] > 0
    return features | {
        "named": named,
        "only_acronym": named * (1 - features.pop("not_acronym")),
        "count": np.log1p(features["count"]) / 4,
        "prior": named * np.clip((features["prior"] - statistics.popularity) / 5, -1, 3),
        "learnt": np.log1p(features["learnt"]) / 2,
        "namesakes": np.log1p(features["namesakes"]) / 3,
        "kb_small": np.full(len(named), statistics.smallness),
        "kb_lower_case": np.full(len(named), statistics.lower_case),
        "kb_ordinary": np.full(len(named), statistics.ordinary),
    }


def _form(tokenised: TokenisedBatch, runs: CandidateSpans) -> Features:
    words, firsts, lasts = tokenised.words, runs.firsts, runs.lasts
    # In a script without spaces every character is a word, so some three of them count as one.
    count = 1 + sums(np.where(words.gaps == w.TOUCHING, 0.25, 1), firsts + 1, lasts).astype(np.int64)
    syllables = sums(words.codes[words.starts] >= _IDEOGRAPHS, firsts, lasts)
    letters = runs.places[:, 1] - runs.places[:, 0] + 2 * syllables
    marked, stop = runs.places[:, 1] > words.ends[lasts - 1], words.codes[runs.places[:, 1] - 1] == ord(".")
    return {
        "one_word": count == 1,
        "words": np.log(count) / 2,
        "letters": np.log(np.minimum(letters, 30)) / 2 - 1,
        "very_short": letters <= 2,
        "digits": sums(words.shapes == w.NUMBER, firsts, lasts) / (lasts - firsts),
        "punctuated": sums(words.gaps == w.PUNCTUATED, firsts + 1, lasts) > 0,
        "stopped": sums(words.gaps == w.STOPPED, firsts + 1, lasts) > 0,
        "final_stop": marked & stop,
        "final_mark": marked & ~stop,
    }


def _case(tokenised: TokenisedBatch, casing: Casing, runs: CandidateSpans) -> Features:
    shapes, firsts, lasts = tokenised.words.shapes, runs.firsts, runs.lasts
    lengths, capital = lasts - firsts, casing.capital
    lower_content = sums((shapes == w.LOWER) & (casing.rarities[:, 0] > FUNCTION_WORD), firsts, lasts)
    telling = sums(capital & ~casing.opens & (casing.line_lower > 0.3), firsts, lasts) > 0
    cased = shapes[firsts] != w.CASELESS
    return {
        "first_capital": capital[firsts],
        "last_capital": capital[lasts - 1],
        "telling_capital": telling,
        "caseless": sums(shapes == w.CASELESS, firsts, lasts) > 0,
        "all_lower": sums(shapes == w.LOWER, firsts, lasts) == lengths,
        "lower_case": lower_content / lengths * casing.text_cased[firsts],
        "half_capital": (lower_content > 0) & telling,
        "all_capitals": sums(shapes == w.UPPER, firsts, lasts) == lengths,
        "opens": casing.opens[firsts],
        # A script without case is read like text typed all in lower case.
        "line_lower": np.where(cased, casing.line_lower[firsts], 1),
        "line_upper": casing.line_upper[firsts],
        "text_cased": casing.text_cased[firsts] * cased,
        "text_has_capitals": casing.text_has_capitals[firsts],
        "text_familiar": casing.text_familiar[firsts],
        "seen_capital": sums(casing.seen_capital, firsts, lasts) / lengths,
        "seen_lower": sums(casing.seen_lower, firsts, lasts) / lengths,
    }


def _miscasing(features: Features, statistics: KBStatistics) -> Features:
    """An ordinary word where the KB has a capital: "apple" is not Apple, unless the KB is one of concepts."""
    ordinary = (features["lower_rarity"] < 0.95) & features["one_word"]
    miscased = ordinary * features["all_lower"] * (1 - features["lower_name"])
    # A KB that writes some of its names in lower case means the capitals of the others.
    of_concepts = min(max((statistics.ordinary - 0.24) / 0.16, 0), 1) * max(1 - 4 * statistics.lower_case, 0)
    return {
        "miscased": miscased * (1 - of_concepts),
        "miscased_among_capitals": miscased * (1 - of_concepts) * features["text_has_capitals"],
        "concept": of_concepts * features["named"],
    }


def _familiarity(tokenised: TokenisedBatch, casing: Casing, runs: CandidateSpans) -> Features:
    """How everyday text and the KB's own text use the words."""
    firsts, lasts = runs.firsts, runs.lasts
    rarities, usage = 2 * casing.rarities - 1, tokenised.usage.astype(np.float32)
    as_name, as_word = usage[:, u.CAPITALISED], usage[:, u.IN_LOWER_CASE]
    per_word = {
        "lower_rarity": rarities[:, 0],
        "capital_rarity": rarities[:, 1],
        "capital_ratio": casing.capital_ratio,
        "kb_capital_ratio": (as_name - as_word) / (as_name + as_word + 2),
        "kb_in_names": np.log1p(usage[:, u.IN_NAMES]) / 6,
    }
    return {name: sums(values, firsts, lasts) / (lasts - firsts) for name, values in per_word.items()} | {
        "first_rarity": rarities[firsts, 0],
        "last_rarity": rarities[lasts - 1, 0],
    }


def _meaning(tokenised: TokenisedBatch, statistics: KBStatistics, runs: CandidateSpans) -> Features:
    """How near the words lie to the KB's subject, and to people's names."""
    table, rows = tokenised.vectors
    lengths = np.sqrt(np.einsum("ij,ij->i", table, table)) + 1e-6
    nearness, personal = (4 * np.einsum("ij,kj->ki", table, statistics.directions) / lengths)[:, rows]
    gaps, firsts, lasts = np.append(tokenised.words.gaps, w.PARAGRAPH), runs.firsts, runs.lasts
    return {
        "topical": sums(nearness, firsts, lasts) / (lasts - firsts),
        "last_topical": nearness[lasts - 1],
        "personal": personal[firsts] / 2,
        "before_personal": personal[firsts - 1] * (gaps[firsts] <= w.WRAPPED) / 2,
        "before_topical": nearness[firsts - 1] * (gaps[firsts] <= w.WRAPPED),
        "after_topical": nearness.take(lasts, mode="clip") * (gaps[lasts] <= w.PUNCTUATED),
    }


def _overlaps(runs: CandidateSpans, features: Features) -> Features:
    """Other names that hold this run, cross it or lie in it. One that is written as a name counts most."""
    as_name = features["first_capital"] & features["last_capital"]
    plausible = features["named"] & (np.minimum(features["first_rarity"], features["last_rarity"]) > -0.2)
    strengths = np.maximum(
        features["named"] * as_name, plausible * np.where(features["half_capital"], 0.3, 0.7)
    )
    strengths = strengths * np.where(features["punctuated"], 0.5, 1)
    inside, crossed, holds = _strongest_overlaps(runs.firsts, runs.lasts, strengths)
    return {"inside_name": inside, "crosses_name": crossed, "holds_name": holds}


@kernel
def _strongest_overlaps(firsts: Array, lasts: Array, strengths: Array) -> Array:
    found = np.zeros((3, len(firsts)), np.float32)
    for run in range(len(firsts)):
        other = run + 1
        while other < len(firsts) and firsts[other] < lasts[run]:
            if firsts[other] > firsts[run] and lasts[other] > lasts[run]:
                found[1, run] = max(found[1, run], strengths[other])
                found[1, other] = max(found[1, other], strengths[run])
            else:
                inner, outer = (run, other) if lasts[other] > lasts[run] else (other, run)
                share = (lasts[inner] - firsts[inner]) / (lasts[outer] - firsts[outer])
                found[0, inner] = max(found[0, inner], strengths[outer])
                found[2, outer] = max(found[2, outer], strengths[inner] * share)
            other += 1
    return found


def _elsewhere(
    tokenised: TokenisedBatch, casing: Casing, runs: CandidateSpans, features: Features
) -> Features:
    """How the text uses the same words in other places: "Jackson" after "Michael Jackson" is that man."""
    keys, firsts, lasts = tokenised.words.keys, runs.firsts, runs.lasts
    ends = keys[firsts] + np.uint64(3) * keys[lasts - 1] * (lasts - firsts).astype(np.uint64)
    groups = groups_in_texts(ends, casing.texts[firsts])
    uses = totals(groups, np.ones(len(groups)))
    free = features["inside_name"] < 0.6
    left = features["before_capital"] * (features["line_upper"] < 0.9) * (features["before_proper"] > -0.3)
    patterns = {
        "surname": (features["inside_name"] == 1) & (left > 0) & (features["after_capital"] == 0),
        "ends_name": ~free & (features["before_near"] > 0) & (features["after_capital"] == 0),
        "begins_name": ~free & (features["after_capital"] > 0) & (left == 0),
        "ends_unknown": free * left * (features["after_capital"] == 0),
        "begins_unknown": free * features["after_capital"] * (features["after_proper"] > -0.3),
        "stands_alone": free & features["telling_capital"] & (left + features["after_capital"] == 0),
    }
    found = {f"elsewhere_{name}": np.minimum(totals(groups, at) - at, 1) for name, at in patterns.items()}
    return found | {
        "repeated": np.log(np.minimum(uses, 8)) / 2,
        "elsewhere_before_personal": totals(groups, features["before_personal"]) / uses,
        "elsewhere_before_topical": totals(groups, features["before_topical"]) / uses,
    }


def _is_plain_name(features: Features) -> Array:
    """A name that nothing speaks against. In a small KB that is nearly always a mention."""
    e = features
    alone = (e["inside_name"] < 0.4) & (e["before_capital"] + e["after_capital"] == 0)
    unbroken = (e["as_written"] > 0) | ~(e["punctuated"] | e["stopped"])
    phrase = ~e["one_word"] & (np.minimum(e["first_rarity"], e["last_rarity"]) > -0.2)
    phrase &= (e["exact"] > 0) | ~e["half_capital"]
    word = (e["caseless"] | (e["lower_name"] > 0) | (e["concept"] > 0.5)) & ~e["very_short"]
    written_as_name = e["telling_capital"] & (e["as_written"] > 0)
    surname = (
        e["last_capital"] & e["one_word"] & (e["elsewhere_surname"] > 0) & (e["elsewhere_ends_unknown"] == 0)
    )
    return alone & ((e["named"] & unbroken & (phrase | word | written_as_name)) | surname)


def _short_forms(runs: CandidateSpans, features: Features, of_words: list[str]) -> Features:
    """An abbreviation that the text defines for a name takes over the evidence of that name's own words."""
    hints = ("named", "holds_name", "last_topical")
    names = ("short_form", "long_form", *(f"long_{name}" for name in hints))
    found: Features = {name: np.zeros(len(runs.firsts), np.float32) for name in names}
    if not len(runs.short_forms):
        return found
    shorts, longs = runs.find(runs.short_forms[:, :2]), runs.find(runs.short_forms[:, 2:])
    shorts, longs = shorts[(shorts >= 0) & (longs >= 0)], longs[(shorts >= 0) & (longs >= 0)]
    found["short_form"][shorts] = found["long_form"][longs] = 1
    for name in hints:
        found[f"long_{name}"][shorts] = features[name][longs]
    if (named := features["named"][longs]).any():
        origins = np.arange(len(runs.firsts))
        origins[shorts[named]] = longs[named]
        found |= {name: features[name][origins] for name in of_words}
    return found
