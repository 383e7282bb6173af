import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ducklink.errors import InputError
from ducklink.formats.kb import spill

_SOURCE = st.dictionaries(
    st.text("abé", min_size=1, max_size=3),
    st.tuples(st.sampled_from([None, "one", "two"]), st.lists(st.sampled_from("xyz"), unique=True)),
    min_size=1,
    max_size=12,
)


@settings(
    derandomize=True,
    deadline=None,
    max_examples=15,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(_SOURCE, min_size=1, max_size=3))
def test_merging_range_by_range_agrees_with_a_dict(read, monkeypatch, sources):
    monkeypatch.setattr(spill, "RANGE_ROWS", 5)
    expected = {}
    for source in sources:
        for key, (description, types) in source.items():
            earlier, known = expected.get(key, (None, []))
            expected[key] = earlier or description, list(dict.fromkeys(known + types))
    tables = [
        [
            {"id": key, "name": "n", "description": text, "types": types}
            for key, (text, types) in source.items()
        ]
        for source in sources
    ]
    assert {key: (e["description"], e["types"]) for key, e in read(*tables).entities.items()} == expected


def test_an_id_that_another_source_lists_joins_that_entity(read):
    pages = [{"id": "Paris", "name": "Paris (city)", "description": "long"}]
    items = [{"id": "Q90", "name": "Paris", "description": "short", "other_ids": ["Paris"]}]
    registry = [{"id": "75056", "name": "Paris", "other_ids": ["Q90"]}]
    (entity,) = read(pages, items, registry).entities.values()
    assert (entity["id"], entity["name"], entity["description"]) == ("75056", "Paris (city)", "long")
    assert (entity["aliases"], entity["other_ids"]) == (["Paris"], ["Paris", "Q90"])


def test_of_two_that_list_each_other_the_first_keeps_its_id(read):
    first, second = [{"id": "z", "name": "Z", "other_ids": "a"}], [{"id": "a", "name": "A", "other_ids": "z"}]
    assert read(first, second).names == {"z": "Z"}


def test_an_id_listed_by_two_entities_or_within_one_source_joins_nothing(read):
    claimants = [{"id": "a", "name": "A", "other_ids": "x|b"}, {"id": "b", "name": "B", "other_ids": "x"}]
    assert set(read(claimants, [{"id": "x", "name": "X"}]).entities) == {"a", "b", "x"}


def test_a_class_keeps_the_instances_of_its_subclasses_and_their_rows(read):
    entities = [
        {"id": key, "name": key, "types": kind} for key, kind in (("a", "city"), ("b", "capital"), ("c", "x"))
    ]
    triples = [("capital", "P279", "city"), ("city", "P279", "capital"), ("b", "r", "c"), ("c", "r", "b")]
    edges = pl.DataFrame(triples, ["subject", "relation", "object"], orient="row")
    kb = read(entities, edges, classes=["city"])
    assert (set(kb.entities), kb.edges) == ({"a", "b"}, {("b", "r", "c")})
    with pytest.raises(InputError, match="No entity is an instance of Q5"):
        read(entities, classes="Q5")
