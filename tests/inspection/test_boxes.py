import json
import re

import pytest
from typer.testing import CliRunner

from ducklink import InputError
from ducklink.cli.app import app
from ducklink.methods.duck.analysis import BoxSpace
from tests.inspection.boxed import with_boxes


def test_an_untrained_linker_has_relatives_but_no_boxes(linker):
    portrait = linker.portrait("france")
    assert [relative.entity.id for relative in portrait.similar_relations] == ["texas"]
    assert (
        portrait.boxes == portrait.missing_relations == linker.explain("Paris", focus=(0, 5))[0].boxes == []
    )
    with pytest.raises(InputError, match="has no boxes"):
        linker.near_box("country")


def test_duck_gets_scores_and_boxes_but_no_evidence(linker):
    text, boxed = "The probe flew past Mercury.", with_boxes(linker)
    [explanation] = boxed.explain(text, focus=(20, 27))
    near = BoxSpace.load(boxed.store).boxes_near_mention(text, 20, 27, 5)
    assert (
        [(box.name, box.distance) for box in explanation.boxes] == [(b.name, b.distance) for b in near] != []
    )
    assert explanation.cases
    assert not any(case.evidence or case.reasons for case in explanation.cases)


def test_the_command_shows_an_entitys_boxes_and_a_boxs_entities(linker):
    def shown(*arguments):
        command = ["inspect", str(with_boxes(linker).path), *arguments]
        return CliRunner().invoke(app, command, env={"COLUMNS": "160"}, catch_exceptions=False).stdout

    boxes, missing = shown("dallas").partition("Nearest boxes")[2].split("Relations that may be missing")
    assert re.search(r"located in *\n", boxes)
    assert re.search(r"orbits +not stated", missing + boxes)
    assert "located in" not in missing
    members = map(json.loads, shown("--box", "located_in", "--top-k", "99", "--json").splitlines())
    assert {one["entity"]["id"] for one in members if one["stated"]} == {"paris-tx", "dallas", "austin"}
    assert shown("--box", "located in", "--top-k", "99").count("not stated") == len(linker) - 3
