from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from typer.testing import CliRunner

from ducklink import Document, InputError, Linker, Mention
from ducklink.cli.app import app
from ducklink.embeddings.vectors import QuantisedVectors
from ducklink.kb.store import Store
from ducklink.storage.folder import open_snapshot

HOUSTON = {
    "entities": [{"id": "houston", "name": "Houston", "description": "a port, larger than Dallas"}],
    "edges": [{"subject": "houston", "relation": "located_in", "object": "texas"}],
}


@pytest.fixture
def editable(linker_copy: Path) -> Linker:
    return Linker.load(linker_copy)


def candidates(linker: Linker, name: str) -> list[str]:
    return next(linker.candidates([Document(name, [Mention(0, len(name))])]))[0]


def listed(linker: Linker, name: str, id: str) -> set[str]:
    store = linker.store
    return {*store.values("id", store.take_lists(name, store.find([id])).values)}


def closeness(linker: Linker, one: str, other: str) -> float:
    vectors = QuantisedVectors.of(
        linker.store.take("graph_vectors", linker.store.find([one, other]))
    ).to_float()
    return float(vectors[0] @ vectors[1])


def test_a_new_entity_is_linked_and_lies_among_its_neighbours(editable: Linker) -> None:
    reader = Linker.load(editable.path)
    assert editable.add(HOUSTON).added == 1

    assert [link.entity for link in editable.link("We left Houston for Dallas.")] == ["houston", "dallas"]
    assert listed(editable, "neighbours", "houston") == {"texas", "dallas"}
    assert "houston" in listed(editable, "neighbours", "texas")
    assert closeness(editable, "houston", "austin") > closeness(editable, "houston", "lyon") + 0.3
    editable.compact()
    assert reader.resolve(["houston", "dallas"]) == [None, "dallas"]
    assert reader.link("We left for Dallas.")[0].entity == "dallas"


def test_dense_search_follows_additions_and_removals(editable: Linker) -> None:
    editable.add([{"id": "car", "name": "automobile"}])
    assert "car" in candidates(editable, "motor vehicle")
    editable.compact()
    assert "car" in candidates(editable, "motor vehicle")
    editable.remove("car")
    assert {*candidates(editable, "motor vehicle")}.isdisjoint({"car", None})


def test_an_update_keeps_the_columns_that_it_does_not_give(editable: Linker) -> None:
    before = editable.entity("new-york")
    report = editable.add([{"id": "new-york", "name": "Gotham", "aliases": "Big Apple"}])

    after = editable.entity("new-york")
    assert (report.added, report.updated, after.name) == (0, 1, "Gotham")
    assert {*after.aliases} == {*before.aliases, "Big Apple"}
    assert (after.description, after.popularity, after.types) == (before.description, 8_800_000, ("city",))


def test_another_id_updates_its_entity_but_never_beats_an_own_id(editable: Linker) -> None:
    editable.add([{"id": "lyon", "other_ids": "Q456|dallas"}])
    editable.add([{"id": "Q456", "description": "silk city"}])
    assert editable.entity("lyon").description == "silk city"
    assert editable.resolve(["Q456", "dallas"]) == ["lyon", "dallas"]
    editable.remove("dallas")
    assert editable.resolve(["dallas"]) == ["lyon"]


def test_edges_from_outside_reach_an_entity_once_it_is_added(editable: Linker) -> None:
    editable.add([{"id": "sun", "name": "Sun", "other_ids": "outside:sun"}])
    assert listed(editable, "neighbours", "sun") == {"mercury-planet", "venus"}
    assert closeness(editable, "sun", "venus") > 0.7


def test_a_removed_alias_is_no_longer_cited(editable: Linker) -> None:
    editable.add([{"id": "taco", "name": "Taco", "description": "a dish from the Lone Star State"}])
    assert listed(editable, "cited", "taco") == {"texas"}
    editable.remove(aliases=[{"entity": "texas", "alias": "Lone Star State"}])
    assert not listed(editable, "cited", "taco")
    assert "taco" not in listed(editable, "neighbours", "texas")


