import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from ducklink import Document, Linker, Mention
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.encoders.scorer import ROLE, load_scorer
from ducklink.errors import InputError
from ducklink.methods.hybrid.biencoders import FOR_HYBRID
from ducklink.storage.parts import Part
from ducklink.training import loop
from ducklink.training.biencoder import encoding, fitting
from ducklink.training.biencoder.static_towers import StaticTowers
from ducklink.training.examples import read_examples
from tests.methods.duck.labelled import GOLD, QUICK, answers, labelled

PLUTO = [{"id": "pluto", "name": "Pluto", "description": "dwarf planet in orbit around the Sun"}]


def train(linker, out, documents=None, *, preset="default", seed=0, **config):
    documents = labelled() if documents is None else documents
    return linker.train(
        documents, out=out, method="duck", preset=preset, config=QUICK | config, seed=seed, threads=1
    )


def weights(linker):
    return linker.store.snapshot.parts[ROLE].bytes("weights.safetensors")


def scorer_of(linker):
    return load_scorer(linker.store, linker.store.snapshot.parts[ROLE])


def test_context_separates_namesakes(duck, linker):
    assert answers(duck) == GOLD != answers(linker)
    assert all(f"Stage {number}" in duck.report for number in (1, 2, 3))


def test_the_order_is_that_of_the_dot_product_whatever_the_prior(duck):
    text, ids = "They flew past Paris.", ["paris-fr", "paris-tx", "venus", "007"]
    scorer, tokenised = scorer_of(duck), TokenisedBatch([text], duck.store)
    spans, _ = tokenised.given_spans([Document(text, [Mention(15, 20)])])
    products = scorer.entities(duck.store.find(ids)).to_float() @ scorer.mentions(tokenised, spans)[0]
    for given in ([1, 10, 100, 1000], [1000, 100, 10, 1]):
        document = Document(text, [Mention(15, 20, candidates=dict(zip(ids, given, strict=True)))])
        [[link]] = duck.link_many([document], nil=False, top_k=4)
        assert [option.entity for option in link.alternatives] == [ids[i] for i in np.argsort(-products)]
        assert sum(option.score for option in link.alternatives) <= 1


def test_a_mention_with_no_fitting_entity_is_nil(duck):
    text = "Zorblax Quux spoke."
    mentions = [Mention(0, 12, candidates={}), Mention(0, 12, candidates={"seine": 1}), Mention(0, 12)]
    assert [link.entity for link in next(duck.link_many([Document(text, mentions)]))] == [None] * 3
    assert duck.link("") == []


def test_linking_needs_no_torch(duck):
    code = "import sys, ducklink; ducklink.Linker.load(sys.argv[1]).link('To Paris.')"
    code += "; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, duck.path], text=True) == "False\n"


def test_a_killed_run_resumes_to_the_same_weights(linker, tmp_path, monkeypatch):
    whole, steps, step = train(linker, tmp_path / "whole"), [], loop._Loop.step

    def counted(self, batches):
        steps.append(self.state.step)
        if len(steps) == 40:
            raise KeyboardInterrupt
        step(self, batches)

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop._Loop, "step", counted)
    with pytest.raises(KeyboardInterrupt):
        train(linker, tmp_path / "killed")
    assert weights(train(linker, tmp_path / "killed")) == weights(whole)
    assert len(steps) == 3 * 25 + 1


def test_entity_encoding_resumes(tmp_path):
    asked = []

    def entity_vectors(rows):
        asked.append(rows[0])
        if len(asked) == 2:
            raise KeyboardInterrupt
        return np.stack([rows, -rows], axis=1).astype(np.float32)

    towers = SimpleNamespace(dim=2, batch=1, entity_vectors=entity_vectors)
    with pytest.raises(KeyboardInterrupt):
        encoding.encode_entities(towers, np.arange(40), tmp_path)
    table = encoding.encode_entities(towers, np.arange(40), tmp_path)
    assert asked == [0, 16, 16, 32]
    np.testing.assert_allclose(table.to_float()[:, 0], np.arange(40), rtol=1e-6)


def test_a_second_corpus_fine_tunes(duck, tmp_path):
    second = [("They flew to [Dallas] again.", "dallas"), ("A letter from [Paris].", "paris-tx")]
    tuned = train(duck, tmp_path / "tuned", labelled(second), fine_tuning={"steps": 2})
    assert "Fine-tuning" in tuned.report
    assert answers(tuned) == GOLD
    assert weights(tuned) != weights(duck)


