from dataclasses import replace

import numpy as np
import pytest
import torch

from ducklink import Document, Mention
from ducklink._core.arrays import Ragged
from ducklink.methods.duck.presets import PRESETS
from ducklink.training.biencoder import boxes
from ducklink.training.biencoder.corpus import read_corpus
from ducklink.training.biencoder.model import make_model
from ducklink.training.biencoder.relations import choose_types
from ducklink.training.biencoder.sampling import Sampler
from ducklink.training.biencoder.settings import Settings, Stage, Static
from tests.methods.duck.labelled import labelled

SETTINGS = Settings(static=Static(dim=8, wired=2, hidden=8), types=PRESETS["paper"].types)
EITHER = Document("Paris", [Mention(0, 5, ("paris-fr", "paris-tx"))])


@pytest.fixture(scope="module")
def parts(linker):
    torch.manual_seed(0)
    types = choose_types(linker.store, None, 0, 0.0)
    model = make_model(linker.store, SETTINGS, types, None, torch.device("cpu")).eval()
    return model, read_corpus(linker.store, model.towers, [*labelled(), EITHER]), types


def first_batch(parts, stage, which=None):
    model, corpus, types = parts
    corpus = corpus if which is None else corpus.take(np.array(which))
    none = Ragged(np.zeros(len(corpus) + 1, np.int64), np.empty(0, np.int64))
    return Sampler(model.towers, corpus, none, types, stage, extra_entities=0, seed=0)(0)


def test_the_objective_matches_section_3_and_no_gold_entity_is_a_negative(parts):
    model, batch = parts[0], first_batch(parts, Stage())
    mentions = model.towers(batch.mentions, entities=False)
    entities = dict(zip(batch.rows.tolist(), model.towers(batch.entities, entities=True), strict=True))
    centres, widths = model.boxes()
    losses = []
    for mention, (target, *also), member in zip(mentions, batch.gold.tolist(), batch.member, strict=True):
        scores = torch.stack([mention @ vector for row, vector in entities.items() if row not in also])
        loss = scores.logsumexp(0) - mention @ entities[target]
        for vector in (mention, entities[target]) if member.any() else ():
            distances = boxes.box_distances(boxes.angles_of(vector[None]), centres, widths)[0]
            loss -= 0.1 * (2 - distances[member]).sigmoid().log().mean()
            loss -= 0.1 * (distances[~member] - 2).sigmoid().log().mean()
        losses.append(loss)
    assert (mentions[:, -1] >= 0).all()
    torch.testing.assert_close(model(batch), torch.stack(losses).mean() + 0.1 * widths.square().mean())


def test_a_batch_with_no_typed_entity_has_a_finite_loss(parts):
    batch = first_batch(parts, Stage(), which=[5])
    assert not batch.member.any()
    assert parts[0](batch).isfinite()


def test_prior_negatives_fill_a_batch_up_to_its_limit(parts, linker):
    def ids(**settings):
        batch = first_batch(parts, Stage(priors=1, drawn=0, **settings), which=[0, 4])
        return set(linker.store.values("id", batch.rows.numpy()))

    gold = {"paris-tx", "mercury-planet"}
    assert ids() == gold | {"paris-fr", "mercury-element"}
    assert gold < ids(max_entities=3) < ids()
    assert ids(max_entities=1) == gold


def test_types_are_relations_on_outgoing_edges_wherever_they_lead(linker):
    types = choose_types(linker.store, None, 0, 0.0)
    member = types.member(linker.store.find(["texas", "venus", "cadmium"]))
    relations = [{types.labels[box].relation for box in np.flatnonzero(own)} for own in member]
    assert relations == [{"country", "capital"}, {"orbits"}, set()]
    assert [label.relation for label in choose_types(linker.store, 1, 0, 0.0).labels] == ["country"]


def test_held_out_entities_show_no_type_in_training(linker):
    types = choose_types(linker.store, None, 0, 0.5)
    assert len(types.held_out)
    assert not types.member(types.held_out).any()


def test_the_ablations_differ_from_the_default_in_one_thing():
    default = PRESETS["default"]
    for name, setting in (("no-types", "weight"), ("cartesian", "coordinates")):
        types = replace(PRESETS[name].types, **{setting: getattr(default.types, setting)})
        assert PRESETS[name] != default == replace(PRESETS[name], types=types)