def test_labels_outlive_compaction_but_not_a_removal(linker: Linker, tmp_path: Path) -> None:
    labels = {"Xqzzt": "lyon", "Wvrrk": "austin"}
    documents = [
        Document(f"{name} had {number} visitors.", [Mention(0, 5, (id,))])
        for number in range(6)
        for name, id in labels.items()
    ]
    trained = linker.train(documents, out=tmp_path / "trained", threads=1)
    trained.remove("best")
    trained.compact()
    assert {name: candidates(trained, name)[0] for name in labels} == labels

    trained.remove("austin", aliases=[{"entity": "lyon", "alias": "Xqzzt"}])
    assert all(id not in candidates(trained, name) for name, id in labels.items())


def test_compaction_erases_what_was_removed_and_keeps_the_graph_vectors(editable: Linker) -> None:
    editable.add({"edges": [{"subject": "007", "object": "outside:mi6"}]})
    editable.remove("007")
    rows = editable.store.find(["paris-fr", "texas"])
    vectors = editable.store.take("graph_vectors", rows)
    editable.compact()

    stored = b"".join(file.read_bytes() for file in editable.path.glob("parts/[be][ad][si]*/*"))
    assert b"Lamar County" in stored
    for trace in (b"James Bond", b"secret agent", b"mi6", "james bond".encode("utf-16-le")):
        assert trace not in stored
    np.testing.assert_array_equal(editable.store.take("graph_vectors", rows), vectors)
    assert editable.compact() == "There are no edits to merge."


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"entities": [{"id": "nowhere", "description": "x"}]}, "no name: 'nowhere'"),
        (HOUSTON | {"aliases": [{"entity": "nowhere", "alias": "x"}]}, "not in the KB: 'nowhere'"),
        (HOUSTON | {"edges": [{"subject": "nowhere", "object": "texas"}]}, "not in the KB: 'nowhere'"),
    ],
)
def test_an_unknown_id_spoils_the_whole_addition(editable: Linker, tables: Any, message: str) -> None:
    with pytest.raises(InputError, match=message):
        editable.add(tables)
    assert Linker.load(editable.path).version == editable.version


def test_a_removal_that_cannot_be_done_changes_nothing(editable: Linker) -> None:
    with pytest.raises(InputError, match="'nowhere'"):
        editable.remove(["lyon", "nowhere"])
    with pytest.raises(InputError, match="every entity"):
        editable.remove(editable.store.values("id", np.arange(len(editable))))
    with pytest.raises(InputError, match="hold a table of edges"):
        editable.remove(aliases=HOUSTON["edges"])
    report = editable.remove(edges=[{"subject": "lyon", "relation": "twin", "object": "nowhere"}])
    assert "not removed: 1 edge." in str(report)
    assert Linker.load(editable.path).version == editable.version


def test_edits_at_once_lose_nothing_and_readers_see_whole_versions(linker: Linker, linker_copy: Path) -> None:
    def add(number: int) -> None:
        Linker.load(linker_copy).add([{"id": f"{number}{half}", "name": f"Town {number}"} for half in "ab"])

    with ThreadPoolExecutor(4) as pool:
        edits = [pool.submit(add, number) for number in range(4)]
        while not all(edit.done() for edit in edits):
            assert (len(Store(open_snapshot(linker_copy))) - len(linker)) % 2 == 0
            wait(edits, timeout=0.3)
    assert [edit.exception() for edit in edits] == [None] * 4
    assert len(Linker.load(linker_copy)) == len(linker) + 8


def test_the_commands(linker_copy: Path, tmp_path: Path) -> None:
    (tmp_path / "towns.csv").write_text("Code;Title\n0042;Waco\n")
    (tmp_path / "old.csv").write_text("entity,alias\nlyon,Lyons\n")
    steps = [
        (["add", tmp_path / "towns.csv", "--columns", "id=Code,name=Title"], "added: 1, updated: 0"),
        (["remove", "best", "--aliases", tmp_path / "old.csv"], "updated: 1, removed: 1"),
        (["compact"], "26 entities"),
    ]
    for (command, *arguments), expected in steps:
        assert expected in CliRunner().invoke(app, list(map(str, [command, linker_copy, *arguments]))).stdout
    edited = Linker.load(linker_copy)
    assert edited.resolve(["0042", "best"]) == ["0042", None]
    assert edited.entity("lyon").aliases == ()
