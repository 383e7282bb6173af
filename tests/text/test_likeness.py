import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from rapidfuzz.distance import OSA

from ducklink.text.likeness import SCRATCH, edit_distance

WORDS = st.text("abc", min_size=1, max_size=9)


@njit
def _distance(one, other, limit):
    return edit_distance(one, other, limit, np.empty(SCRATCH, np.int32))


@given(WORDS, WORDS, st.integers(0, 4))
def test_edit_distance_agrees_with_rapidfuzz(one, other, limit):
    letters = (np.frombuffer(word.encode(), np.uint8) for word in (one, other))
    assert _distance(*letters, limit) == OSA.distance(one, other, score_cutoff=limit)
