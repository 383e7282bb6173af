import json
import shutil
from pathlib import Path
from typing import Any

import polars as pl
import pytest
from typer.testing import CliRunner

from ducklink import InputError, Linker
from ducklink.cli.app import app
from ducklink.errors import LinkerFolderError
from ducklink.kb.base import BaseWriter
from ducklink.storage.draft import drafting
from ducklink.weights import SHIPPED
from tests.kb_contents import edges_of, files_holding, kb_of
from tests.saved_linkers import edit
from tests.storage.test_verification import flip


class Sources:
    """The tiny KB's tables, to change between builds."""

    def __init__(self, folder: Path) -> None:
        self.entities = {row["id"]: row for row in _rows(folder / "entities.csv")}
        self.edges, self.relations = _rows(folder / "edges.csv"), _rows(folder / "relations.csv")

    def build(self, linker: Linker, **options: Any) -> Linker:
        tables = {"entities": [*self.entities.values()], "edges": self.edges, "relations": self.relations}
        return Linker.build(tables, out=linker.path, threads=1, **options)


def _rows(path: Path) -> list[dict[str, Any]]:
    return pl.read_csv(path, infer_schema=False).to_dicts()


@pytest.fixture
def sources(kb_folder: Path) -> Sources:
    return Sources(kb_folder)


def nickname(linker: Linker) -> str | None:
    """Only the labels say that this is Dallas."""
    links = linker.link("From Paris we drove to Big Onion today .")
    return next((link.entity for link in links if link.text == "Big Onion"), None)


def test_labels_and_compacted_edits_outlast_repeated_rebuilds(trained: Linker, sources: Sources) -> None:
    edit(trained)
    trained.compact()
    kb = kb_of(trained)
    for _ in range(2):
        rebuilt = sources.build(trained)
        assert (kb_of(rebuilt), nickname(rebuilt)) == (kb, "dallas")
    assert "Edits kept: entities added: 1, updated: 3, removed: 1." in rebuilt.report
    assert "Training kept: the hybrid method, with 60 labels." in rebuilt.report


def test_fresh_discards_labels_and_edits(trained: Linker, kb_folder: Path, encoder: Path) -> None:
    edit(trained)
    options = ["--out", trained.path, "--fresh", "--encoder", encoder]
    assert CliRunner().invoke(app, [*map(str, ["build", kb_folder, *options])]).exit_code == 0
    fresh = Linker.load(trained.path)
    assert (fresh.resolve(["houston", "austin"]), nickname(fresh)) == ([None, "austin"], None)


def test_an_edit_stands_until_the_sources_agree(trained: Linker, sources: Sources) -> None:
    trained.add([{"id": "lyon", "description": "silk city"}, {"id": "waco", "name": "Waco"}])
    sources.entities["lyon"] |= {"description": "a city of food", "popularity": "7"}
    sources.edges.append({"subject": "waco", "relation": "located_in", "object": "texas"})
    rebuilt = sources.build(trained)
    assert (rebuilt.entity("lyon").description, rebuilt.entity("lyon").popularity) == ("silk city", 7)
    assert "had been edited: the description of 'lyon'" in rebuilt.report
    assert ("waco", "located_in", "texas") in edges_of(rebuilt)

    rebuilt.add([{"id": "lyon", "description": "a city of food"}])
    sources.entities["lyon"]["description"] = "on two rivers"
    sources.entities["waco"] = {"id": "waco", "name": "Waco"}
    rebuilt = sources.build(trained)
    assert rebuilt.entity("lyon").description == "on two rivers"
    assert "The sources now hold the edits to 1 entity" in rebuilt.report
    sources.entities["waco"]["name"] = "Waco City"
    assert sources.build(trained).entity("waco").name == "Waco City"


