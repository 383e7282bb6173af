import unicodedata
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from ducklink.text import name_keys as k
from ducklink.text.languages import lexicon_part
from ducklink.text.lexicon import Lexicon


@cache
def english() -> Lexicon:
    return Lexicon(lexicon_part("en"))


@njit
def _keys(phrases):
    return k.spelling_key(phrases, 0, len(phrases.tokens)), k.bags(phrases, 0, len(phrases.tokens))[0]


def key(text: str) -> int:
    return _keys(english().read([text])[1])[0]


def bag(text: str) -> int:
    return _keys(english().read([text])[1])[1]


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
        ("Омск", "Omsk"),
        ("TNF-α", "TNF alpha"),
        ("XR-200", "xr200"),
    ],
)
def test_a_name_keeps_its_key_however_it_is_written(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(
    ("one", "other"), [("Paris", "Pairs"), ("1.5", "15"), ("か", "が"), ("कम", "काम"), ("𠀀", "𠀁")]
)
def test_different_names_have_different_keys(one, other):
    assert key(one) != key(other)


@given(st.text(st.characters(categories=["Ll", "Lu", "Zs"], max_codepoint=0x52F)))
def test_normal_forms_share_a_key(text):
    assert key(unicodedata.normalize("NFC", text)) == key(unicodedata.normalize("NFD", text))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Cities, Free", "free city"),
        ("kidney diseases", "disease of the kidney"),
        ("wild geese", "wild goose"),
        ("bacteria", "bacterium"),
        ("saws", "saw"),
        ("haemolytic tumours", "hemolytic tumor"),
        ("coeliac oedema", "celiac edema"),
        ("Henry VIII", "Henry the eighth"),
        ("Mt. Olive", "Mount Olive"),
        ("Brightwell Ltd.", "Brightwell, Inc."),
    ],
)
def test_forms_of_a_name_share_their_terms(one, other):
    assert bag(one) == bag(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("free city", "free port"), ("poets", "pets"), ("type II", "type III"), ("vitamin A", "vitamin")],
)
def test_other_words_give_other_terms(one, other):
    assert bag(one) != bag(other)
