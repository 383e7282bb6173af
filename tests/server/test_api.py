import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from prometheus_client.parser import text_string_to_metric_families

from ducklink import Linker
from ducklink.formats.corpus.jsonl import document_from_json, linked_to_json
from ducklink.storage.parts import MANIFEST
from tests.server.awkward_kb import AWKWARD

DOCUMENTS = [
    {"id": 7, "text": "🦆 From Paris we drove to Dallas, Texas.", "source": {"page": 1}},
    {"text": "Paris lies on the Seine.", "mentions": [{"start": 0, "end": 5, "note": "kept"}]},
    {"text": "Paris", "mentions": [{"start": 0, "end": 5, "candidates": {"paris-tx": 1}}]},
    {"text": "Dallas", "mentions": []},
    {"text": ""},
]


def expected(linker, fields, **options):
    document = document_from_json(fields)
    return linked_to_json(document, next(linker.link_many([document], **options)))


def samples(text):
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def test_one_or_many_documents_get_the_librarys_answers(client, linker):
    answers = [expected(linker, fields) for fields in DOCUMENTS]
    assert answers[0]["mentions"]
    assert client.post("/link", json=DOCUMENTS[0]).json() == answers[0]
    assert client.post("/link", json=DOCUMENTS).json() == answers
    assert client.post("/link", json=[]).json() == []
    lines = "".join(json.dumps(fields) + "\r\n" for fields in DOCUMENTS)
    reply = client.post("/link", content=lines, headers={"content-type": "application/x-ndjson"})
    assert list(map(json.loads, reply.text.splitlines())) == answers
    reply = client.post("/link", content=DOCUMENTS[0]["text"], headers={"content-type": "text/plain"})
    assert reply.json()["mentions"] == answers[0]["mentions"]


def test_concurrent_requests_keep_their_own_answers_and_options(address, linker):
    asked = [(DOCUMENTS[n % 3], {"top_k": n % 2 * 3, "nil": n % 5 > 0}) for n in range(60)]
    with ThreadPoolExecutor(16) as pool:
        replies = pool.map(
            lambda a: requests.post(f"{address}/link", json=a[0], params=a[1], timeout=60), asked
        )
        assert [reply.json() for reply in replies] == [expected(linker, fields, **o) for fields, o in asked]


@pytest.mark.parametrize("options", [{"min_score": 1}, {"unknown": True}])
def test_the_threshold_and_unknown_names(client, linker, options):
    fields = {"text": "We met Zora Quimby in Dallas."}
    answer = client.post("/link", json=fields, params=options).json()
    assert answer == expected(linker, fields, **options) != expected(linker, fields)


def test_an_explanation_says_why_words_have_no_link(client):
    asked = {"start": 11, "end": 17, "min_score": 1}
    explanation = client.post("/explain", json={"text": "We flew to Dallas."}, params=asked).json()
    assert explanation["why_not_linked"]["cause"] == explanation["why_nil"]["cause"] == "low_score"


def test_links_carry_the_fields_asked_for(client):
    [link] = client.post("/link?field=uri&field=types", json={"text": "We flew to Lyon."}).json()["mentions"]
    assert (link["uri"], link["types"]) == ("urn:ducklink:lyon", ["city"])
    assert client.post("/link?field=url", json=[]).status_code == 400


