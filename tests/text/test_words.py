import pytest
from hypothesis import given
from hypothesis import strategies as st

from ducklink.text import words as w


def written(text: str) -> list[str]:
    words = w.split_words([text])
    return [text[start:end] for start, end in zip(words.starts, words.ends, strict=True)]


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


@given(st.lists(st.text(st.characters()), max_size=4))
def test_a_text_is_split_alike_in_any_batch(texts):
    together = w.split_words(texts)
    for number, text in enumerate(texts):
        alone, own = w.split_words([text]), slice(*together.offsets[number : number + 2])
        assert (together.starts[own] - together.text_starts[number]).tolist() == alone.starts.tolist()
        assert together.keys[own].tolist() == alone.keys.tolist()
        assert together.gaps[own].tolist() == alone.gaps.tolist()
