import numpy as np
import pytest

from ducklink._core.lists import Lists
from ducklink.ranking.given import deference

SPANS = 21
LISTS, ONE_SECTION = Lists(np.arange(0, 2 * SPANS + 1, 2)), np.zeros(SPANS, np.int64)
FIRST_IS_HEAVY = np.tile(np.log([1, 0.1]), SPANS)


def test_weights_that_the_rest_of_the_section_bears_out_gain_its_odds():
    scores = np.tile(np.log([0.9, 0.1]), SPANS)
    added = deference(LISTS, ONE_SECTION, scores, FIRST_IS_HEAVY)
    # Twenty other spans at 0.9, and two assumed ones at 0.7.
    assert added[:2] == pytest.approx([0, -np.log((18 + 1.4) / (2 + 0.6))], abs=1e-4)


def test_weights_that_it_contradicts_gain_nothing_and_nor_do_equal_ones():
    assert not deference(LISTS, ONE_SECTION, np.tile([0.0, 3.0], SPANS), FIRST_IS_HEAVY).any()
    assert not deference(LISTS, ONE_SECTION, np.tile([3.0, 0.0], SPANS), np.zeros(2 * SPANS)).any()


def test_other_sections_have_no_say():
    added = deference(LISTS, np.arange(SPANS), np.tile([5.0, 0.0], SPANS), FIRST_IS_HEAVY)
    assert added[1::2] == pytest.approx(-np.log(0.7 / 0.3), abs=1e-4)