@pytest.mark.parametrize(("preset", "mining"), [("no-types", "mentions"), ("cartesian", "entities")])
def test_the_other_presets_and_ways_of_mining_learn_too(linker, tmp_path, preset, mining):
    trained = linker.train(
        labelled(),
        labelled(),
        out=tmp_path / "out",
        method="duck",
        preset=preset,
        config=QUICK | {"mining": mining},
        threads=1,
    )
    assert answers(trained) == GOLD
    assert ("boxes.json" in trained.store.snapshot.parts[ROLE]) == (preset != "no-types")


def test_it_learns_from_the_kb_alone_even_without_edges(tmp_path):
    bare = Linker.build([*PLUTO, {"id": "eris", "name": "Eris"}], out=tmp_path / "bare", threads=1)
    trained = train(bare, tmp_path / "out", [])
    assert "without boxes" in trained.report
    assert trained.link("Eris", spans=[(0, 4)])[0].entity == "eris"


def test_whole_kb_search_needs_no_name_and_follows_edits(duck, tmp_path):
    searching = train(duck, tmp_path / "out", search="kb", fine_tuning={"epochs": 0})
    scorer, [examples] = scorer_of(searching), read_examples(searching.store, labelled())
    mentions = scorer.mentions(examples.tokenised, examples.spans, examples.queries)
    best = (mentions @ scorer.table.to_float().T).argmax(axis=1)
    assert answers(searching) == searching.store.values("id", best)

    def considered(**wishes):
        [link] = searching.link("Pluto", spans=[(0, 5)], nil=False, top_k=99, **wishes)
        return {option.entity for option in link.alternatives}

    assert len(considered()) == len(duck)
    assert considered(types="planet") == {"venus", "mercury-planet"}
    searching.add(PLUTO)
    searching.remove("venus")
    assert considered() & {"pluto", "venus"} == {"pluto"}


def test_added_and_changed_entities_are_encoded_anew_before_and_after_compact(duck, tmp_path):
    edited = Linker.load(shutil.copytree(duck.path, tmp_path / "edited"))
    edited.add([*PLUTO, {"id": "venus", "name": "Venus", "description": "Roman goddess of love"}])
    for _ in range(2):
        scorer, rows = scorer_of(edited), edited.store.find(["pluto", "venus", "007"])
        assert scorer.is_current(rows).tolist() == [False, False, True]
        expected = scorer.encoder.entities(edited.store, rows)
        np.testing.assert_allclose(scorer.entities(rows).to_float()[:, :-1], expected[:, :-1], atol=0.03)
        edited.compact()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"first": {"batch": 0}}, "first.batch"),
        ({"first": {"min_relations": 5}}, "No labelled entity has 5 relations"),
        ({"static": {"dim": 8}}, "over half"),
    ],
)
def test_settings_that_cannot_work_are_refused(linker, tmp_path, config, message):
    with pytest.raises(InputError, match=message):
        train(linker, tmp_path / "out", **config)


def test_served_evidence_is_the_trained_model_s_in_any_batch(linker, tmp_path, monkeypatch):
    store, documents, towers, export = linker.store, labelled(), [], StaticTowers.export
    monkeypatch.setattr(
        StaticTowers, "export", lambda self, folder: (towers.append(self), export(self, folder))
    )
    job = SimpleNamespace(store=store, dev=[], seed=0, threads=1, checkpoints=tmp_path)
    prepared = fitting.prepare_static(job, documents, FOR_HYBRID)
    fitting.fit_static(job, documents[2:], tmp_path / "part", FOR_HYBRID, prepared=prepared, precompute=False)
    scorer, rows = load_scorer(store, Part(tmp_path / "part")), np.arange(store.rows)

    def served(some):
        [examples] = read_examples(store, some)
        offsets = np.arange(len(some) + 1) * len(rows)
        mentions = scorer.mentions(examples.tokenised, examples.spans)
        return scorer.products(mentions, offsets, np.tile(rows, len(some)))

    together = served(documents)
    assert np.array_equal(together, np.concatenate([served([document]) for document in documents]))
    products = towers[0].mention_vectors(prepared.train.inputs, 0) @ towers[0].entity_vectors(rows).T
    np.testing.assert_allclose(together, products.ravel(), atol=0.04)
