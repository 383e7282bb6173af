from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ducklink._core.arrays import Ragged, best_in_lists, offsets_of, places_in, reduce_lists, take_lists
from ducklink._core.hashing import HashIndex, among, find, hash_strings, number_distinct

lists_of_numbers = st.lists(st.lists(st.integers(0, 5), max_size=5), max_size=6)


def ragged(lists):
    return Ragged(
        offsets_of([len(own) for own in lists]), np.array([v for own in lists for v in own], np.int64)
    )


def unpacked(offsets, values):
    return [values[start:end].tolist() for start, end in pairwise(offsets)]


@given(lists_of_numbers, st.integers(0, 4))
def test_list_operations_match_plain_python(lists, limit):
    packed = ragged(lists)
    assert unpacked(*take_lists(packed, np.arange(len(lists))[::-1])) == lists[::-1]
    assert reduce_lists(np.add, packed.values, packed.offsets).tolist() == [sum(own) for own in lists]
    offsets, best = best_in_lists(packed.values, packed.offsets, limit)
    assert unpacked(offsets, packed.values[best]) == [sorted(own, reverse=True)[:limit] for own in lists]


@given(st.lists(st.text(max_size=2), max_size=30), st.text(max_size=2))
def test_a_hash_index_answers_like_a_dict_of_lists(words, stranger):
    index = HashIndex.of(hash_strings(words), np.arange(len(words)))
    for word in [*words, stranger]:
        found = index.values[slice(*find(index, hash_strings([word])[0], 100))]
        assert found.tolist() == [place for place, other in enumerate(words) if other == word]


@given(st.lists(st.integers(-3, 9)))
def test_distinct_values_are_numbered_in_order_of_appearance(values):
    numbers, firsts = number_distinct(np.array(values, np.int64))
    distinct = list(dict.fromkeys(values))
    assert numbers.tolist() == [distinct.index(value) for value in values]
    assert firsts.tolist() == [values.index(value) for value in distinct]


@given(st.sets(st.integers(-3, 9)), st.lists(st.integers(-5, 11)))
def test_values_are_found_among_others(held, wanted):
    ordered, asked = np.array(sorted(held), np.int32), np.array(wanted, np.int64)
    assert places_in(ordered, asked).tolist() == [sorted(held).index(v) if v in held else -1 for v in wanted]
    assert among(asked, ordered[::-1]).tolist() == [value in held for value in wanted]


def test_hashes_are_those_that_saved_linkers_hold():
    """FNV-1a and SplitMix64's finaliser, in plain integers."""
    state, mask = 0xCBF29CE484222325, 2**64 - 1
    for character in "Zürich":
        state = (state ^ ord(character)) * 0x100000001B3 & mask
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & mask
    state = (state ^ state >> 27) * 0x94D049BB133111EB & mask
    assert hash_strings(["Zürich"])[0] == state ^ state >> 31
