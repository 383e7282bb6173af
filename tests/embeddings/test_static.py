import shutil

import numpy as np
import polars as pl
import pytest
from model2vec import StaticModel
from safetensors.numpy import load_file, save_file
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


def assert_agrees_with_model2vec(folder):
    texts = ["river banks", "money unknown loan bank"]
    theirs = StaticModel.from_pretrained(folder).encode(texts).astype(np.float32)
    assert unit(StaticEncoder.named(folder).encode(texts)) == pytest.approx(unit(theirs), abs=0.01)


def test_vectors_point_where_model2vec_s_own_do(model2vec_folder):
    assert_agrees_with_model2vec(model2vec_folder)


@pytest.mark.parametrize("subfolder", [".", "0_StaticEmbedding"])
def test_the_layouts_of_sentence_transformers(model2vec_folder, tmp_path, subfolder):
    (inner := tmp_path / "st" / subfolder).mkdir(parents=True)
    (tmp_path / "st" / "config_sentence_transformers.json").write_text("{}")
    shutil.copy(model2vec_folder / "tokenizer.json", inner)
    table = load_file(model2vec_folder / "model.safetensors")["embeddings"]
    save_file({"embedding.weight": table.astype(np.float16)}, inner / "model.safetensors")
    assert_agrees_with_model2vec(tmp_path / "st")


def test_a_quantised_unigram_model(tmp_path):
    tokenizer = Tokenizer(models.Unigram([(token, -1.0) for token in TOKENS], unk_id=0))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    vectors = np.random.default_rng(0).integers(-127, 128, (3, 24), np.int8)
    mapping, weights = np.arange(len(TOKENS)) % 3, np.linspace(1, 2, len(TOKENS))
    StaticModel(vectors, tokenizer, weights=weights, token_mapping=mapping).save_pretrained(tmp_path)
    assert_agrees_with_model2vec(tmp_path)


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
