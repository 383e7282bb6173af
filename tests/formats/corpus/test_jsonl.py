import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import document_from_json, encode_line, linked_to_json
from ducklink.formats.json_text import decode_json
from ducklink.records import Alternative, Link


def test_labels_candidates_and_absent_mentions(read):
    mentions = [
        {"start": 0, "end": 1, "entity": "007", "candidates": {"007": 0, "b": 2.5}},
        {"start": 1, "end": 2, "entity": ["null", 5], "candidates": {}},
        {"start": 2.0, "end": 3.0, "entity": None},
    ]
    records = [
        {"text": "abc", "mentions": mentions, "partial": True},
        {"text": "", "mentions": []},
        {"text": "x"},
    ]
    first, second, third = read("a.jsonl", "\n\n".join(map(json.dumps, records)))
    assert [(m.gold, m.candidates) for m in first.mentions] == [
        (("007",), {"007": 0, "b": 2.5}),
        (("null", "5"), {}),
        ((), None),
    ]
    assert (first.partial, second.partial, second.mentions, third.mentions) == (True, False, [], None)


def test_unknown_fields_pass_through_and_an_old_answer_does_not():
    mention = {"start": 3, "end": 8, "entity": "old", "alternatives": [1], "label": "GPE"}
    document = document_from_json({"id": 7, "text": "In Paris", "meta": {"n": 2**70}, "mentions": [mention]})
    answer = {"start": 3, "end": 8, "text": "Paris", "entity": None, "name": None, "score": 0.5}
    assert linked_to_json(document, [Link(**answer)]) == {
        "id": 7,
        "text": "In Paris",
        "meta": {"n": 2**70},
        "mentions": [{**answer, "label": "GPE"}],
    }


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(min_size=1))
def test_any_text_survives_a_round_trip_on_one_line(text):
    link = Link(0, len(text), text, "e", "E", 0.25, (Alternative("e", "E", 0.25),))
    line = encode_line(linked_to_json(document_from_json({"text": text}), [link]))
    assert len(line.splitlines()) == 1
    assert json.loads(line)["mentions"][0]["alternatives"] == [{"entity": "e", "name": "E", "score": 0.25}]
    again = document_from_json(decode_json(line))
    assert (again.text, again.mentions[0].end, again.mentions[0].gold) == (text, len(text), ("e",))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "cut', "one complete JSON object"),
        ('"just a string"', "A document looks like"),
        ('{"body": "x"}', "missing required field `text`"),
        ('{"text": "ab", "mentions": [{"start": 1, "end": 3}]}', "1:3 is empty or lies outside"),
        ('{"text": "ab", "mentions": [{"start": 0.5, "end": 1}]}', r"mentions\[0\].start"),
        ('{"text": "ab", "year": NaN}', "near .*NaN"),
        ('{"text": "ab", "mentions": [{"start": 0, "end": 1, "candidates": {"a": -1}}]}', ">= 0"),
        ('{"text": "😀 Rome a", "mentions": [{"start": 3, "end": 7, "text": "Rome"}]}', "Count code points"),
        ('{"text": "\\ud83d"}', "JSON"),
    ],
)
def test_an_error_names_file_line_and_cause(read, line, message):
    with pytest.raises(InputError, match=rf"a\.jsonl, line 3: .*{message}"):
        read("a.jsonl", f'{{"text": "fine"}}\n\n{line}\n')


def test_a_copy_may_tidy_the_spaces_of_a_mention_but_not_without_bound():
    def spaced(spaces):
        text = f"New{' ' * spaces}York"
        return document_from_json(
            {"text": text, "mentions": [{"start": 0, "end": len(text), "text": "New York"}]}
        )

    assert spaced(1000).mentions[0].end == 1007
    with pytest.raises(InputError, match="not 'New York'"):
        spaced(1002)


@pytest.mark.parametrize("depth", [201, 990, 50_000])
@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_deep_nesting_is_refused_in_one_line(read, name, depth):
    with pytest.raises(InputError, match="nested more than 200 levels"):
        read(name, '{"text": "a", "more": %s}' % ("[" * depth + "]" * depth))