def test_labels_and_edits_wait_for_an_entity_that_leaves(trained: Linker, sources: Sources) -> None:
    trained.add([{"id": "dallas", "aliases": "Big D"}])
    dallas = sources.entities.pop("dallas")
    rebuilt = sources.build(trained)
    assert nickname(rebuilt) is None
    for note in ("No longer in the KB: 1 entity, 'dallas'", "no longer apply", "lacks 'dallas': 6 labels"):
        assert note in rebuilt.report

    sources.entities |= {"a": {"id": "a", "name": "Abilene"}}
    rebuilt = sources.build(trained)
    assert (rebuilt.store.rows, nickname(rebuilt), rebuilt.seen(["a"])) == (len(trained), None, [False])
    sources.entities["dallas"] = dallas
    rebuilt = sources.build(trained)
    assert (nickname(rebuilt), rebuilt.entity("dallas").aliases) == ("dallas", ("Big D",))


@pytest.mark.parametrize("comes_back", [True, False])
def test_what_waits_is_restored_by_add_and_erased_by_remove(
    trained: Linker, sources: Sources, comes_back: bool
) -> None:
    trained.add([{"id": "dallas", "name": "Dallas City", "aliases": "Qwertyville"}])
    dallas = sources.entities.pop("dallas")
    rebuilt = sources.build(trained)
    if comes_back:
        assert "6 labels went to" in str(rebuilt.add([dallas]))
        assert nickname(rebuilt) == "dallas"
        dallas = sources.build(trained).entity("dallas")
        assert (dallas.name, dallas.aliases) == ("Dallas", ("Qwertyville",))
    else:
        assert "Erased what was kept for 'dallas'" in str(rebuilt.remove("dallas"))
        assert files_holding(rebuilt.path, "big onion", "qwertyville") == []


@pytest.mark.parametrize("successor", ["Q16557", "texas"])
def test_labels_follow_an_id_that_becomes_another_id(
    trained: Linker, sources: Sources, successor: str
) -> None:
    trained.add([{"id": "dallas", "name": "Dallas City"}])
    dallas = sources.entities.pop("dallas")
    sources.entities[successor] = sources.entities.get(successor, dallas) | {
        "id": successor,
        "other_ids": "dallas",
    }
    rebuilt = sources.build(trained)
    assert nickname(rebuilt) == successor
    # An entity that takes another in does not take its edits.
    assert rebuilt.entity(successor).name == ("Texas" if successor == "texas" else "Dallas City")
    if successor == "texas":
        assert rebuilt.remove("dallas").removed == 0


def test_another_kb_is_refused_even_if_it_has_the_same_ids(trained: Linker, sources: Sources) -> None:
    trained.remove("best", "of", "police")
    for ids in (sources.entities, range(40), range(2)):
        with pytest.raises(InputError, match=r"another knowledge base.*--fresh"):
            Linker.build([{"id": id, "name": f"Gene {n}"} for n, id in enumerate(ids)], out=trained.path)
    assert Linker.load(trained.path).version == trained.version
    sources.entities = {id: sources.entities[id] for id in ("dallas", "paris-tx")}
    assert nickname(sources.build(trained)) == "dallas"


def test_training_is_not_kept_under_another_encoder(
    linker_copy: Path, sources: Sources, encoder: Path
) -> None:
    linker = Linker.load(linker_copy)
    with drafting(linker_copy) as draft:
        draft.keep_rest(linker.store.snapshot)
        draft.publish({**linker.store.snapshot.settings, "preset": "default"})
    with pytest.raises(InputError, match=r"another encoder.*--fresh"):
        sources.build(linker, encoder=encoder)


def test_an_untrained_linker_gets_the_shipped_weights(
    untrained: Linker, sources: Sources, encoder: Path
) -> None:
    untrained.remove("best")
    snapshot = untrained.store.snapshot
    with drafting(untrained.path) as draft:
        draft.keep_rest(snapshot.with_parts(ranker=snapshot.parts["ranker"].with_json("old.json", 1)))
        draft.publish(snapshot.settings)
    rebuilt = sources.build(untrained, encoder=encoder)
    assert {*rebuilt.store.snapshot.parts["ranker"].files} == {f.name for f in (SHIPPED / "ranker").iterdir()}
    assert len(rebuilt) == rebuilt.store.rows == 25


