import re

import pytest
from typer.testing import CliRunner

from ducklink import Linker
from ducklink.cli.app import app
from ducklink.cli.demo_kb import demo_linker
from ducklink.errors import LinkerFolderError


def test_the_demo_tells_two_parises_apart_and_builds_only_once(tmp_path, monkeypatch):
    # Saving a source file while the test runs would otherwise call for a second build.
    monkeypatch.setattr("ducklink.cli.demo_kb._recipe", lambda: "this release")
    command = ["demo", "--out", str(tmp_path / "places")]
    shown = CliRunner().invoke(app, command, env={"COLUMNS": "160"}, catch_exceptions=False).stdout
    answers = re.findall(r"^  → [\d.]+  Paris  (.+?)  \d+$", shown, re.MULTILINE)
    assert answers == ["city in Texas, United States", "capital city in France"]
    assert "Paris → state → Texas" in shown
    built = Linker.load(tmp_path / "places")
    assert len(built) > 25_000
    assert demo_linker(tmp_path / "places").version == built.version


def test_another_linker_is_left_alone(linker_copy):
    with pytest.raises(LinkerFolderError, match="another linker"):
        demo_linker(linker_copy)
