"""Folders that the first release saved must open whole in every later one."""

import json
from collections import Counter
from collections.abc import Callable
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pytest

from ducklink import Linker, verify
from ducklink.errors import LinkerFolderError
from ducklink.storage.folder import FORMAT, read_manifest
from tests.kb_contents import edges_of, files_holding, kb_of
from tests.marking import marked
from tests.saved_linkers import CONFIGS, TRAIN, UNSEEN, edit
from tests.tiny_kb import EDGES, ENTITIES

Saved = Callable[[str], Linker]

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="needs the train extra")

KINDS = ["untrained", *CONFIGS]
NAMES = [*KINDS, *(f"{kind}-edited" for kind in KINDS), "hybrid-compacted", "transformer"]
_ONE_STEP = {"steps": 1, "warmup": 0}
BRIEFLY: dict[str, dict[str, Any]] = {
    "hybrid": {"steps": 10},
    "duck": {"fine_tuning": _ONE_STEP},
    "feedforward": {"max_steps": 5},
    "end2end": {"max_steps": 2},
}


def expected_kb(*, edited: bool) -> tuple[dict[str, Any], set[Any]]:
    entities = {
        id: [name, description, {*aliases.split("|")} - {""}, popularity, (kind,), ()]
        for id, name, description, aliases, popularity, kind in ENTITIES
    }
    edges = {(subject, kind, to.replace("outside:", "outside outside:")) for subject, kind, to in EDGES}
    if edited:
        del entities["austin"]
        entities["houston"] = ["Houston", "large city in Texas", {"Space City"}, None, (), ()]
        entities["lyon"] = ["Lyon", "silk city of France", set(), 510_000, ("city",), ("Q456",)]
        entities["dallas"][2] = {"Big D"}
        edges = {edge for edge in edges if "austin" not in edge and "spouse" not in edge}
        edges |= {("houston", "located_in", "texas"), ("dallas", "twin", "outside outside:brno")}
    return entities, edges


def held_kb(linker: Linker) -> tuple[dict[str, Any], set[Any]]:
    entities = {
        id: [e.name, e.description, {*e.aliases}, e.popularity, e.types, e.other_ids]
        for id, (e, _) in kb_of(linker)["entities"].items()
    }
    return entities, edges_of(linker)


def held_labels(linker: Linker, out: Path) -> dict[tuple[str, str], int]:
    if not linker.export(out).labels:
        return {}
    lines = map(json.loads, (out / "labels.jsonl").read_text().splitlines())
    return {(line["text"], line["mentions"][0]["entity"]): line["documents"] for line in lines}


def answers(linker: Linker) -> list[list[str | None]]:
    return [[link.entity for link in links] for links in linker.link_many(UNSEEN, nil=False, threads=1)]


