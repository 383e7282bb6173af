import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ducklink import InputError, Linker
from ducklink.server.settings import MAX_DOCUMENTS, Settings

KEY = {"Authorization": "Bearer open-sesame"}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "linker.example"])
def test_only_loopback_needs_no_key(host):
    with pytest.raises(InputError, match="DUCKLINK_API_KEY"):
        Settings("folder", host=host)
    assert "open-sesame" not in repr(Settings("folder", host=host, api_key="open-sesame"))


@pytest.mark.parametrize("origin", ["*", "null", "app.example", "https://app.example/page"])
def test_an_origin_must_be_one(origin):
    with pytest.raises(InputError, match="not an origin"):
        Settings("folder", allowed_origins=(origin,))


def test_without_the_key_nothing_of_the_kb_shows(client_with):
    with client_with(api_key="open-sesame") as client:
        for path in ("/entities/texas", "/metrics", "/reconcile?queries={}", "/reconcile/preview?id=texas"):
            assert client.get(path, headers=KEY).status_code == 200
            assert client.get(path).status_code == 401
            assert client.get(path, headers={"Authorization": "Bearer open"}).status_code == 401
        for path in ("/link", "/nif", "/reconcile", "/rest/annotate", "/explain", "/graph"):
            assert client.post(path).headers["www-authenticate"] == "Bearer"
        assert client.get("/health").json() == {"status": "ok"}
        assert client.get("/reconcile").json()["defaultTypes"] == []
        assert all(client.get(path).status_code == 200 for path in ("/", "/static/page.js", "/docs"))


def test_the_host_header_must_be_the_servers(client_with):
    hosts = {"localhost:8000": 200, "127.0.0.1": 200, "[::1]:80": 200, "Linker.example": 200}
    hosts |= {"other.example": 400, "localhost.other.example": 400, "127.0.0.1.other.example": 400, "": 400}
    with client_with(allowed_hosts=("linker.example",)) as client:
        assert {host: client.get("/health", headers={"host": host}).status_code for host in hosts} == hosts


def test_only_openrefine_and_named_origins_may_call(client_with):
    with client_with(allowed_origins=("https://app.example",), api_key="open-sesame") as client:
        for origin in ("http://127.0.0.1:3333", "http://localhost:3333", "https://app.example"):
            asked = {"origin": origin, "access-control-request-method": "POST"}
            preflight = client.options(
                "/link", headers={**asked, "access-control-request-headers": "authorization"}
            )
            reply = client.get("/entities/texas", headers={"origin": origin, **KEY})
            for answer in (preflight, reply):
                assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (200, origin)
        for origin in ("https://other.example", "http://localhost:3334", "null"):
            reply = client.post("/rest/annotate", data={"text": "Dallas"}, headers={"origin": origin, **KEY})
            assert reply.status_code == 403
            assert "access-control-allow-origin" not in reply.headers
        reply = client.get("/entities/texas", headers={"origin": "http://localhost", **KEY})
        assert (reply.status_code, reply.headers["cross-origin-resource-policy"]) == (200, "same-origin")


def test_a_large_body_is_refused_whether_or_not_its_length_is_declared(client_with):
    with client_with(max_bytes=100) as client:
        for path in ("/link", "/nif", "/reconcile", "/rest/annotate"):
            assert client.post(path, content=b" " * 101).status_code == 413
            reply = client.post(path, content=iter([b" " * 60] * 2))
            assert (reply.status_code, "--max-bytes" in reply.text) == (413, True)
        assert client.post("/link", content=b'{"text": ""}'.ljust(100)).status_code == 200


def test_a_small_body_cannot_ask_for_a_huge_answer(client):
    assert client.post("/link", json=[{"text": ""}] * (MAX_DOCUMENTS + 1)).status_code == 413
    whole = {"text": "a" * 10_000, "mentions": [{"start": 0, "end": 10_000}] * 1000}
    assert "characters in spans" in client.post("/link", json=whole).json()["detail"]


def test_a_full_queue_is_refused_at_once_and_then_drains(client_with, monkeypatch):
    started, release = threading.Event(), threading.Event()

    def slow(*_, **__):
        started.set()
        release.wait(30)
        return iter([[]])

    with client_with(max_requests=1) as client, ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(Linker, "link_many", slow)
        first = pool.submit(client.post, "/link", json={"text": "a"})
        assert started.wait(30)
        refused, health = client.post("/link", json={"text": "a"}), client.get("/health")
        release.set()
        assert (refused.status_code, refused.headers["retry-after"], health.status_code) == (503, "1", 200)
        assert first.result().status_code == client.post("/link", json={"text": "a"}).status_code == 200


def test_a_failure_shows_the_callers_text_to_nobody(client, monkeypatch, caplog):
    def failing(_, documents, **__):
        raise KeyError(next(documents).text)

    monkeypatch.setattr(Linker, "link_many", failing)
    monkeypatch.setattr("ducklink.server.gate.logger.handlers", [caplog.handler])
    reply = client.post("/link", json={"text": "confidential"})
    assert (reply.status_code, "KeyError" in caplog.text) == (500, True)
    assert "confidential" not in caplog.text + reply.text
