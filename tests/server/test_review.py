"""The routes behind the page's review, without a browser."""

import errno
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from ducklink import Linker
from ducklink.cli.app import app
from ducklink.errors import InputError
from ducklink.server.review.corrections import CorrectionsFile
from ducklink.storage import atomic
from tests.server.reviewing import labels_in, read_lines


def decided(text, entity="paris-tx"):
    return {"text": text, "partial": True, "mentions": [{"start": 0, "end": 5, "entity": entity}]}


def change(*documents, revisions=()):
    return {"revisions": list(revisions), "documents": list(documents)}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "corrections.jsonl"


def test_without_a_file_nothing_is_written(client):
    assert client.get("/setup").json()["corrections"] is None
    for path, body in (("/corrections", change(decided("Paris"))), ("/learn", [])):
        assert "--corrections" in client.post(path, json=body).json()["detail"]


def test_writing_is_guarded_as_reading_is(client_with, file):
    key = {"Authorization": "Bearer key"}
    refusals = [
        ({}, 401),
        (key | {"Origin": "https://example.org"}, 403),
        (key | {"Host": "example.org"}, 400),
    ]
    with client_with(corrections=str(file), api_key="key", max_bytes=300) as client:
        for headers, status in refusals:
            for path, body in (("/corrections", change(decided("Paris"))), ("/learn", [])):
                assert client.post(path, json=body, headers=headers).status_code == status
            for path in ("/corrections", "/review", "/setup"):
                assert client.get(path, headers=headers).status_code == status
        bad = [(decided("Paris" * 100), 413), (decided("Par"), 400), ({"text": "Paris"}, 400)]
        for document, status in bad:
            assert client.post("/corrections", json=change(document), headers=key).status_code == status
    assert file.read_bytes() == b""


def test_a_change_needs_the_lines_revision_and_leaves_the_rest_as_it_was(client_with, file, monkeypatch):
    other = b'{ "text": "Lyon",  "mentions": [] }'
    own = {"id": 12345678901234567890, "by": "me"} | decided("Paris", ["paris-fr", 7])
    file.write_bytes(b"\xef\xbb\xbf" + json.dumps(own).encode() + b"\r\n\r\n" + other)
    with client_with(corrections=str(file)) as client:
        first, _ = client.get("/corrections").json()
        assert (first["mentions"][0]["entity"], first["mentions"][0]["name"]) == (["paris-fr", "7"], "Paris")
        update = change(decided("Paris"), revisions=[first["revision"]])
        assert client.post("/corrections", json=change(decided("Paris"))).status_code == 409
        assert client.post("/corrections", json=update).status_code == 200
        assert client.post("/corrections", json=update).status_code == 409

        def fill_the_disk(_):
            raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(atomic, "flush", fill_the_disk)
        assert "No space left" in client.post("/corrections", json=change(decided("Paris!"))).json()["detail"]
    assert read_lines(file)[0] == own | decided("Paris")
    assert file.read_bytes().splitlines()[1:] == [other]
    assert [path.name for path in file.parent.iterdir()] == [file.name]


def test_writers_of_one_file_lose_nothing_of_each_other(file):
    texts = [f"Paris {number}" for number in range(16)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: CorrectionsFile(file).replace([], [decided(text)]), texts))
    assert sorted(labels_in(file)) == sorted(texts)


def test_a_decision_that_is_taken_back_after_learning_is_forgotten(client_with, linker_copy, file):
    with client_with(linker_copy, corrections=str(file)) as client:
        assert "nothing to learn" in client.post("/learn").json()["detail"]
        taught, _ = client.post(
            "/corrections", json=change(decided("Paris"), decided("Lyons", "lyon"))
        ).json()
        assert client.post("/learn").json()["changes"]["decisions"] == 2
        assert Linker.load(linker_copy).seen(["paris-tx", "lyon"]) == [True, True]
        emptied = [decided(text) | {"mentions": []} for text in ("Paris", "Never learnt")]
        client.post("/corrections", json=change(*emptied, revisions=[taught["revision"]]))
        assert labels_in(file) == {"Paris": {}, "Lyons": {"Lyons": "lyon"}}
        client.post("/learn")
    assert Linker.load(linker_copy).seen(["paris-tx", "lyon"]) == [False, True]
    assert list(labels_in(file)) == ["Lyons"]


def test_the_offers_are_suggests_and_a_long_text_is_cut_to_a_passage(client_with, linker, tmp_path):
    filler = "and so on " * 4_000
    given = {"text": "From Lyon to Mercury", "mentions": [{"start": 13, "end": 20, "entity": "venus"}]}
    records = [{"text": f"{filler}we went to Paris {filler}"}, given]
    (tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, records)))
    with client_with(review=(str(tmp_path / "corpus.jsonl"),)) as client:
        offers = client.get("/review").json()["offers"]
        assert client.get("/review?offset=1").json()["offers"] == offers[1:]
    documents = {o["document"]["text"][o["start"] : o["end"]]: o["document"] for o in offers}
    assert documents.keys() == {"Paris", "Mercury"}
    assert documents["Mercury"]["mentions"] == [{"start": 13, "end": 20, "text": "Mercury"}]
    assert len(passage := documents["Paris"]["text"]) < 11_000
    assert f" {passage} " in records[0]["text"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--review notes.jsonl --corrections notes.jsonl", "also an input"),
        ("--corrections notes.jsonl", "notes.jsonl, line 2"),
        ("--corrections notes.csv", "JSON Lines"),
        ("--corrections {linker}/ducklink.json", "linker's folder"),
        ("--review missing.jsonl", "no such file"),
        ("--review -", "standard input"),
    ],
)
def test_the_server_does_not_start_on_files_that_it_would_harm(
    linker, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("uvicorn.run", lambda *_, **__: pytest.fail("It started."))
    (tmp_path / "notes.jsonl").write_text(content := '{"text": "Paris"}\nmy notes\n')
    command = ["serve", str(linker.path), *(part.format(linker=linker.path) for part in arguments.split())]
    with pytest.raises(InputError, match=cause):
        CliRunner().invoke(app, command, catch_exceptions=False)
    assert (tmp_path / "notes.jsonl").read_text() == content
