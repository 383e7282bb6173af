import gc
import shutil
import time
import weakref

import psutil
import pytest

from ducklink import Linker
from ducklink.errors import LinkerFolderError
from ducklink.pipeline import Pipeline
from ducklink.storage import checksums

TEXT = "From Paris we drove to Dalas, Texas."
NIF = f'<urn:1> <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#isString> "{TEXT}" .'


@pytest.fixture(autouse=True)
def _quick_polling(monkeypatch):
    monkeypatch.setattr("ducklink.server.reloading._POLL_SECONDS", 0.01)
    monkeypatch.setattr("ducklink.server.reloading._BACKOFF", 0)


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def flip_a_byte_that_loading_does_not_check(folder):
    [file] = folder.glob("parts/encoder-*/table.npy")
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.unlink()
    file.write_bytes(content)
    Linker.load(folder)


def call_every_route(client):
    calls = [
        ("/link", {"json": {"text": TEXT, "mentions": [{"start": 23, "end": 28}]}}, 200),
        ("/link?type=nonesuch", {"json": {"text": TEXT}}, 400),
        ("/link", {"json": {"text": "fail"}}, 500),
        ("/explain?start=5&end=10", {"json": {"text": TEXT}}, 200),
        ("/explain?start=5&end=99", {"json": {"text": TEXT}}, 400),
        ("/graph", {"json": ["dallas", "texas"]}, 200),
        ("/nif", {"content": NIF}, 200),
        ("/rest/annotate", {"data": {"text": TEXT}}, 200),
        ("/reconcile", {"data": {"queries": '{"q": {"query": "Paris, Texas"}}'}}, 200),
        ("/reconcile", {"data": {"queries": '{"q": {"query": "fail"}}'}}, 500),
        ("/reconcile/suggest/entity?prefix=pa", {}, 200),
        ("/reconcile/suggest/type", {}, 200),
        ("/search?q=paris", {}, 200),
        ("/portrait?id=texas", {}, 200),
        ("/box?relation=country", {}, 400),
        ("/entities/nonesuch", {}, 404),
    ]
    for path, body, status in calls:
        assert client.request("POST" if body else "GET", path, **body).status_code == status, path


def test_an_idle_server_frees_each_old_version_whatever_it_was_asked(client_with, linker_copy, monkeypatch):
    link, editor, descriptors = Pipeline.link, Linker.load(linker_copy), []

    def failing(self, documents, options):
        if documents[0].text == "fail":
            raise KeyError
        return link(self, documents, options)

    monkeypatch.setattr(Pipeline, "link", failing)
    with client_with(linker_copy) as client:
        reloader = client.app.state.service.reloader
        gc.disable()
        try:
            for number in range(2):
                call_every_route(client)
                old = weakref.ref(reloader._linker.store.base.part)
                editor.add([{"id": f"new{number}", "name": "Zanzibar"}])
                eventually(lambda old=old: old() is None)
                descriptors.append(psutil.Process().num_fds())
        finally:
            gc.enable()
    assert descriptors[1] <= descriptors[0]


def test_a_damaged_linker_is_not_served(client_with, linker_copy):
    flip_a_byte_that_loading_does_not_check(linker_copy)
    with pytest.raises(LinkerFolderError, match=r"table\.npy is damaged"):
        client_with(linker_copy)


def test_health_is_stale_until_the_newest_version_is_whole(client_with, linker_copy, tmp_path):
    newer = Linker.load(shutil.copytree(linker_copy, tmp_path / "newer"))
    newer.remove("seine")
    whole = shutil.copytree(newer.path, tmp_path / "whole")
    flip_a_byte_that_loading_does_not_check(newer.path)
    key = {"Authorization": "Bearer open-sesame"}
    with client_with(linker_copy, api_key="open-sesame") as client:
        served = client.get("/health", headers=key).json()
        linker_copy.rename(tmp_path / "older")
        newer.path.rename(linker_copy)

        assert client.get("/health").json() == {"status": "stale"}
        stale = client.get("/health", headers=key).json()
        assert "table.npy is damaged" in stale.pop("error")
        assert stale == served | {"status": "stale"}
        assert client.get("/entities/seine", headers=key).status_code == 200

        # The repair leaves the manifest alone, so only a retry can notice it.
        [file] = whole.glob("parts/encoder-*/table.npy")
        file.replace(linker_copy / file.relative_to(whole))
        eventually(lambda: client.get("/health").json() == {"status": "ok"})
        assert client.get("/entities/seine", headers=key).status_code == 404


def test_only_the_new_parts_of_a_version_are_verified(client_with, linker_copy, monkeypatch):
    read, full_checksum = [], checksums.full_checksum
    with client_with(linker_copy) as client:
        earlier = set(linker_copy.glob("parts/*/*"))
        monkeypatch.setattr(checksums, "full_checksum", lambda file: read.append(file) or full_checksum(file))
        Linker.load(linker_copy).remove("seine")
        assert client.get("/entities/seine").status_code == 404
    assert set(read) == set(linker_copy.glob("parts/*/*")) - earlier != set()
