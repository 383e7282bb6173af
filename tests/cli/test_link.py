import itertools
import json
import os
import subprocess
import sys

import polars as pl
import pytest
from python_calamine import CalamineWorkbook
from rich.console import Console
from typer.testing import CliRunner

from ducklink.cli.app import app
from ducklink.cli.terminal import show_documents
from ducklink.errors import InputError
from ducklink.formats.corpus.reading import read_documents
from ducklink.pipeline import Pipeline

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


def test_the_threshold_and_unknown_names(run):
    text = "We met Zora Quimby in Dallas."
    outputs = [run("--text", text, *options) for options in ((), ("--unknown",), ("--min-score", 1))]
    assert [entities(*records(output)) for output in outputs] == [["dallas"], [None, "dallas"], []]
    given = json.dumps({"text": "Dallas", "mentions": [{"start": 0, "end": 6}]})
    assert entities(*records(run("--min-score", 1, stdin=given))) == [None]
    with pytest.raises(SystemExit):
        run("--text", text, "--min-score", "35")


@pytest.mark.parametrize("threads", [1, 2])
def test_documents_before_a_broken_line_are_answered(linker, corpus, threads):
    arguments = ["link", str(linker.path), "--threads", str(threads)]
    result = CliRunner().invoke(app, arguments, input=corpus.read_text() + "{broken\n")
    assert len(records(result.stdout)) == 600
    assert "standard input, line 601" in str(result.exception)


def test_links_carry_the_fields_asked_for_beside_the_users_own(run, tmp_path):
    lines = '{"text": "Nothing here.", "uri": "mine"}\n{"text": "We flew to Lyon.", "uri": "also"}'
    fields = "--field", "uri", "--field", "types"
    [mention] = records(run(*fields, stdin=lines))[1]["mentions"]
    assert (mention["uri"], mention["types"]) == ("urn:ducklink:lyon", ["city"])
    assert "types" not in records(run(stdin=lines))[1]["mentions"][0]
    run(*fields, "--out", tmp_path / "out.parquet", stdin=lines)
    rows = pl.read_parquet(tmp_path / "out.parquet").select("uri", "types", "input_uri").rows()
    assert rows == [(None, None, "mine"), ("urn:ducklink:lyon", ["city"], "also")]
    run(*fields, "--out", tmp_path / "out.xlsx", stdin=lines)
    sheet = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python()[2][:5] == [2, 11, 15, "Lyon", "lyon"]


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


@pytest.mark.parametrize(
    ("name", "header", "line", "broken"),
    [
        ("in.jsonl", "", '{{"id": "{}", "text": "Lyon"}}', "{broken"),
        ("in.csv", "id,text\n", "{},Lyon", "a,b,c"),
        ("in.csv", "id,text\n", '{},"Lyon"', 'a,"b'),
    ],
)
def test_a_bad_last_line_keeps_the_finished_work_and_the_earlier_output(
    run, tmp_path, name, header, line, broken
):
    source, out = tmp_path / name, tmp_path / "out.jsonl"
    good = header + "".join(f"{line.format(number)}\n" for number in range(300))
    source.write_text(good + broken)
    out.write_text("earlier")
    out.chmod(0o600)
    with pytest.raises(InputError, match=r"line 30[12]: .*300 documents are kept in .*\.partial"):
        run(source, "--out", out)
    (journal,) = tmp_path.glob("*.partial")
    assert (out.read_text(), journal.stat().st_mode & 0o777) == ("earlier", 0o600)

    journal.write_bytes(journal.read_bytes().replace(b'{"id"', b'{"kept":true,"id"'))
    source.write_text(good + line.format(300))
    run(source, "--out", out)
    found = [(record["id"], "kept" in record) for record in records(out.read_text())]
    assert found == [(str(number), number < 300) for number in range(301)]
    assert (sorted(tmp_path.iterdir()), out.stat().st_mode & 0o777) == ([source, out], 0o600)


def test_a_failed_batch_shifts_no_links_onto_other_documents(run, tmp_path, monkeypatch):
    monkeypatch.setattr("ducklink.batch.splitting.BATCH_CHARACTERS", 50_000)
    names = ["Lyon", "Dallas", "Austin"] * 1000
    (tmp_path / "in.txt").write_text("".join(f"{name} {number}\n" for number, name in enumerate(names)))
    arguments = tmp_path / "in.txt", "--format", "lines", "--threads", 2, "--out", tmp_path / "out.jsonl"
    link = Pipeline.link

    def failing(self, documents, options):
        if any(document.text.endswith(" 2000") for document in documents):
            raise MemoryError
        return link(self, documents, options)

    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "link", failing)
        with pytest.raises(MemoryError):
            run(*arguments)
    (journal,) = tmp_path.glob("*.partial")
    assert 0 < len(records(journal.read_text())) <= 2000
    run(*arguments)
    found = records((tmp_path / "out.jsonl").read_text())
    assert [*map(entities, found)] == [[name.lower()] for name in names]


def test_no_command_writes_over_any_linkers_own_files(linker, linker_copy, corpus, tmp_path):
    (tmp_path / "edges.txt").write_text("1 2\n2 3\n")
    (tmp_path / "link.html").symlink_to(linker_copy / "ducklink.json")
    own = [linker_copy / "ducklink.json", tmp_path / "link.html", next(linker_copy.glob("parts/*/*.json"))]
    commands = [
        ["link", linker.path, corpus, "--out"],
        ["evaluate", linker.path, corpus, "--report"],
        ["embed", tmp_path / "edges.txt", "--out"],
    ]
    for command, out in itertools.product(commands, [*own, linker_copy / "parts" / "new.txt"]):
        result = CliRunner().invoke(app, [*map(str, command), str(out)])
        assert "linker's folder" in str(result.exception)


def test_a_file_of_the_users_own_in_a_linkers_folder_may_be_written_again(run, linker_copy):
    for text in ("Lyon", "Dallas"):
        run("--text", text, "--out", linker_copy / "out.jsonl")
    assert entities(*records((linker_copy / "out.jsonl").read_text())) == ["dallas"]


def test_the_encoding_of_files_and_pipes_can_be_named(run, tmp_path):
    (tmp_path / "in.csv").write_bytes("text\nZürich\n".encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        run(tmp_path / "in.csv")
    piped = run("--encoding", "cp1252", stdin="Zürich".encode("cp1252"))
    assert [*map(entities, records(run(tmp_path / "in.csv", "--encoding", "cp1252") + piped))] == [
        ["zurich"]
    ] * 2


def test_a_killed_run_resumes_only_if_nothing_changed(run, linker, corpus, tmp_path):
    out = tmp_path / "out.jsonl"
    killed = subprocess.run(
        [sys.executable, "-c", DIE_MIDWAY + MAIN, "link", linker.path, corpus, "--out", out]
    )
    assert (killed.returncode != 0, out.exists()) == (True, False)
    (journal,) = tmp_path.glob("*.partial")
    # A mark that only a resumed run can carry over, and a last line cut short.
    left = journal.read_bytes().replace(b'{"id":"0",', b'{"id":"0","kept":true,')[:-7]
    (digests,) = tmp_path.glob(".*.inputs")
    digested = digests.read_bytes()

    def rerun(*options):
        journal.write_bytes(left)
        digests.write_bytes(digested)
        run(corpus, "--out", out, *options)
        found = records(out.read_text())
        assert [record["id"] for record in found] == [str(n) for n in range(600)]
        assert sorted(tmp_path.iterdir()) == [corpus, out]
        return "kept" in found[0]

    assert rerun()
    assert not rerun("--top-k", 1)
    assert not rerun("--min-score", 0.5)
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
