import gzip
import json

import pytest

from ducklink.errors import InputError


def terms(**by_language):
    return {code: {"language": code, "value": value} for code, value in by_language.items()}


def claim(value, datatype="wikibase-item", rank="normal", snaktype="value"):
    if datatype == "wikibase-item" and isinstance(value, str):
        value = {"entity-type": "item", "id": value}
    return {
        "mainsnak": {"snaktype": snaktype, "datatype": datatype, "datavalue": {"value": value}},
        "rank": rank,
    }


ENTITIES = [
    {
        "type": "item",
        "id": "Q1",
        "labels": terms(en="Ely", fr="Élie"),
        "descriptions": terms(en="a town"),
        "aliases": {"en": [{"language": "en", "value": "Isle of Ely"}]},
        "sitelinks": {"enwiki": {"title": "Ely, Fenland"}, "dewiki": {"title": "Ely"}},
        "claims": {
            "P31": [claim("Q7"), claim("Q8", rank="deprecated")],
            "P17": [claim({"entity-type": "item", "numeric-id": 2})],
            "P571": [claim({"time": "+0673"}, "time")],
            "P214": [claim("123", "external-id")],
            "P40": [{"mainsnak": {"snaktype": "novalue"}}],
        },
    },
    {"type": "item", "id": "Q2", "labels": terms(mul="Albion"), "aliases": [], "claims": [], "sitelinks": []},
    {"type": "item", "id": "Q3", "labels": terms(en="Ely"), "claims": {"P31": [claim("Q4167410")]}},
    {"type": "property", "id": "P17", "datatype": "wikibase-item", "labels": terms(en="country")},
    {"type": "property", "id": "P214", "datatype": "external-id", "labels": terms(en="VIAF")},
]
DUMP = "[\n" + ",\n".join(map(json.dumps, ENTITIES)) + "\n]\n"


def test_items_claims_and_properties(read, write):
    kb = read(write("dump.json", DUMP))
    assert kb.names == {"Q1": "Ely", "Q2": "Albion"}
    assert kb.entities["Q1"] == {
        "id": "Q1",
        "name": "Ely",
        "description": "a town",
        "aliases": ["Isle of Ely"],
        "popularity": 2,
        "types": ["Q7"],
        "uri": "http://www.wikidata.org/entity/Q1",
        "other_ids": ["Ely,_Fenland"],
    }
    assert kb.edges == {("Q1", "P31", "Q7"), ("Q1", "P17", "Q2"), ("Q1", "P571", "(value)")}
    assert kb.relations == {"P17": "country"}


@pytest.mark.parametrize(
    "content",
    [
        DUMP.replace("\n", "\r\n").encode("utf-8-sig"),
        DUMP.encode("utf-16"),
        "\n".join(map(json.dumps, ENTITIES)),
        json.dumps(ENTITIES),
        json.dumps(ENTITIES, indent=2),
        json.dumps({"entities": {entity["id"]: entity for entity in ENTITIES}}),
    ],
    ids=["windows", "utf-16", "lines", "one line", "indented", "api"],
)
def test_every_layout_gives_the_same(read, write, content):
    assert read(write("other", content)).entities == read(write("dump.json", DUMP)).entities


def test_options_choose_language_and_items(read, write):
    path = write("dump.json", DUMP)
    assert read(path, language="fr-CA").names == {"Q1": "Élie", "Q2": "Albion"}
    assert set(read(path, sitelinked=True).entities) == set(read(path, classes=["Q7"]).entities) == {"Q1"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", DUMP[:-2]),
        ("a.json", DUMP[:-30]),
        ("a.json.gz", gzip.compress(DUMP.encode(), mtime=0)[:-14]),
    ],
    ids=["no bracket", "within a line", "within gzip"],
)
def test_a_truncated_dump_is_an_error_unless_allowed(read, write, name, content):
    with pytest.raises(InputError, match=r"truncated.*--allow-truncated"):
        read(write(name, content))
    kb = read(write(name, content), allow_truncated=True)
    assert set(kb.entities) == {"Q1", "Q2"}
    assert "truncated" in kb.notes


def test_a_broken_line_is_an_error_even_so(read, write):
    with pytest.raises(InputError, match="line 3: This is not a whole record"):
        read(write("a.json", DUMP.replace('"id": "Q2", ', '"id": ')), allow_truncated=True)