def test_types_narrow_the_answer(client):
    mention = {"text": "Mercury", "mentions": [{"start": 0, "end": 7}]}
    for kind in ("planet", "element"):
        reply = client.post("/link", json=mention, params={"type": kind, "nil": False})
        assert reply.json()["mentions"][0]["entity"] == f"mercury-{kind}"


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/link", b'{"text": ', "truncated"),
        ("/link", b'{"text": "\xff"}', "not UTF-8"),
        ("/link", b'{"text": "\\ud800"}', "surrogate|truncated"),
        ("/link", b'[{"text": "a"}, {"txt": "a"}]', "Document 2.*`text`"),
        ("/link", b'{"text": "a", "mentions": [{"start": 0, "end": 9}]}', "outside its text"),
        ("/link", b"[" * 100_000, "nested more than"),
        ("/link?top_k=-1", b'{"text": "a"}', "top_k"),
        ("/link?min_score=35", b'{"text": "a"}', "min_score"),
        ("/link?min_score=nan", b"[]", "min_score"),
        ("/link?type=nonesuch", b"[]", "nonesuch"),
        ("/explain?start=3&end=99", b'{"text": "Paris"}', "outside its text"),
        ("/graph", b'{"ids": 1}', "array of entity ids"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_named(client, path, body, cause):
    reply = client.post(path, content=body)
    assert reply.status_code == 400
    assert re.search(cause, reply.json()["detail"])


def test_look_up_and_search(client, awkward_address):
    assert client.get("/entities/007").json()["name"] == "James Bond"
    assert client.get("/entities/nonesuch").status_code == 404
    found = client.get("/search", params={"q": "paris", "limit": 2}).json()
    assert [entity["id"] for entity in found] == ["paris-fr", "paris-tx"]
    assert client.get("/search?q=").json() == []
    assert client.get("/portrait?id=texas").json()["edges_to_count"] == 3
    reply = requests.get(f"{awkward_address}/entities/{quote(AWKWARD['id'], safe='')}", timeout=60)
    assert reply.json()["id"] == AWKWARD["id"]


def test_an_edit_is_seen_by_the_next_request_and_damage_is_outlived(client_with, linker_copy):
    with client_with(linker_copy) as client:
        before = client.get("/health").json()
        Linker.load(linker_copy).add([{"id": "waco", "name": "Waco", "types": ["town"]}])
        Linker.load(linker_copy).remove("seine")
        reply = client.post("/link?nil=false", json={"text": "Waco", "mentions": [{"start": 0, "end": 4}]})
        assert reply.json()["mentions"][0]["entity"] == "waco"
        assert client.get("/entities/seine").status_code == 404
        assert client.get("/health").json()["version"] != before["version"]
        assert client.get("/reconcile/suggest/type?prefix=tow").json()["result"] == [
            {"id": "town", "name": "town"}
        ]
        assert client.get("/reconcile/suggest/type?prefix=river").json()["result"] == []
        assert client.get("/reconcile/suggest/entity?prefix=wa").json()["result"][0]["id"] == "waco"
        assert "seine" not in client.get("/reconcile/suggest/entity?prefix=sei").text
        (linker_copy / MANIFEST).write_text("{")
        assert client.get("/entities/waco").status_code == 200


def test_metrics_count_by_route_and_hold_nothing_of_the_callers(client_with):
    with client_with() as client:
        client.post("/link", json=DOCUMENTS)
        client.get("/entities/secret-one")
        client.get("/secret-two")
        report = client.get("/metrics").text
    counts = {(s.name, *s.labels.values()): s.value for s in samples(report)}
    assert counts["ducklink_documents_total",] == len(DOCUMENTS)
    assert counts["ducklink_requests_total", "/link", "200"] == 1
    assert "secret" not in report


def test_the_docs_list_every_route(client):
    page = client.get("/docs").text
    assert all(path in page for path in client.get("/openapi.json").json()["paths"])
    assert not re.search(r'(src|href)="(https?:)?//', page)


def test_schemathesis_finds_no_server_error(address):
    schema = schemathesis.openapi.from_url(f"{address}/openapi.json")
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 15
    with requests.Session() as session:
        for operation in operations:

            @given(operation.as_strategy())
            @settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
            def answers(case):
                case.call_and_validate(session=session, checks=[schemathesis.checks.not_a_server_error])

            answers()


def test_the_command_runs_workers_sums_their_metrics_and_logs_no_text(linker):
    command = [sys.executable, "-c", "from ducklink.cli.app import main; main()", "serve", str(linker.path)]
    with subprocess.Popen(
        [*command, "--port", "0", "--workers", "2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={**os.environ, "DUCKLINK_API_KEY": "open-sesame"},
    ) as server:
        try:
            log = server.stdout.readline()
            [address] = re.findall(r"http://127.0.0.1:\d+", log)
            while log.count("startup complete") < 2:
                line = server.stdout.readline()
                assert line, log
                log += line
            options = {"headers": {"Authorization": "Bearer open-sesame"}, "timeout": 60}
            for _ in range(12):
                assert requests.get(f"{address}/rest/annotate?text=confidential", **options).ok
            assert requests.get(f"{address}/metrics", timeout=60).status_code == 401
            report = requests.get(f"{address}/metrics", **options).text
        finally:
            server.terminate()
        log += server.stdout.read()
    assert [s.value for s in samples(report) if s.name == "ducklink_documents_total"] == [12]
    assert "confidential" not in log
    assert "open-sesame" not in log
