import json

import pytest
from typer.testing import CliRunner

from ducklink import Linker
from ducklink.cli.app import app
from ducklink.errors import InputError

PUBTATOR = """1|t|From Dallas to Lyon and Qwzx.
1\t5\t11\tDallas\tCity\tdallas
1\t15\t19\tLyon\tCity\taustin
1\t24\t28\tQwzx\tCity\t-1
"""


@pytest.fixture
def run(linker):
    def invoke(*arguments):
        command = ["evaluate", str(linker.path), *map(str, arguments)]
        return CliRunner().invoke(app, command, catch_exceptions=False).stdout

    return invoke


@pytest.fixture
def gold(tmp_path):
    (tmp_path / "gold.txt").write_text(PUBTATOR)
    return tmp_path / "gold.txt"


@pytest.mark.parametrize(("given", "accuracy_nil"), [("spans", 66.7), ("text", 33.3)])
def test_one_json_object_per_file(run, gold, given, accuracy_nil):
    first, second = map(json.loads, run(gold, gold, "--json", "--given", given).splitlines())
    assert first == second
    expected = {"file": str(gold), "mentions": 3, "in_kb": 2, "accuracy": 50, "accuracy_nil": accuracy_nil}
    assert {key: first[key] for key in expected} == expected


def test_against_and_the_report(run, gold, tmp_path):
    (tmp_path / "entities.csv").write_text("id,name\ndallas,Dallas\naustin,Lyon\n")
    other = Linker.build(tmp_path / "entities.csv", out=tmp_path / "other", threads=1)
    output = run(gold, "--no-nil", "--against", other.path, "--report", tmp_path / "report.html")
    assert "'Lyon': lyon here, austin there; label austin" in output
    assert "lead is -50.0" in output
    assert "Dallas to <mark>Lyon</mark> and" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_errors_name_the_file(run, gold, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    with pytest.raises(InputError, match=r"empty\.jsonl: There is no document"):
        run(tmp_path / "empty.jsonl")
    with pytest.raises(InputError, match=r"gold\.txt: This file is also an input"):
        run(gold, "--report", gold)


def test_the_threshold_and_unknown_names(run, gold):
    assert json.loads(run(gold, "--json", "--min-score", 1))["accuracy"] == 0
    assert json.loads(run(gold, "--json", "--given", "text", "--unknown"))["nil_recall"] == 100
    assert "NIL recall" in run(gold, "--given", "text", "--unknown")
    with pytest.raises(InputError, match="--given text"):
        run(gold, "--unknown")
