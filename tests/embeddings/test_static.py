import numpy as np
import polars as pl
import pytest
from model2vec import StaticModel
from tokenizers import Tokenizer, models, pre_tokenizers

from ducklink import InputError, Linker
from ducklink.embeddings.static import StaticEncoder
from ducklink.embeddings.vectors import unit

TOKENS = ["[UNK]", "river", "water", "bank", "money", "loan", "##s"]


@pytest.fixture
def model2vec_folder(tmp_path):
    tokenizer = Tokenizer(models.WordPiece({t: i for i, t in enumerate(TOKENS)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    vectors = np.random.default_rng(0).normal(size=(len(TOKENS), 24)).astype(np.float32)
    vectors[2], vectors[5] = vectors[1], vectors[4]
    weights = np.array([1, 1, 2, 0.5, 1, 3, 0.1], np.float32)
    StaticModel(vectors, tokenizer, weights=weights).save_pretrained(tmp_path / "model")
    return tmp_path / "model"


def test_vectors_point_where_model2vec_s_own_do(model2vec_folder):
    texts = ["river banks", "money unknown loan bank"]
    theirs = StaticModel.from_pretrained(model2vec_folder).encode(texts)
    assert unit(StaticEncoder.named(model2vec_folder).encode(texts)) == pytest.approx(unit(theirs), abs=0.01)


def test_a_linker_uses_and_keeps_the_encoder_that_it_was_built_with(model2vec_folder, tmp_path):
    entities = pl.DataFrame(
        {"id": ["shore", "lender"], "name": ["Bank"] * 2, "description": ["river", "money"]}
    )
    Linker.build(entities, out=tmp_path / "linker", encoder=model2vec_folder)
    (model2vec_folder / "model.safetensors").unlink()
    linker = Linker.load(tmp_path / "linker")
    assert linker.link("Bank water", spans=[(0, 4)], nil=False)[0].entity == "shore"
    assert linker.link("Bank loan", spans=[(0, 4)], nil=False)[0].entity == "lender"


def test_a_folder_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no model\.safetensors here"):
        StaticEncoder.named(tmp_path)
