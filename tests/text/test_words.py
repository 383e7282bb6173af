import unicodedata

import pytest
from ducklink.text.spelling import bag_key, name_keys
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from ducklink.text import words as w


def written(text: str) -> list[str]:
    words = w.split_words([text])
    return [text[start:end] for start, end in zip(words.starts, words.ends, strict=True)]


def key(text: str) -> int:
    return int(name_keys(w.split_words([text]).spellings())[0])


@njit
def _bag_key(letters):
    return bag_key(letters, 0, len(letters))


def bag(text: str) -> int:
    return _bag_key(w.split_words([text]).letters)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Jean-Paul's dog, 3.5", ["Jean", "Paul", "s", "dog", "3", "5"]),
        ("cafe\u0301 au", ["cafe\u0301", "au"]),
        ("Pa\u00adris\u200b now", ["Pa\u00adris", "now"]),
        ("東京へ go", ["東", "京", "へ", "go"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("🦆Paris", ["🦆", "Paris"]),
        ("\u0301 \r\n\t", []),
    ],
)
def test_words_are_cut_where_a_reader_would(text, words):
    assert written(text) == words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Gießen", "GIESSEN"),
        ("İstanbul", "istanbul"),
        ("Łódź", "lodz"),
        ("Tromsø", "Tromso"),
        ("ﬁnland", "Finland"),
        ("U.S.", "US"),
        ("New\r\nYork", "new york"),
        ("ΟΔΟΣ", "οδός"),
        ("Ｔｏｋｙｏ", "Tokyo"),
    ],
)
def test_a_name_keeps_its_key_however_it_is_written(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(("one", "other"), [("Paris", "Pairs"), ("か", "が"), ("कम", "काम"), ("𠀀", "𠀁")])
def test_different_names_have_different_keys(one, other):
    assert key(one) != key(other)


def test_plurals_and_word_order_share_a_bag():
    assert bag("Cities, Free") == bag("free city") != bag("free port")
    assert bag("kidney diseases") == bag("Disease, Kidney")
    assert bag("glass") != bag("glas")


def test_gaps_and_shapes():
    words = w.split_words(["NATO met iPhone-makers, 12.\n\nThen\nrest"])
    assert words.shapes.tolist() == [w.UPPER, w.LOWER, w.MIXED, w.LOWER, w.NUMBER, w.TITLE, w.LOWER]
    assert words.gaps.tolist() == [
        w.PARAGRAPH,
        w.SPACED,
        w.SPACED,
        w.JOINED,
        w.PUNCTUATED,
        w.PARAGRAPH,
        w.WRAPPED,
    ]


@given(st.text("abcXYZ019 ,.-\n"))
def test_ascii_words_are_the_runs_of_letters_and_digits(text):
    assert written(text) == "".join(c if c.isalnum() else " " for c in text).split()


@given(st.text(st.characters(categories=["Ll", "Lu", "Zs"], max_codepoint=0x52F)))
def test_normal_forms_share_a_key(text):
    assert key(unicodedata.normalize("NFC", text)) == key(unicodedata.normalize("NFD", text))


@given(st.lists(st.text(st.characters()), max_size=4))
def test_a_text_is_split_alike_in_any_batch(texts):
    together = w.split_words(texts)
    for number, text in enumerate(texts):
        alone, own = w.split_words([text]), slice(*together.offsets[number : number + 2])
        assert (together.starts[own] - together.text_starts[number]).tolist() == alone.starts.tolist()
        assert together.keys[own].tolist() == alone.keys.tolist()
        assert together.gaps[own].tolist() == alone.gaps.tolist()
