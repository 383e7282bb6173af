from pathlib import Path

import pytest
from typer.testing import CliRunner

from ducklink import InputError, Linker
from ducklink.cli.app import app
from ducklink.lifecycle.labels import HeldLabels
from tests.kb_contents import edges_of, files_holding
from tests.marking import marked

MERGED = [{"id": "A1", "name": "Old record"}, {"id": "B2", "name": "Merged record", "other_ids": "A1|Z9"}]


def labelled_names(linker: Linker) -> set[str]:
    return {*HeldLabels.load(linker.store.snapshot).table()["name"]}


def test_an_id_that_was_removed_never_reaches_another_entity(untrained: Linker) -> None:
    untrained.add(MERGED)
    untrained.remove("A1")
    untrained.compact()
    for id in ("A1", "urn:ducklink:A1"):
        with pytest.raises(InputError, match="was removed"):
            untrained.remove(id)
    with pytest.raises(InputError, match="was removed"):
        untrained.add({"aliases": [{"entity": "A1", "alias": "Old"}]})
    assert untrained.add([{"id": "A1", "name": "New record"}]).added == 1
    assert untrained.entity("B2").name == "Merged record"


def test_a_removed_id_can_be_given_to_the_entity_that_replaces_it(untrained: Linker) -> None:
    untrained.remove("best")
    untrained.add([{"id": "lyon", "other_ids": "best"}])
    assert untrained.add([{"id": "best", "popularity": 1}]).updated == 1


def test_another_id_is_a_new_entity_if_its_owner_is_given_too(untrained: Linker) -> None:
    untrained.add(MERGED[1:])
    assert untrained.add(MERGED).added == 1
    assert untrained.resolve(["A1", "Z9"]) == ["A1", "B2"]


def test_an_edit_by_another_id_names_the_entity_that_changed(untrained: Linker) -> None:
    assert "another id" not in str(untrained.add(MERGED))
    for report in (
        untrained.add([{"id": "Z9", "description": "changed"}]),
        untrained.add({"edges": [{"subject": "Z9", "object": "lyon"}]}),
        untrained.remove("Z9"),
    ):
        assert "'Z9' is 'B2' (Merged record)" in str(report)


def test_a_column_is_emptied_for_good_and_the_edges_stay(
    untrained: Linker, kb_folder: Path, encoder: Path
) -> None:
    command = ["remove", str(untrained.path), "paris-fr", "--clear", "description", "--clear", "aliases"]
    assert "updated: 1, removed: 0" in CliRunner().invoke(app, command).stdout
    rebuilt = Linker.build(kb_folder, out=untrained.path, encoder=encoder, threads=1)
    paris = rebuilt.entity("paris-fr")
    assert (paris.description, paris.aliases, paris.types) == (None, (), ("city",))
    assert edges_of(rebuilt) == edges_of(untrained)
    assert files_holding(rebuilt.path, "capital city of France", "City of Light") == []
    with pytest.raises(InputError, match="'name' cannot be emptied"):
        rebuilt.remove("lyon", clear="name")


def test_a_removed_name_leaves_other_labels_too_but_shared_names_stay(trained: Linker) -> None:
    trained.add([{"id": "p1", "name": "Jane Qwertyson", "aliases": "Big Onion|Zxcvb"}])
    texts = [
        "[Dr Zxcvb] met [JANE QWERTYSON|marie-curie] in [Lyon|lyon] .",
        "[Paris] met [Mr Nobody] in [Lyon|lyon] .",
    ]
    trained = trained.train(map(marked, texts), out=trained.path, config={"folds": 2, "steps": 5}, threads=1)
    before = labelled_names(trained)
    trained.remove("p1", "paris-tx")
    trained.compact()
    assert before - labelled_names(trained) == {"Dr Zxcvb", "JANE QWERTYSON"}
    assert files_holding(trained.path, "qwertyson", "zxcvb") == []


def test_a_removed_alias_leaves_the_folder_and_stays_out(trained: Linker) -> None:
    trained.add([{"id": "dallas", "aliases": "Big Onion"}])
    trained.remove(aliases=[{"entity": "dallas", "alias": "Big Onion"}])
    trained.compact()
    assert files_holding(trained.path, "big onion") == []


def test_every_label_can_go(trained: Linker) -> None:
    rows = HeldLabels.load(trained.store.snapshot).rows()
    trained.remove(trained.store.values("id", rows))
    assert labelled_names(trained) == set()
    assert trained.link("Marie Curie", spans=[(0, 11)], nil=False)[0].entity == "marie-curie"


def test_the_report_names_descriptions_that_still_hold_the_name(untrained: Linker) -> None:
    assert "Still named in 1 description: 'paris-fr'." in str(untrained.remove("seine"))
