import shutil

import numpy as np
import pytest

from ducklink.encoders.scorer import ROLE, load_scorer
from ducklink.errors import InputError
from ducklink.training.biencoder.transformer_towers import TransformerTowers
from ducklink.training.examples import read_examples
from tests.methods.duck.labelled import GOLD, STAGES, answers, labelled
from tests.tiny_transformer import write_tiny_transformer


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_tiny_transformer(tmp_path_factory.mktemp("model"))


def train(linker, out, model, preset="transformer", steps=25, **transformer):
    stage = {"steps": steps, "rate": 5e-3, "warmup": 2, "min_relations": 0}
    config = dict.fromkeys(STAGES, stage) | {"transformer": {"model": str(model), **transformer}}
    return linker.train(
        labelled(), labelled(), out=out, method="duck", preset=preset, config=config, threads=1
    )


@pytest.mark.parametrize("preset", ["transformer", "paper"])
def test_the_quantised_model_serves_what_was_trained(linker, tmp_path, model, preset, monkeypatch):
    exported, export = [], TransformerTowers.export
    monkeypatch.setattr(
        TransformerTowers, "export", lambda self, to: (exported.append(self), export(self, to))
    )
    trained = train(linker, tmp_path / "out", model, preset, steps=2)
    [towers], store, rows = exported, trained.store, np.arange(len(trained))
    scorer = load_scorer(store, store.snapshot.parts[ROLE])
    long = labelled([("city of " * 400 + "[Paris]" + " in Texas" * 400, "paris-tx")])
    [examples] = read_examples(store, [*labelled(), *long])
    exact = towers.mention_vectors(towers.read(examples), towers.settings.context)
    entities = scorer.encoder.entities(store, rows)
    pairs = (
        (scorer.mentions(examples.tokenised, examples.spans), exact),
        (entities, towers.entity_vectors(rows)),
    )
    for served, expected in pairs:
        assert np.linalg.norm((served - expected)[:, :-1]) < 0.15 * np.linalg.norm(
            expected - expected.mean(axis=0)
        )


def test_a_transformer_learns_and_then_fine_tunes_without_its_source(linker, tmp_path, model):
    source = shutil.copytree(model, tmp_path / "model")
    trained = train(linker, tmp_path / "out", source)
    shutil.rmtree(source)
    tuned = train(trained, tmp_path / "tuned", source, steps=1)
    assert "Fine-tuning" in tuned.report
    assert answers(trained) == answers(tuned) == GOLD
    together = [links[0].score for links in tuned.link_many(labelled())]
    assert together == pytest.approx([next(tuned.link_many([d]))[0].score for d in labelled()], abs=1e-6)


def test_a_model_that_cannot_serve_is_refused(linker, tmp_path, model):
    with pytest.raises(InputError, match="at most 512 tokens"):
        train(linker, tmp_path / "out", model, context=513)
    with pytest.raises(InputError, match="could not be loaded"):
        train(linker, tmp_path / "out", tmp_path)
