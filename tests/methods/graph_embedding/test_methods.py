"""What a user can rely on with either of the two methods."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ducklink import Document, InputError, Link, Linker, Mention
from tests.methods.graph_embedding.namesakes import SMALL, TRAIN, UNSEEN

pytest.importorskip("torch")


def train(linker: Linker, out: Path, method: str, *, preset: str = "default", **changes: object) -> Linker:
    config = SMALL[method] | changes
    return linker.train(TRAIN, TRAIN[:10], out=out, method=method, preset=preset, config=config, threads=1)


@pytest.fixture(scope="module", params=SMALL)
def trained(
    request: pytest.FixtureRequest, linker: Linker, tmp_path_factory: pytest.TempPathFactory
) -> Linker:
    return Linker.load(train(linker, tmp_path_factory.mktemp("trained") / "linker", request.param).path)


def assert_same(ones: list[list[Link]], others: list[list[Link]]) -> None:
    for one, other in zip(ones, others, strict=True):
        assert [(k.start, k.end, k.entity) for k in one] == [(k.start, k.end, k.entity) for k in other]
        assert [k.score for k in one] == pytest.approx([k.score for k in other], abs=1e-4)


def test_context_separates_namesakes_after_reload(trained: Linker) -> None:
    for document, links in zip(UNSEEN[:4], trained.link_many(UNSEEN[:4]), strict=True):
        assert [link.entity for link in links] == [mention.gold[0] for mention in document.mentions]
        assert all(0 < link.score < 1 for link in links)


def test_a_name_that_fits_no_entity_is_nil_unless_an_answer_is_demanded(trained: Linker) -> None:
    assert [link.entity for link in next(trained.link_many(UNSEEN[4:]))] == [None, "texas"]
    assert next(trained.link_many(UNSEEN[4:], nil=False))[0].entity is not None


def test_raw_text_gives_the_marked_entities_and_no_common_word(trained: Linker) -> None:
    found = [(link.text, link.entity) for link in trained.link(UNSEEN[2].text)]
    assert found == [("Paris", "paris-tx"), ("Dallas", "dallas"), ("Austin", "austin")]


def test_output_is_the_same_in_any_batch_and_thread(trained: Linker) -> None:
    documents = [
        *UNSEEN,
        *(Document(d.text) for d in UNSEEN),
        Document(("Paris, Texas" + " ." * 3000 + " and so on" * 50) * 20),
    ]
    alone = [next(trained.link_many([document], threads=1)) for document in documents]
    assert_same(alone[::-1], list(trained.link_many(documents[::-1], threads=3)))


def test_given_candidates_bind_and_weigh(trained: Linker) -> None:
    def link(candidates: dict[str, float], *, nil: bool = False) -> Link:
        document = Document("Paris", [Mention(0, 5, candidates=candidates)])
        return next(trained.link_many([document], nil=nil, top_k=5))[0]

    def share(weight: float) -> float:
        scores = {a.entity: a.score for a in link({"paris-tx": weight, "paris-fr": 1}).alternatives}
        return scores["paris-tx"] / scores["paris-fr"]

    assert link({"007": 0, "unknown": 9}).entity == "007"
    assert link({}).entity is None
    assert share(100) > share(1) > share(0.01)


def test_types_restrict_the_answer(trained: Linker) -> None:
    [link] = trained.link(UNSEEN[0].text, spans=[(17, 24)], types="element", nil=False)
    assert link.entity == "mercury-element"


@pytest.mark.parametrize("text", ["", " ", "?!", "東京 😀", "x" * 5000])
def test_odd_texts_are_answered(trained: Linker, text: str) -> None:
    assert trained.link(text) == []
    if text:
        assert len(trained.link(text, spans=[(0, 1), (0, len(text))])) == 2


def test_the_folder_holds_plain_data_only(trained: Linker) -> None:
    assert {file.suffix for file in trained.path.rglob("*.*")} <= {".npy", ".json", ".arrow", ".faiss"}


@pytest.mark.parametrize("method", SMALL)
def test_a_seed_reproduces_training(linker: Linker, tmp_path: Path, method: str) -> None:
    one, other = (train(linker, tmp_path / name, method, max_steps=5) for name in "ab")
    assert list(one.link_many(UNSEEN)) == list(other.link_many(UNSEEN))


@pytest.mark.parametrize(("preset", "has_graph"), [("text", False), ("graph", True)])
def test_presets_keep_only_the_vectors_they_read(
    trained: Linker, tmp_path: Path, preset: str, has_graph: bool
) -> None:
    again = train(trained, tmp_path / "again", trained.method, preset=preset, max_steps=2)
    parts = again.store.snapshot.parts
    assert ("walk_vectors" in parts) == has_graph
    assert ("ganea_vectors" in parts) == (trained.method == "end2end" and not has_graph)
    assert again.link("Lyon", spans=[(0, 4)], nil=False)[0].entity == "lyon"


def test_another_method_keeps_none_of_this_ones_parts(
    linker: Linker, trained: Linker, tmp_path: Path
) -> None:
    hybrid = trained.train(TRAIN, out=tmp_path / "hybrid", config={"steps": 10, "folds": 2}, threads=1)
    assert set(hybrid.store.snapshot.parts) == {*linker.store.snapshot.parts, "labels", "precedents"}


def test_vectors_are_kept_only_while_their_settings_stand(trained: Linker, tmp_path: Path) -> None:
    def vectors(linker: Linker) -> Path:
        return linker.store.snapshot.parts["walk_vectors"].path / "vectors.npy"

    assert vectors(train(trained, tmp_path / "same", trained.method, max_steps=1)).samefile(vectors(trained))
    wider = train(trained, tmp_path / "wider", trained.method, max_steps=1, graph={"dim": 20})
    assert np.load(vectors(wider)).shape == (len(trained), 20)


@pytest.mark.parametrize("method", SMALL)
def test_one_partly_marked_document_is_enough(linker: Linker, tmp_path: Path, method: str) -> None:
    config = SMALL[method] | {"max_steps": 5}
    made = linker.train([replace(TRAIN[2], partial=True)], out=tmp_path / "out", method=method, config=config)
    assert "dallas" in [link.entity for link in made.link("We drove to Dallas, Texas.")]


@pytest.mark.parametrize("method", SMALL)
def test_training_is_refused_without_labels_or_with_a_bad_setting(
    linker: Linker, tmp_path: Path, method: str
) -> None:
    with pytest.raises(InputError, match="--train"):
        linker.train(out=tmp_path / "out", method=method)
    with pytest.raises(InputError, match="batch"):
        train(linker, tmp_path / "out", method, batch=0)
    assert not (tmp_path / "out").exists()


def test_an_entity_added_later_is_linked_and_a_removed_one_is_not(trained: Linker, tmp_path: Path) -> None:
    edited = Linker.load(shutil.copytree(trained.path, tmp_path / "edited"))
    entities = [{"id": "houston", "name": "Houston", "description": "large city in Texas"}]
    edited.add({"entities": entities, "edges": [{"subject": "houston", "object": "texas"}]})
    edited.remove("paris-tx")
    links = Linker.load(edited.path).link("Houston Paris", spans=[(0, 7), (8, 13)], nil=False)
    assert [link.entity for link in links] == ["houston", "paris-fr"]
    edited.compact()
    assert_same([links], [edited.link("Houston Paris", spans=[(0, 7), (8, 13)], nil=False)])
