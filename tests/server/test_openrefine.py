"""The requests of OpenRefine 3, shaped as its StandardReconConfig and its dialogs make them."""

import json
from urllib.parse import quote

import pytest
import requests
from playwright.sync_api import sync_playwright

from ducklink import Linker
from tests.server.conftest import running
from tests.server.test_page import CHROMIUM

ORIGIN = {"Origin": "http://127.0.0.1:3333"}
ENTITIES = """id,name,description,types,other_ids
Q1,city,large settlement,,
Q2,capital city,seat of government,,
Q3,Marlow,capital city of Estland,Q2,Marlow
Q4,Marlow,city in Westland,Q1,
Q5,Estland,country,<land>,
Q6,Westland,country,<land>,
B&Q,Brook and Quay,a shop,,
C++,Ceeplus,{},,
http://example.org/o#Alderby,Alderby,a town,,
http://example.org/o#Brookby,Brookby,a village,,
""".format("a very long description " * 100)
EDGES = "subject,relation,object\nQ2,P279,Q1\nQ3,P17,Q5\nQ4,P17,Q6\n"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """The address that OpenRefine is given, on a server that needs a key."""
    folder = tmp_path_factory.mktemp("openrefine")
    (folder / "entities.csv").write_text(ENTITIES)
    (folder / "edges.csv").write_text(EDGES)
    linker = Linker.build(folder / "entities.csv", folder / "edges.csv", out=folder / "linker", threads=1)
    for address in running(linker.path, api_key="open-sesame"):
        yield get(f"{address}/reconcile/address", Authorization="Bearer open-sesame").json()["address"]


def get(url, **headers):
    return requests.get(url, headers=ORIGIN | headers, timeout=60)


def reconcile(service, cell, *values, type=None):
    query = {"query": cell}
    if type is not None:
        query |= {"type": type, "type_strict": "should"}
    if values:
        query["properties"] = [{"pid": "context", "v": value} for value in values]
    reply = requests.post(service, data={"queries": json.dumps({"q0": query})}, timeout=60)
    return reply.json()["q0"]["result"]


def suggested(service, kind, prefix):
    where = get(service).json()["suggest"][kind]
    extra = "spell=always&exact=false&scoring=schema&prefixed=true"
    return get(f"{where['service_url']}{where['service_path']}?prefix={prefix}&{extra}").json()["result"]


def test_context_decides_for_a_name_that_is_also_an_id(service):
    for value in ("Westland", {"id": "Q6", "name": "Westland"}):
        assert reconcile(service, "Marlow", value, 2024, True)[0]["id"] == "Q4"
    assert [(found["id"], found["match"]) for found in reconcile(service, "Q3", "Westland")] == [("Q3", True)]
    assert not any(found["match"] for found in reconcile(service, "Marlow"))


def test_the_preselected_type_covers_its_subclasses_and_hides_nothing(service):
    [capital, _] = reconcile(service, "marlow", "Estland", type="Q1")
    assert (capital["id"], [kind["name"] for kind in capital["type"]]) == ("Q3", ["capital city", "city"])
    assert reconcile(service, "Marlow", type="Q2")[0]["id"] == "Q3"
    assert reconcile(service, "Marlow", type="") == reconcile(service, "Marlow")
    assert reconcile(service, "Estland", type="Q1")[0]["id"] == "Q5"


def test_types_are_found_by_label_and_cannot_open_a_tag(service):
    assert [found["id"] for found in suggested(service, "type", "city")] == ["Q1", "Q2"]
    [land] = suggested(service, "type", "land")
    assert "<" not in land["id"] + land["name"]
    assert reconcile(service, "Q5", type=land["id"])[0]["match"]


def test_any_column_can_be_sent_as_context(service):
    assert [found["id"] for found in suggested(service, "property", "postcode")] == ["context"]


def test_the_private_address_opens_reconciliation_and_nothing_else(service):
    private = service.removesuffix("/reconcile")
    server = private.rpartition("/private/")[0]
    assert "open-sesame" not in service
    assert "authentication" not in get(service).json()
    assert get(service).headers["access-control-allow-origin"] == ORIGIN["Origin"]
    assert get(f"{server}/reconcile").json()["defaultTypes"] == []
    assert "/private/" not in get(f"{server}/reconcile").text
    closed = (
        f"{private}/entities/Q1",
        f"{server}/reconcile/address",
        f"{server}/reconcile/preview?id=Q1",
        f"{server}/private/{'0' * 32}/reconcile/preview?id=Q1",
    )
    assert [get(url).status_code for url in closed] == [401] * 4


def test_previews_show_without_scripts_and_fit_their_frame(service):
    preview = get(service).json()["preview"]
    names = {"B&Q": "Brook and Quay", "C++": "Ceeplus", "http://example.org/o#Brookby": "Brookby"}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        size = {side: preview[side] for side in ("width", "height")}
        page = browser.new_page(viewport=size, java_script_enabled=False)
        for id, name in names.items():
            page.goto(preview["url"].replace("{{id}}", quote(id, safe=";,/?:@&=+$!*'()#")))  # encodeURI
            assert page.locator("strong:visible").all_inner_texts() == [name]
            assert page.locator("html").bounding_box()["height"] <= preview["height"]
