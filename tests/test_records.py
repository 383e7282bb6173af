from math import inf, nan

import pytest

from ducklink import Document, InputError, Mention


@pytest.mark.parametrize("candidates", [{"a": 1, "b": nan}, {"a": -1}, {"a": inf}, {"a": None}, ["a", "b"]])
def test_candidates_need_weights_that_can_be_a_prior(candidates):
    with pytest.raises(InputError, match="span 0:5 must map each id to a finite weight"):
        Mention(0, 5, candidates=candidates)


def test_a_label_is_not_taken_for_its_characters():
    with pytest.raises(InputError, match=r"Write gold=\('12',\)"):
        Mention(0, 5, "12")


def test_mentions_from_a_generator_are_kept():
    document = Document("Paris", (Mention(0, end) for end in (4, 5)))
    assert document.mentions == [Mention(0, 4), Mention(0, 5)]


def test_a_bare_pair_is_no_mention():
    with pytest.raises(InputError, match=r"Give Mention\(start, end\)"):
        Document("Paris", [(0, 5)])