def files_of(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


@pytest.mark.parametrize("name", NAMES)
def test_a_folder_opens_whole_and_links_as_it_did_without_a_write(
    format_1: Path, name: str, tmp_path: Path
) -> None:
    before, edited = files_of(format_1 / name), "-" in name
    linker = Linker.load(format_1 / name)
    assert held_kb(linker) == expected_kb(edited=edited)
    labels = Counter((d.text[m.start : m.end], m.gold[0]) for d in TRAIN for m in d.mentions)
    kept = {pair: n for pair, n in labels.items() if not (edited and pair[1] == "austin")}
    assert held_labels(linker, tmp_path / "export") == ({} if name.startswith("untrained") else kept)

    # Where the release was right, so is this one.
    then, gold = json.loads((format_1 / "answers.json").read_text())[name], [d.mentions for d in UNSEEN]
    for old, new, mentions in zip(then, answers(linker), gold, strict=True):
        assert all(n == o for o, n, m in zip(old, new, mentions, strict=True) if o in m.gold)
    assert files_of(format_1 / name) == before


@pytest.mark.parametrize("kind", KINDS)
def test_a_rebuild_keeps_the_edits_and_the_training(
    saved: Saved, format_1: Path, kind: str, tmp_path: Path
) -> None:
    linker = saved(f"{kind}-edited")
    kb, labels, links = kb_of(linker), held_labels(linker, tmp_path / "export"), answers(linker)
    # An id that sorts first would shift every row of a new build.
    rebuilt = Linker.build(format_1 / "kb", [{"id": "0", "name": "Zero"}], out=linker.path, threads=1)
    assert rebuilt.entity("0").name == "Zero"
    assert (rebuilt.method, held_labels(rebuilt, tmp_path / "export")) == (linker.method, labels)
    assert kind == "untrained" or answers(rebuilt) == links
    rebuilt.remove("0")
    assert kb_of(rebuilt) == kb


@pytest.mark.parametrize("method", CONFIGS)
def test_a_folder_is_edited_trained_further_and_erased(saved: Saved, method: str) -> None:
    linker = saved(method)
    edit(linker)
    manifest = read_manifest(linker.path)
    assert (manifest["format"], manifest["writer"]) == (FORMAT, version("ducklink"))
    assert held_kb(linker) == expected_kb(edited=True)
    assert {part.name for part in (linker.path / "parts").iterdir()} == {*manifest["parts"].values()}

    # Enough patients to give the doctor a box of her own.
    patients = ("lyon", "dallas", "venus", "seine", "who", "007")
    doctor = {"id": "Jane_Qwertyson", "name": "Jäne Qwertyson", "aliases": "Dr Zxcvb", "other_ids": "poiuy"}
    edges = [{"subject": id, "relation": "sees", "object": "poiuy"} for id in patients]
    linker.add({"entities": [doctor], "edges": edges})
    texts = ["[Jäne Qwertyson|poiuy] is in [Lyon|lyon] .", "We met [Asdfgh|poiuy] in [Texas|texas] ."]
    labels = [marked(f"{number} : {text}") for number in range(4) for text in texts]
    config = CONFIGS[method] | BRIEFLY[method]
    linker = linker.train(labels, labels[:2], out=linker.path, method=method, config=config, threads=1)
    assert linker.seen(["dallas", "poiuy"]) == [method != "duck"] * 2
    assert files_holding(linker.path, "asdfgh")

    linker.remove("Jane_Qwertyson")
    linker.compact(threads=1)
    assert files_holding(linker.path, "qwertyson", "zxcvb", "poiuy", "asdfgh", "bat town") == []
    assert held_kb(linker) == expected_kb(edited=True)
    assert linker.link("We flew to Houston.", spans=[(11, 18)], nil=False)[0].entity == "houston"
    linker.verify()


def test_compacted_additions_are_kept_and_the_rest_is_reported(saved: Saved, format_1: Path) -> None:
    rebuilt = Linker.build(format_1 / "kb", out=saved("hybrid-compacted").path, threads=1)
    assert rebuilt.entity("houston").aliases == ("Space City",)
    assert ("houston", "located_in", "texas") in edges_of(rebuilt)
    assert "An earlier release removed 1 entity" in rebuilt.report
    assert "earlier release" not in Linker.build(format_1 / "kb", out=rebuilt.path, threads=1).report


def test_compact_upgrades_and_erases_what_the_release_left_behind(saved: Saved) -> None:
    linker = saved("hybrid-compacted")
    assert files_holding(linker.path, "bat town")
    assert f"now has format {FORMAT}" in linker.compact()
    assert files_holding(linker.path, "bat town") == []


def test_verify_says_what_it_could_not_check(saved: Saved) -> None:
    linker = saved("hybrid")
    assert "Only the size and a sample" in str(verify(linker.path))
    linker.remove("best")
    assert "dates from the upgrade" in str(verify(linker.path))


def test_training_is_repeated_into_an_old_output_unless_that_was_edited(saved: Saved) -> None:
    source, config = saved("untrained"), {"folds": 2, "steps": 5}
    with pytest.raises(LinkerFolderError, match="left alone"):
        source.train(TRAIN, out=saved("duck-edited").path, config=config)
    assert source.train(TRAIN[:2], out=saved("duck").path, config=config, threads=1).method == "hybrid"
