import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ducklink.encoders.transformer_passages import Passages, TokenSpan
from tests.tiny_transformer import tiny_tokenizer

CLS, SEP, MARKER = 0, 2, 5_000
WINDOWS = Passages(tiny_tokenizer(), CLS, SEP, None)
MARKED = Passages(tiny_tokenizer(), CLS, SEP, MARKER)


@st.composite
def places(draw):
    count = draw(st.integers(1, 400))
    first = draw(st.integers(0, count - 1))
    return TokenSpan(np.arange(10, 10 + count), first, draw(st.integers(first + 1, min(first + 3, count))))


@given(places(), st.integers(30, 130))
def test_a_window_points_at_the_mention(place, length):
    tokens, start, end = WINDOWS.mention(place, length)
    assert list(tokens[start:end]) == place.tokens[place.first : place.last].tolist()
    assert len(tokens) <= length
    assert (tokens[0], tokens[1], tokens[-1]) == (CLS, place.tokens[0], SEP)


@given(places(), st.integers(16, 130))
def test_markers_enclose_the_mention_in_as_much_context_as_fits(place, length):
    tokens, start, end = MARKED.mention(place, length)
    inside = tokens[tokens.index(MARKER) + 1 : tokens.index(MARKER + 1)]
    assert list(inside) == place.tokens[place.first : place.last].tolist()
    assert len(tokens) == min(length, len(place.tokens) + 4)
    assert tokens[start:end] == (CLS,)
    assert set(np.diff([token for token in tokens if 10 <= token < MARKER])) <= {1}


def test_the_mentions_of_a_long_text_share_few_windows():
    tokens = np.arange(10, 1010)
    windows = {WINDOWS.mention(TokenSpan(tokens, first, first + 1), 128).tokens for first in range(1000)}
    assert len(windows) == 11


def test_spans_are_found_among_the_tokens_of_any_text():
    texts = ["\ud800 the [SEP] of Paris", "  "]
    found, blank = WINDOWS.place(texts, np.array([0, 1]), np.array([15, 0]), np.array([20, 1]))
    assert found.tokens[found.first : found.last].tolist() == [WINDOWS.tokenizer.token_to_id("paris")]
    assert SEP not in found.tokens
    assert WINDOWS.mention(blank, 16) == ((CLS, SEP), 1, 2)


def test_an_entity_is_its_title_and_the_start_of_its_description():
    paris, city = map(WINDOWS.tokenizer.token_to_id, ["paris", "city"])
    expected = ((CLS, paris, MARKER + 2, *[city] * 12, SEP), 0, 1)
    assert MARKED.titled([("Paris", "city " * 99)], 16) == [expected]
    assert WINDOWS.titled([("Paris", "")], 16) == [((CLS, paris, SEP, SEP), 1, 2)]
