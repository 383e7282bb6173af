from itertools import product

import numpy as np
import pytest

from ducklink.mentions import crf as t
from ducklink.mentions.candidate_spans import CandidateSpans
from ducklink.mentions.crf_inputs import DIMENSIONS, Inputs

WORDS, BREAK = 6, 4


def mentions_of(tags):
    """The runs that the tags spell, or None if they are not well formed."""
    runs, first = [], None
    for word, tag in enumerate(tags):
        if (tag in (t.CONTINUES, t.ENDS)) != (first is not None) or (word == BREAK and first is not None):
            return None
        if tag in (t.BEGINS, t.ALONE):
            first = word
        if tag in (t.ENDS, t.ALONE):
            runs, first = [*runs, (first, word + 1)], None
    return runs if first is None else None


def test_run_probabilities_match_the_sum_over_all_taggings():
    rng = np.random.default_rng(0)
    crf = t.CRF.blank()
    crf.sparse[:WORDS] = scores = rng.normal(0, 1.5, (WORDS, t.TAGS))
    slots, rows = np.arange(WORDS, dtype=np.int32)[:, None], np.zeros(WORDS, np.int64)
    lattice = t.tag(
        crf, Inputs(slots, np.zeros((1, DIMENSIONS), np.float32), rows, np.array([0, BREAK, WORDS]))
    )

    every = [(first, last) for first in range(WORDS) for last in range(first + 1, WORDS + 1)]
    masses, total = dict.fromkeys(every, 0.0), 0.0
    for tags in product(range(t.TAGS + 1), repeat=WORDS):
        if (runs := mentions_of(tags)) is not None:
            mass = np.exp(sum(scores[word, tag] for word, tag in enumerate(tags) if tag != t.OUTSIDE))
            total += mass
            for run in runs:
                masses[run] += mass
    expected = np.array(list(masses.values())) / total

    firsts, lasts = np.array(every).T.copy()
    runs = CandidateSpans(firsts, lasts, *4 * [np.empty(0)])
    assert lattice.features(runs)["tagged"] == pytest.approx(expected, abs=1e-5)
    suggested = set(map(tuple, lattice.suggestions().tolist()))
    assert all(
        (run in suggested) == (p > 0.1) for run, p in zip(every, expected, strict=True) if not 0.01 < p <= 0.1
    )
