"""Features of a run from the other runs: those that overlap it, repeat it, or stand in a list with it."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel
from ducklink._core.lists import Features
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.mentions.candidate_spans import CandidateSpans
from ducklink.mentions.casing import Casing, groups_in_texts, totals
from ducklink.text import words as w


def overlap_features(runs: CandidateSpans, features: Features) -> Features:
    """Other names that hold this run, cross it or lie in it. One that is written as a name counts most."""
    as_name = features["first_capital"] * features["last_capital"]
    plausible = features["named"] & (
        np.minimum(features["first_rarity"], features["last_rarity"] + features["last_designator"]) > -0.2
    )
    strengths = np.maximum(
        features["named"] * as_name, plausible * np.where(features["half_capital"], 0.3, 0.7)
    )
    strengths = strengths * np.where(features["punctuated"], 0.5, 1)
    inside, crossed, holds = _strongest_overlaps(runs.firsts, runs.lasts, strengths.astype(np.float64))
    near_names = features["likest_similarity"] ** 2 * ~features["named"]
    inside_like, _, _ = _strongest_overlaps(runs.firsts, runs.lasts, near_names.astype(np.float64))
    return {
        "inside_name": inside,
        "crosses_name": crossed,
        "holds_name": holds,
        "inside_near_name": inside_like,
    }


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


def elsewhere_features(tokenised: TokenisedBatch, runs: CandidateSpans, features: Features) -> Features:
    """How the text uses the same words in other places: "Jackson" after "Michael Jackson" is that man."""
    keys, firsts, lasts = tokenised.words.keys, runs.firsts, runs.lasts
    ends = keys[firsts] + np.uint64(3) * keys[lasts - 1] * (lasts - firsts).astype(np.uint64)
    groups = groups_in_texts(ends, tokenised.passages[firsts])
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


def list_features(words: w.Words, casing: Casing, runs: CandidateSpans, features: Features) -> Features:
    """Names side by side are a list, such as "Chicago Houston Denver", and not pieces of one name."""
    is_name = (
        (features["exact"] > 0)
        & ((features["as_written"] > 0) | features["all_lower"])
        & (features["inside_name"] < 0.4)
    )
    strengths = is_name * np.clip(0.6 + features["prior"] / 3 + features["rarity"] / 3, 0.05, 1)
    before, after, listed = _neighbouring_names(
        runs.firsts, runs.lasts, strengths.astype(np.float32), casing.attached
    )
    goes_on = np.append(words.gaps < w.PARAGRAPH, False)
    return {
        "before_name": before * goes_on[runs.firsts],
        "after_name": after * goes_on[runs.lasts],
        "in_list": listed,
    }


@kernel
def _neighbouring_names(firsts: Array, lasts: Array, strengths: Array, attached: Array) -> Array:
    """The strongest name that ends just before each run, and that starts just after it.

    Then, if three or more capitalised words in a row are all in names, the weakest of those names.
    """
    found = np.zeros((3, len(firsts)), np.float32)
    origin = firsts[0] if len(firsts) else 0
    size = lasts.max() - origin + 1 if len(firsts) else 0
    ending, starting, covering = (
        np.zeros(size, np.float32),
        np.zeros(size, np.float32),
        np.zeros(size, np.float32),
    )
    for run, strength in enumerate(strengths):
        first, last = firsts[run] - origin, lasts[run] - origin
        ending[last], starting[first] = max(ending[last], strength), max(starting[first], strength)
        for word in range(first, last):
            covering[word] = max(covering[word], strength)
    for run in range(len(firsts)):
        first, last = firsts[run] - origin, lasts[run] - origin
        low, high = first, last
        while low > max(first - 4, 0) and attached[origin + low]:
            low -= 1
        while high < min(last + 4, size - 1) and attached[origin + high]:
            high += 1
        found[0, run], found[1, run] = ending[first], starting[last]
        found[2, run] = covering[low:high].min() * (high - low - (last - first) > 1) * (strengths[run] > 0)
    return found
