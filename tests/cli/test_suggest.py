import json

import pytest
from typer.testing import CliRunner

from ducklink import Document, Mention
from ducklink.cli.app import app
from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import document_from_json

TEXTS = ["🦆  Paris\r\nand Mercury, then Paris again.", "Nothing at all.", "From Dallas to Lyon."]


@pytest.fixture
def run(linker, tmp_path):
    def invoke(records, *arguments):
        (tmp_path / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        command = ["suggest", str(linker.path), str(tmp_path / "in.jsonl"), *map(str, arguments)]
        output = CliRunner().invoke(app, command, catch_exceptions=False).stdout_bytes
        return [json.loads(line) for line in output.splitlines()]

    return invoke


def test_documents_keep_their_text_and_hold_only_the_chosen_mentions_unlabelled(run, linker):
    lines = run([{"id": n, "text": text, "source": "x"} for n, text in enumerate(TEXTS)], "--count", 3)
    mentions = [mention for line in lines for mention in line["mentions"]]
    assert sorted(mention["rank"] for mention in mentions) == [1, 2, 3]
    assert len({mention["text"] for mention in mentions}) == 3
    for line in lines:
        assert (line["text"], line["partial"], line["source"]) == (TEXTS[line["id"]], True, "x")
        assert all(line["text"][m["start"] : m["end"]] == m["text"] for m in line["mentions"])
        assert all(mention.is_unlabelled for mention in document_from_json(line).mentions)
    in_python = [(d.text, m.start) for d in linker.suggest(iter(TEXTS), count=3) for m in d.mentions]
    assert in_python == [(line["text"], m["start"]) for line in lines for m in line["mentions"]]


def test_it_chooses_among_given_spans_whatever_their_labels(run):
    spans = [{"start": 15, "end": 19, "note": 1}, {"start": 0, "end": 4, "candidates": {"lyon": 1.0}}]
    [line] = run([{"text": TEXTS[2], "mentions": spans}])
    assert [(m["text"], m.get("note"), m.get("candidates")) for m in line["mentions"]] == [
        ("From", None, {"lyon": 1.0}),
        ("Lyon", 1, None),
    ]
    labelled = [spans[0] | {"entity": "dallas"}, spans[1] | {"reject": True}]
    assert run([{"text": TEXTS[2], "mentions": labelled}]) == [line]


def test_out_is_written_and_is_never_an_input(run, tmp_path):
    records = [{"text": TEXTS[2]}]
    assert run(records, "--out", tmp_path / "out.jsonl") == []
    assert [json.loads((tmp_path / "out.jsonl").read_text())] == run(records)
    for name, cause in (("in.jsonl", "also an input"), ("out.csv", "JSON Lines")):
        with pytest.raises(InputError, match=cause):
            run(records, "--out", tmp_path / name)


def test_nothing_to_choose_and_bad_arguments(linker):
    assert linker.suggest([]) == linker.suggest(["", Document("Paris", [])]) == []
    with pytest.raises(InputError, match="count is 0"):
        linker.suggest([Document("Paris", [Mention(0, 5)])], count=0)
    with pytest.raises(InputError, match="many texts"):
        linker.suggest("Paris")
