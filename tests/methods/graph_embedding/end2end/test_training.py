from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from ducklink import InputError, Linker
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.embeddings.vectors import QuantisedVectors, quantise, unit
from ducklink.formats.word2vec import write_word2vec
from ducklink.graph.draws import draw_below
from ducklink.methods.graph_embedding.end2end.joint import possible_spans
from ducklink.methods.graph_embedding.end2end.method import load
from ducklink.methods.graph_embedding.end2end.samples import _without_unlabelled
from ducklink.methods.graph_embedding.end2end.text_vectors import _margin_gradient
from ducklink.text.words import split_words
from ducklink.training.labelled import set_aside_unlabelled
from tests.marking import marked
from tests.methods.graph_embedding.namesakes import SMALL, TRAIN


def train(linker: Linker, out: Path, **changes: object) -> Linker:
    config = SMALL["end2end"] | {"max_steps": 1} | changes
    return linker.train(TRAIN[:5], out=out, method="end2end", config=config, threads=1)


def test_the_gradient_is_that_of_the_margin_loss() -> None:
    random = np.random.default_rng(0)
    table, noise = (QuantisedVectors.of(quantise(random.normal(size=(count, 12)))) for count in (5, 40))
    vector, gradient = random.normal(size=12).astype(np.float32), np.empty(12, np.float32)
    _margin_gradient(gradient, vector, np.arange(5, dtype=np.int32), table, noise, 7, 0)
    positives = table.to_float()[[draw_below(7, 5 * n, 5) for n in range(1, 21) for _ in range(4)]]
    negatives = noise.to_float()[[draw_below(7, 5 * n - k, 40) for n in range(1, 21) for k in range(1, 5)]]
    entity = torch.tensor(vector, requires_grad=True)
    (0.1 + torch.tensor(negatives - positives) @ entity / entity.norm()).relu().sum().backward()
    assert gradient == pytest.approx(entity.grad.numpy(), abs=1e-4)


def test_entities_lie_near_their_words_and_have_zeros_outside_the_graph(
    linker: Linker, tmp_path: Path
) -> None:
    store = train(linker, tmp_path / "out").store
    entities = load(store).entities
    mercuries = entities.text(store.find(["mercury-planet", "mercury-element"]))
    words = unit(store.encoder.encode(["orbit", "toxic"]))
    assert (words @ mercuries.T).argmax(axis=1).tolist() == [0, 1]
    both = entities(store.find(["007", "dallas"]))
    assert both[:, -16:].any(axis=1).tolist() == [False, True]
    assert np.linalg.norm(both, axis=1) == pytest.approx(1, abs=1e-5)


def test_a_word2vec_file_is_copied_in_and_read_by_letter_case(linker: Linker, tmp_path: Path) -> None:
    vectors = np.arange(1, 13, dtype=np.float32).reshape(3, 4)
    write_word2vec(tmp_path / "words.txt", ["Paris", "toxic", "orbit"], vectors)
    trained = train(linker, tmp_path / "out", word2vec=str(tmp_path / "words.txt"))
    (tmp_path / "words.txt").unlink()
    source = load(Linker.load(trained.path).store).chunker.source
    read = source.vocabulary(split_words(["toxic paris Paris"])).vectors
    assert read.tolist() == [vectors[1].tolist(), [0] * 4, vectors[0].tolist()]


def test_attention_without_text_vectors_is_refused(linker: Linker, tmp_path: Path) -> None:
    with pytest.raises(InputError, match="Attention needs text vectors"):
        train(linker, tmp_path / "out", entities="graph")


def test_training_ends_on_the_fully_marked_documents(linker: Linker, tmp_path: Path) -> None:
    mixed = [*TRAIN[:4], replace(TRAIN[4], partial=True)]
    for documents, steps in ((mixed, 5), (TRAIN[:5], 2)):
        config = SMALL["end2end"] | {"max_steps": 2, "fine_steps": 3}
        trained = linker.train(
            documents, out=tmp_path / str(steps), method="end2end", config=config, threads=1
        )
        assert f"Trained for {steps} steps." in trained.report


def test_an_unlabelled_mention_gives_no_wrong_pairs_to_joint_detection(linker: Linker) -> None:
    documents = set_aside_unlabelled([marked("[Dallas|dallas], [Lyon|?], Austin")])
    batch = TokenisedBatch([documents[0].text], linker.store)
    spans = _without_unlabelled(batch, possible_spans(batch, None), documents)
    assert batch.surfaces(spans) == ["Dallas", "Austin"]
