import json
import subprocess
import sys
import tomllib

import pytest

from tests.tiny_kb import write_tiny_kb


def ducklink(*arguments):
    program = [sys.executable, "-m", "ducklink"]
    return subprocess.run([*program, *map(str, arguments)], capture_output=True, text=True, check=False)


def test_a_newcomer_builds_trains_and_links(tmp_path):
    kb = write_tiny_kb(tmp_path / "kb")
    (kb / "aliases.csv").write_text("entity,alias\nlyon,Lugdunum\natlantis,Lost City\nmu,Mu\n")
    built = ducklink("build", kb, "--out", tmp_path / "linker")
    assert "26 entities" in built.stdout
    assert "2 aliases were left out" in built.stdout

    mention = {"start": 11, "end": 16, "entity": "dallas"}
    lines = [
        json.dumps({"text": f"We flew to Big D on day {day}.", "mentions": [mention]}) for day in range(20)
    ]
    (tmp_path / "labels.jsonl").write_text("\n".join(lines))
    (tmp_path / "quick.toml").write_text("steps = 100")
    options = ("--train", tmp_path / "labels.jsonl", "--config", tmp_path / "quick.toml")
    trained = ducklink("train", tmp_path / "linker", *options, "--out", tmp_path / "trained")
    assert "20 mentions in 20 documents" in trained.stdout

    linked = ducklink("link", tmp_path / "trained", "--text", "She flew to Big D on Monday.")
    assert [(m["text"], m["entity"]) for m in json.loads(linked.stdout)["mentions"]] == [("Big D", "dallas")]


@pytest.mark.parametrize(
    ("content", "message"),
    [("id,description\n1,thing\n", "name"), ("id,name\n1,One\n1,Uno\n", "line 3")],
)
def test_a_bad_table_is_one_error_that_names_the_file(tmp_path, content, message):
    (tmp_path / "entities.csv").write_text(content)
    result = ducklink("build", tmp_path / "entities.csv", "--out", tmp_path / "linker")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "entities.csv" in result.stderr
    assert message in result.stderr
    assert not (tmp_path / "linker").exists()


def test_the_version_is_the_projects(request):
    project = tomllib.loads((request.config.rootpath / "pyproject.toml").read_text())["project"]
    assert ducklink("--version").stdout == f"ducklink {project['version']}\n"


def test_a_report_survives_an_output_that_is_not_utf8(linker, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "Z?rich" in ducklink("inspect", linker.path, "zurich").stdout
