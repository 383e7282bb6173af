import json
from urllib.parse import quote

import lxml.html
import pandas as pd
import pytest
import requests
from reconciler import reconcile

from tests.server.awkward_kb import AWKWARD, MARKUP


def results(client, *queries):
    reply = client.post("/reconcile", data={"queries": json.dumps(dict(enumerate(queries)))}).json()
    return [reply[str(key)]["result"] for key in range(len(queries))]


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_a_real_client_matches_a_column_with_the_help_of_another(address):
    table = pd.DataFrame({"city": ["Zurich", "Paris", "NYC"], "area": ["Switzerland", "Texas", "USA"]})
    options = {"type_id": "city", "reconciliation_endpoint": f"{address}/reconcile"}
    assert list(reconcile(table["city"], **options)["id"]) == ["zurich", "paris-fr", "new-york"]
    helped = reconcile(table["city"], property_mapping={"located_in": table["area"]}, **options)
    assert list(helped["id"]) == ["zurich", "paris-tx", "new-york"]


def test_each_query_is_scored_alone(client):
    [alone] = results(client, {"query": "Paris"})
    assert results(client, {"query": "Dallas"}, {"query": "Paris"}, {"query": "Texas"})[1] == alone
    assert [found["score"] for found in alone] == sorted((found["score"] for found in alone), reverse=True)
    by_get = client.get("/reconcile", params={"queries": '{"q": {"query": "Paris", "limit": 1}}'})
    assert by_get.json() == {"q": {"result": alone[:1]}}


def test_a_qualifier_is_context_unless_it_is_part_of_the_name(client):
    cells = ("Paris, Texas", "Paris (France)", "Calculus, Renal", "Mercury (element)")
    leaders = [found[0]["id"] for found in results(client, *({"query": cell} for cell in cells))]
    assert leaders == ["paris-tx", "paris-fr", "kidney-stone", "mercury-element"]


def test_ids_types_references_and_blanks(client):
    by_id, typed, referred, blank, unknown = results(
        client,
        {"query": "007"},
        {"query": "Mercury", "type": ["element"]},
        {"query": "Paris", "properties": [{"pid": "located_in", "v": [{"id": "texas", "name": "Texas"}, 3]}]},
        {"query": " "},
        {"query": "John Curie"},
    )
    assert (by_id[0]["name"], by_id[0]["match"]) == ("James Bond", True)
    assert typed[0]["id"] == "mercury-element"
    assert {found["type"][0]["id"] for found in typed} == {"element"}
    assert referred[0]["id"] == "paris-tx"
    assert blank == []
    assert {found["match"] for found in unknown} == {False}


@pytest.mark.parametrize(
    ("queries", "cause"),
    [("[]", "object"), ('{"q": {}}', "needs `query`"), ('{"q": {"query": "a", "tipe": "b"}}', "tipe")],
)
def test_bad_queries_are_named(client, queries, cause):
    reply = client.post("/reconcile", data={"queries": queries})
    assert (reply.status_code, cause in reply.json()["detail"]) == (400, True)


def test_the_manifest_leads_to_working_suggestions(client):
    manifest = client.get("/reconcile").json()
    assert manifest["versions"] == ["0.2"]
    assert manifest.keys() >= {"name", "identifierSpace", "schemaSpace"}
    assert manifest["defaultTypes"][0] == {"id": "city", "name": "city"}

    def suggested(kind, **parameters):
        service = manifest["suggest"][kind]
        reply = client.get(service["service_url"] + service["service_path"], params=parameters)
        return [found["id"] for found in reply.json()["result"]]

    assert suggested("entity", prefix="Dal")[0] == suggested("entity", prefix="dalla")[0] == "dallas"
    assert suggested("entity", prefix="Paris", cursor=1)[0] == "paris-tx"
    assert suggested("entity", prefix="c")[:2] == ["california", "cadmium"]
    assert suggested("type", prefix="pla") == ["planet"]
    assert suggested("property", prefix="located") == ["located_in"]


def test_a_type_binds_unless_it_is_only_preferred(client):
    def found(**query):
        return [(one["id"], one["match"]) for one in results(client, {"query": "Texas", **query})[0]]

    assert found(type="city", type_strict="should")[0] == ("texas", False)
    assert found(type="gone", type_strict="should")[0][0] == "texas"
    assert found(type=["city", "state"], type_strict="any")[0][0] == "texas"
    assert found(type=["city", "state"], type_strict="all") == []
    assert "texas" not in dict(found(type="city"))
    reply = client.post("/reconcile", data={"queries": '{"q": {"query": "Texas", "type": "gone"}}'})
    assert (reply.status_code, "'gone'" in reply.json()["detail"]) == (400, True)


def test_the_preview_shows_markup_as_text(awkward_address):
    manifest = requests.get(f"{awkward_address}/reconcile", timeout=60).json()
    reply = requests.get(manifest["preview"]["url"].replace("{{id}}", quote(AWKWARD["id"])), timeout=60)
    page = lxml.html.fromstring(reply.text)
    assert MARKUP in page.text_content()
    assert not page.xpath("//b | //i | //u")
    assert "frame-ancestors http://127.0.0.1:3333" in reply.headers["content-security-policy"]
