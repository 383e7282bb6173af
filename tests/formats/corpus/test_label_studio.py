import json

import pytest

from ducklink.errors import InputError

TEXT = "We left Alderby for Brookby."


def span(start, end, **value):
    return {"to_name": "text", "value": {"start": start, "end": end, "text": TEXT[start:end], **value}}


def task(*results, **fields):
    return {"id": 7, "data": {"text": TEXT}, "annotations": [{"result": list(results)}], **fields}


@pytest.fixture
def marks(read):
    def marks(record):
        (document,) = read("a.json", json.dumps([record], indent=1))
        return document.mentions and [(document.text[m.start : m.end], m.gold) for m in document.mentions]

    return marks


def test_a_label_is_an_id_unless_it_is_a_type(marks):
    record = task(span(7, 16, labels=["t1"]), span(20, 27, labels=["LOC"]), {"value": {"choices": ["fine"]}})
    assert marks(record) == [("Alderby", ("t1",)), ("Brookby", None)]


@pytest.mark.parametrize(
    "control",
    [
        span(8, 15, text=["t1"]),
        span(8, 15, choices=["t1"]),
        span(8, 15, taxonomy=[["towns", "t1"]]),
        span(8, 15) | {"meta": {"text": ["t1"]}},
    ],
)
def test_what_is_said_of_a_region_goes_before_its_label(marks, control):
    record = task(span(8, 15, labels=["Town"]), control, span(20, 27, labels=["Town"]))
    assert marks(record) == [("Alderby", ("t1",)), ("Brookby", None)]


def test_the_ground_truth_counts_or_else_the_last_annotation(marks):
    first, second, third = ({"result": [span(8, 15, labels=[label])]} for label in ("t1", "t2", "t3"))
    third["was_cancelled"] = True
    assert marks(task(annotations=[first, second, third])) == [("Alderby", ("t2",))]
    assert marks(task(annotations=[first | {"ground_truth": True}, second])) == [("Alderby", ("t1",))]
    assert marks(task(annotations=[third], predictions=[first])) is None
    assert marks(task()) == []


def test_the_text_may_have_any_field_and_offsets_may_count_as_in_javascript(marks):
    record = task(span(11, 18, text="Alderby", labels=["t1"]), data={"text": "x", "body": f"😀 {TEXT}"})
    assert marks(record) == [("Alderby", ("t1",))]


def test_json_min(marks):
    record = {
        "text": TEXT,
        "label": [span(8, 15, labels=["t1"])["value"]],
        "annotator": 1,
        "annotation_id": 2,
    }
    assert marks(record) == [("Alderby", ("t1",))]


@pytest.mark.parametrize(
    "result", [span(8, 15, text="Brookby"), {"value": {"start": "/p[1]", "end": "/p[1]"}}]
)
def test_a_span_that_is_not_in_the_text_is_an_error(marks, result):
    with pytest.raises(InputError, match="Record 1"):
        marks(task(result))
