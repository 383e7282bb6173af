import json
import os
import subprocess
import sys

import polars as pl
import pytest
from rich.console import Console
from typer.testing import CliRunner

from ducklink.cli.app import app
from ducklink.cli.terminal import show_documents
from ducklink.errors import InputError
from ducklink.formats.corpus.reading import read_documents

TEXT = "From Paris we drove to Dallas, Texas."
MAIN = "from ducklink.cli.app import main; main()"
DIE_MIDWAY = """
import itertools, os
from ducklink import Linker
link_many = Linker.link_many
def dying(*arguments, **options):
    yield from itertools.islice(link_many(*arguments, **options), 200)
    os.kill(os.getpid(), 9)
Linker.link_many = dying
"""


@pytest.fixture
def run(linker):
    def invoke(*arguments, stdin=None):
        result = CliRunner().invoke(app, ["link", str(linker.path), *map(str, arguments)], input=stdin)
        if result.exception:
            raise result.exception
        return result.stdout

    return invoke


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "in.jsonl"
    path.write_text("".join(json.dumps({"id": str(n), "text": TEXT}) + "\n" for n in range(600)))
    return path


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def entities(record):
    return [mention["entity"] for mention in record["mentions"]]


def test_an_argument_a_pipe_and_python_give_the_same_links(run, linker):
    expected = [link.entity for link in linker.link(TEXT)]
    assert expected == ["paris-tx", "dallas", "texas"]
    for output in (run("--text", TEXT), run(stdin=TEXT), run(stdin=json.dumps({"text": TEXT}))):
        assert [*map(entities, records(output))] == [expected]
    assert run(stdin="") == ""


def test_given_spans_keep_their_order_and_their_fields(run):
    mentions = [
        {"start": 23, "end": 29, "entity": "ignored", "note": 1},
        {"start": 5, "end": 10, "candidates": {}},
    ]
    lines = [{"id": "a", "text": TEXT, "mentions": mentions, "year": 1984}, {"text": TEXT, "mentions": []}]
    first, second = records(run(stdin="\n".join(map(json.dumps, lines))))
    assert (first["id"], first["year"], first["mentions"][0]["note"]) == ("a", 1984, 1)
    assert (entities(first), entities(second)) == (["dallas", None], [])


def test_options_reach_the_linker(run):
    (record,) = records(run("--text", TEXT, "--type", "city", "--top-k", 2, "--no-nil", "--threads", 1))
    assert "texas" not in entities(record)
    assert {item["entity"] for item in record["mentions"][0]["alternatives"]} == {"paris-fr", "paris-tx"}


@pytest.mark.parametrize("threads", [1, 2])
def test_documents_before_a_broken_line_are_answered(linker, corpus, threads):
    arguments = ["link", str(linker.path), "--threads", str(threads)]
    result = CliRunner().invoke(app, arguments, input=corpus.read_text() + "{broken\n")
    assert len(records(result.stdout)) == 600
    assert "standard input, line 601" in str(result.exception)


def test_a_table_of_names_comes_back_as_a_table(run, tmp_path):
    (tmp_path / "in.csv").write_text("city;state\nDallas;Texas\n;Ohio\nLyon;France\n")
    run(tmp_path / "in.csv", "--name-column", "city", "--out", tmp_path / "out.parquet")
    rows = pl.read_parquet(tmp_path / "out.parquet").select("city", "state", "entity").rows()
    assert rows == [("Dallas", "Texas", "dallas"), (None, "Ohio", None), ("Lyon", "France", "lyon")]


def test_nif_output_names_entities_that_the_linker_knows_again(run, linker, tmp_path):
    run("--text", TEXT, "--out", tmp_path / "out.ttl.gz")
    (document,) = read_documents([tmp_path / "out.ttl.gz"])
    assert linker.resolve([m.gold[0] for m in document.mentions]) == ["paris-tx", "dallas", "texas"]


def test_the_output_never_replaces_an_input_or_the_linker(run, linker, corpus, tmp_path):
    before = corpus.read_bytes()
    os.link(corpus, tmp_path / "alias.jsonl")
    for source, out in ((corpus, corpus), (corpus, tmp_path / "alias.jsonl"), (tmp_path, corpus)):
        with pytest.raises(InputError, match="also an input"):
            run(source, "--out", out)
    with pytest.raises(InputError, match="linker's folder"):
        run(corpus, "--out", linker.path / "ducklink.json")
    assert corpus.read_bytes() == before


def test_bad_input_leaves_an_earlier_output_whole(run, tmp_path):
    (tmp_path / "out.jsonl").write_text("earlier")
    with pytest.raises(InputError):
        run("--out", tmp_path / "out.jsonl", stdin='{"text": "Paris"}\n{')
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_killed_run_resumes_only_if_nothing_changed(run, linker, corpus, tmp_path):
    out = tmp_path / "out.jsonl"
    killed = subprocess.run(
        [sys.executable, "-c", DIE_MIDWAY + MAIN, "link", linker.path, corpus, "--out", out]
    )
    assert (killed.returncode != 0, out.exists()) == (True, False)
    (journal,) = tmp_path.glob("*.partial")
    # A mark that only a resumed run can carry over, and a last line cut short.
    left = journal.read_bytes().replace(b'{"id":"0",', b'{"id":"0","kept":true,')[:-7]

    def rerun(*options):
        journal.write_bytes(left)
        run(corpus, "--out", out, *options)
        found = records(out.read_text())
        assert [record["id"] for record in found] == [str(n) for n in range(600)]
        assert sorted(tmp_path.iterdir()) == [corpus, out]
        return "kept" in found[0]

    assert rerun()
    assert not rerun("--top-k", 1)
    corpus.write_text(corpus.read_text().replace("drove", "raced"))
    assert not rerun()


def test_a_closed_pipe_is_quiet_and_nothing_heavy_is_imported(linker, corpus):
    heavy = "{'polars', 'torch', 'lxml', 'pyoxigraph', 'jinja2', 'scipy.linalg'}"
    check = (
        f"import atexit, sys; atexit.register(lambda: print(*{heavy} & {{*sys.modules}}, file=sys.stderr)); "
    )
    command = [sys.executable, "-c", check + MAIN, "link", linker.path, corpus]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["id"] == "0"
        process.stdout.close()
        assert (process.stderr.read().strip(), process.wait()) == (b"", 0)


def test_the_terminal_shows_a_text_without_obeying_it():
    mention = {"start": 0, "end": 5, "text": "Paris", "entity": "[/p]", "name": "\x1b[2J", "score": 0.875}
    console = Console(width=80, color_system=None)
    with console.capture() as capture:
        show_documents([{"text": "Paris [bold]\x1b]0;x\x07", "mentions": [mention]}], console)
    assert all(part in capture.get() for part in ("Paris [bold]", "[/p]", "0.88"))
    assert "\x1b" not in capture.get()


@pytest.mark.parametrize("text", [TEXT, TEXT * 20])
def test_a_text_in_the_place_of_a_file_is_pointed_to_its_option(run, text):
    with pytest.raises(InputError, match="put --text before"):
        run(text)
