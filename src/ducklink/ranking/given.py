"""Defer to the caller's candidate weights as far as they bear themselves out in each section."""

from dataclasses import replace

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.lists import Lists
from ducklink.features.priors import GIVEN_SCALE
from ducklink.ranking.candidate_batch import CandidateBatch

DEFERENCE = "given_prior_deference"
"""The name under which the result joins the features. It is added to the score as it is."""
_ASSUMED_SPANS, _ASSUMED_AGREEMENT = 2, 0.7
_CLEARLY_LIGHTER = np.log(0.25)


def defer_to_given(batch: CandidateBatch, sections: Array) -> CandidateBatch:
    """Lean toward the heaviest of the caller's candidates. `sections` has each mention's section."""
    log_weights = GIVEN_SCALE * batch.features["given_prior"]
    if not log_weights.any():
        return batch
    added = deference(batch.lists, sections, batch.scores, log_weights)
    return replace(batch.with_features({DEFERENCE: added}), scores=batch.scores + added)


def deference(lists: Lists, sections: Array, scores: Array, log_weights: Array) -> Array:
    """What to add to the scores. `log_weights` is 0 for a span's heaviest candidate, and where none is given.

    Weights may be anything from a rough count to another linker's verdict, and training cannot tell which
    the next caller brings. So the heaviest gains the odds that it is the ranker's own choice for the rest of
    the section.
    """
    lightness = np.minimum(log_weights / _CLEARLY_LIGHTER, 1)
    weighed = np.bincount(lists.owners, lightness, len(sections)) > 0
    agreed = np.bincount(lists.owners, lists.softmax(scores) * (1 - lightness), len(weighed)) * weighed
    others_agreed = np.bincount(sections, agreed)[sections] - agreed + _ASSUMED_SPANS * _ASSUMED_AGREEMENT
    others = np.bincount(sections, weighed)[sections] - weighed + _ASSUMED_SPANS
    odds = np.log(others_agreed / (others - others_agreed)).clip(0)
    return (-odds[lists.owners] * lightness).astype(np.float32)
