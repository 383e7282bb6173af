import lxml.html
import pytest
import rdflib
import requests
import spacy
import spotlight
from lxml import etree

from tests.server import awkward_kb

TEXT = "🦆 From Austin we drove to Dallas, Texas."


def uris(reply):
    return [found["@URI"].removeprefix("urn:ducklink:") for found in reply.json().get("Resources", [])]


def test_pyspotlight(address, linker):
    found = spotlight.annotate(f"{address}/rest/annotate", TEXT)
    assert [(r["offset"], r["surfaceForm"], r["URI"], r["similarityScore"]) for r in found] == [
        (link.start, link.text, f"urn:ducklink:{link.entity}", link.score) for link in linker.link(TEXT)
    ]
    assert (found[-1]["types"], found[-1]["support"]) == ("state", 3)
    with pytest.raises(spotlight.SpotlightException, match="No Resources"):
        spotlight.annotate(f"{address}/rest/annotate", "nothing here")


def test_spacy_dbpedia_spotlight(address):
    nlp = spacy.blank("en")
    nlp.add_pipe("dbpedia_spotlight", config={"dbpedia_rest_endpoint": f"{address}/rest"})
    names = ("Austin", "Dallas", "Texas")
    assert [(ent.text, ent.kb_id_) for ent in nlp(TEXT).ents] == [
        (n, f"urn:ducklink:{n.lower()}") for n in names
    ]


@pytest.mark.parametrize(
    ("fields", "entities"),
    [
        ({"types": "state,river"}, ["texas"]),
        ({"types": "DBpedia:state"}, ["texas"]),
        ({"types": "state", "policy": "blacklist"}, ["austin", "dallas"]),
        ({"support": 2}, ["texas"]),
        ({"confidence": 1}, []),
    ],
)
def test_filters(client, fields, entities):
    assert uris(client.get("/rest/annotate", params={"text": TEXT, "confidence": 0, **fields})) == entities


def test_every_value_is_a_string_and_offsets_can_be_javas(client):
    [*_, found] = client.post("/rest/annotate", data={"text": TEXT, "offsets": "utf-16"}).json()["Resources"]
    assert all(isinstance(value, str) for value in found.values())
    assert TEXT.encode("utf-16-le")[2 * int(found["@offset"]) :].decode("utf-16-le") == "Texas."


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": ""}, "text"),
        ({"url": "page.html"}, "fetches no url"),
        ({"text": "a", "confidence": "nan"}, "confidence"),
        ({"text": "a", "types": "DBpedia:Place"}, "DBpedia:Place"),
    ],
)
def test_errors_are_400(client, fields, cause):
    reply = client.post("/rest/annotate", data=fields)
    assert (reply.status_code, cause in reply.json()["detail"]) == (400, True)


def test_text_stays_text_in_xml_html_and_turtle(awkward_address):
    def annotated(accept):
        fields = {"text": awkward_kb.TEXT, "confidence": 0}
        return requests.post(
            f"{awkward_address}/rest/annotate", fields, headers={"accept": accept}, timeout=60
        )

    root = etree.fromstring(annotated("application/json;q=0.5, text/xml").content)
    assert root.get("text") == awkward_kb.TEXT.replace("\x0b", "\ufffd")
    assert root.findall("Resources/Resource")[-1].get("types") == "<u>kind</u>"
    [shown] = lxml.html.fromstring(annotated("text/html").text).find_class("reading")
    assert shown.text_content().rstrip() == awkward_kb.TEXT.rstrip()
    assert {(child.tag, child.get("href")) for child in shown} == {("a", None)}
    graph = rdflib.Graph().parse(data=annotated("text/turtle").text, format="turtle")
    assert rdflib.Literal(awkward_kb.TEXT) in set(graph.objects())