def test_an_interrupted_rebuild_resumes_with_its_edits(
    trained: Linker, kb_folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def stop(_: BaseWriter) -> None:
        raise KeyboardInterrupt

    edit(trained)
    with monkeypatch.context() as patch:
        patch.setattr(BaseWriter, "_graph", stop)
        with pytest.raises(KeyboardInterrupt):
            Linker.build(kb_folder, out=trained.path, threads=1)
    with monkeypatch.context() as patch:
        patch.delattr(BaseWriter, "_records")
        Linker.build(kb_folder, out=trained.path, threads=1)
    assert kb_of(Linker.build(kb_folder, out=trained.path, threads=1)) == kb_of(trained)


def test_a_damaged_linker_is_only_replaced_unasked_if_it_had_nothing_to_keep(
    trained: Linker, untrained: Linker, sources: Sources, encoder: Path
) -> None:
    for linker in (trained, untrained):
        next(linker.path.glob("parts/base-*/entities.arrow")).unlink()
    assert len(sources.build(untrained, encoder=encoder)) == 26
    with pytest.raises(LinkerFolderError, match=r"entities\.arrow is missing.*--fresh"):
        sources.build(trained)
    (trained.path / "ducklink.json").write_text("{")
    assert len(sources.build(trained, encoder=encoder, fresh=True)) == 26


def test_a_build_repairs_what_it_writes_anew_and_takes_over_nothing_damaged(
    trained: Linker, sources: Sources
) -> None:
    flip(next(trained.path.glob("parts/base-*/usage.npy")))
    rebuilt = sources.build(trained)
    assert (rebuilt.verify().notes, nickname(rebuilt)) == ((), "dallas")
    rebuilt.remove("best")
    flip(next(trained.path.glob("parts/precedents-*/precedents.outcomes.npy")))
    for write in (rebuilt.compact, lambda: sources.build(trained)):
        with pytest.raises(LinkerFolderError, match=r"precedents\.outcomes\.npy is damaged"):
            write()


def test_an_export_builds_the_same_kb_and_its_labels_train(
    trained: Linker, tmp_path: Path, encoder: Path
) -> None:
    edit(trained)
    odd = {"id": "a|b", "name": '="1"\n2', "aliases": ["x|y", '["z"]'], "popularity": 1.2e-10, "uri": "urn:x"}
    trained.add([odd])
    out = tmp_path / "export"
    for _ in range(2):
        result = CliRunner().invoke(app, ["export", str(trained.path), "--out", str(out)])
        assert "27 entities" in result.stdout
    copy = Linker.build(out, out=tmp_path / "copy", encoder=encoder, threads=1)
    assert kb_of(copy) == kb_of(trained)
    line = json.loads((out / "labels.jsonl").read_text().splitlines()[0])
    assert (line["text"], line["mentions"][0]["entity"], line["documents"]) == ("Big Onion", "dallas", 6)
    again = copy.train(out / "labels.jsonl", out=copy.path, config={"folds": 2, "steps": 5}, threads=1)
    assert again.search("Big Onion")[0].id == "dallas"


def test_an_export_keeps_iris_and_needs_only_entities(tmp_path: Path, encoder: Path) -> None:
    one = Linker.build([{"id": "a b", "name": "A"}], out=tmp_path / "one", base_iri="x:", encoder=encoder)
    one.export(tmp_path / "export")
    assert (
        Linker.build(tmp_path / "export", out=tmp_path / "two", encoder=encoder).entity("a b").uri
        == "x:a%20b"
    )


def test_an_export_replaces_nothing_but_an_untouched_export(
    untrained: Linker, kb_folder: Path, tmp_path: Path
) -> None:
    untrained.export(tmp_path / "export")
    (tmp_path / "export" / "edges.parquet").write_text("mine")
    for out in (tmp_path / "export", shutil.copytree(kb_folder, tmp_path / "kb"), untrained.path):
        with pytest.raises(InputError, match="left alone"):
            untrained.export(out)
    assert (tmp_path / "export" / "edges.parquet").read_text() == "mine"
