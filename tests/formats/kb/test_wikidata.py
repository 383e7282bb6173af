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


def item(identifier, site="enwiki", language="en", **claims):
    return {
        "type": "item",
        "id": identifier,
        "labels": terms(**{language: f"Name {identifier}"}),
        "sitelinks": {site: {"title": f"Page {identifier}"}} if site else [],
        "claims": {relation: [claim(target)] for relation, target in claims.items()},
    }


def test_a_class_without_an_article_still_leads_to_its_instances(read, write):
    items = [item("Q2", None, P279="Q1"), item("Q3", P31="Q2"), item("Q4"), item("Q5", P31="Q22808320")]
    path = write("a.json", json.dumps(items))
    assert list(read(path, classes=["Q1"], sitelinked=True).names) == ["Q3"]
    assert list(read(path).names) == ["Q2", "Q3", "Q4"]


@pytest.mark.parametrize(
    ("language", "label", "site"),
    [
        ("pt-br", "pt-br", "ptwiki"),
        ("nb", "nb", "nowiki"),
        ("no", "nb", "nowiki"),
        ("zh-cn", "zh-hans", "zhwiki"),
        ("yue", "yue", "zh_yuewiki"),
        ("be-tarask", "be-tarask", "be_x_oldwiki"),
        ("simple", "en", "simplewiki"),
    ],
)
def test_a_language_has_its_own_labels_and_wikipedia(read, write, language, label, site):
    path = write("a.json", json.dumps(item("Q1", site, label)))
    assert read(path, language=language, sitelinked=True).names == {"Q1": "Name Q1"}


@pytest.mark.parametrize(("indent", "responses"), [(None, 1), (None, 2), (2, 1)])
def test_the_api_s_missing_ids_are_skipped_and_its_redirects_resolve(read, write, indent, responses):
    moved = item("Q2", None) | {"redirects": {"from": "Q1", "to": "Q2"}}
    response = {"success": 1, "entities": {"Q9": {"id": "Q9", "missing": ""}, "Q1": moved}}
    kb = read(write("a.json", "\n".join([json.dumps(response, indent=indent)] * responses)))
    assert {key: entity["other_ids"] for key, entity in kb.entities.items()} == {"Q2": ["Q1"]}
    assert f"Wikidata does not have: {responses}" in kb.notes
