"""The batched network against the formulas, written out one span at a time."""

import numpy as np
import pytest
import torch

from ducklink.embeddings.vectors import quantise
from ducklink.methods.graph_embedding.end2end.chunks import (
    Chunk,
    Entities,
    WordInputs,
    attend,
    collate,
    score_chunks,
)
from ducklink.methods.graph_embedding.end2end.joint import disjoint
from ducklink.methods.graph_embedding.end2end.network import Architecture, End2EndNetwork, margin_loss
from ducklink.methods.graph_embedding.prior import Scored
from ducklink.methods.graph_embedding.vectors import EntityVectors

RANDOM = np.random.default_rng(0)
ENTITIES = Entities(EntityVectors(quantise(RANDOM.normal(size=(30, 6))), np.zeros_like), None)
LETTERS = RANDOM.integers(1, 99, (12, 5)) * (np.arange(5) <= RANDOM.integers(5, size=(12, 1)))
SPELLINGS = WordInputs(RANDOM.normal(size=(12, 4)).astype(np.float16), LETTERS)


def make_chunk(length: int) -> Chunk:
    random = np.random.default_rng(length)
    priors = Scored(np.array([0, 3, 3, 5, 6]), random.integers(30, size=6), -3 * random.random(6, np.float32))
    words, attention = random.integers(12, size=length), random.random(6, np.float32)
    return Chunk(False, SPELLINGS, words, np.array([0, 1, 2, 5]), np.array([0, 3, 4, 5]), priors, attention)


def reference_scores(network: End2EndNetwork, chunk: Chunk) -> list[float]:
    encoder, scorer, words = network.encoder, network.scorers[0], []
    for word in chunk.words:
        _, (spelt, _) = encoder.spelling(encoder.characters(torch.tensor(LETTERS[word][LETTERS[word] > 0])))
        words.append(torch.cat([torch.tensor(SPELLINGS.vectors[word]).float(), *spelt]))
    v = torch.stack(words)
    x = torch.cat([encoder.rightwards(v)[0], encoder.leftwards(v.flip(0))[0].flip(0)], dim=1)
    pairs = []
    for span, (q, r) in enumerate(zip(chunk.firsts, chunk.lasts, strict=True)):
        head = [scorer.head(x[q : r + 1])[:, 0].softmax(0) @ v[q : r + 1]] if scorer.head else []
        s = scorer.span(torch.cat([x[q], x[r], *head]))
        for pair in range(*chunk.priors.offsets[span : span + 2]):
            y = torch.tensor(ENTITIES(chunk.priors.rows[[pair]])[0])
            features = [s @ y, chunk.priors.scores[pair], chunk.attention[pair]]
            pairs.append((span, y, scorer.local(torch.tensor(features))))
    finals = []
    for span, y, local in pairs:
        votes = sum(
            (vote for other, vote, score in pairs if other != span and score >= 0.001), torch.zeros(6)
        )
        finals.append(float(scorer.final(torch.tensor([local, y @ votes / max(votes.norm(), 1e-12)]))))
    return finals


@pytest.mark.parametrize("soft_head", [False, True])
def test_a_padded_batch_scores_as_the_formulas_do(soft_head: bool) -> None:
    torch.manual_seed(0)
    network = End2EndNetwork(4, 6, Architecture(character_dim=3, context_units=5, soft_head=soft_head)).eval()
    chunks = [make_chunk(length) for length in (6, 17, 9)]
    with torch.no_grad():
        expected = [score for chunk in chunks for score in reference_scores(network, chunk)]
        voters = network.score(collate(chunks, ENTITIES)).local >= 0.001
    assert 0 < voters.sum() < len(voters)
    assert score_chunks(network, chunks, ENTITIES) == pytest.approx(expected, abs=1e-5)


def test_the_loss_asks_a_margin_of_right_pairs_only() -> None:
    scores, right = torch.tensor([0.05, 0.5, 0.3, -0.4]), torch.tensor([True, True, False, False])
    assert float(margin_loss(scores, right)) == pytest.approx(0.15 + 0.3)


@pytest.mark.parametrize(("first", "last"), [(0, 0), (150, 152), (298, 299)])
def test_attention_reads_the_ten_best_words_within_reach(first: int, last: int) -> None:
    random = np.random.default_rng(first)
    words, entities = random.normal(size=(300, 8)), random.normal(size=(3, 8)) / 3
    near = [words[w] for w in range(300) if first - 100 <= w <= last + 100 and not first <= w <= last]
    best = np.array(sorted(near, key=lambda word: (entities @ word).max())[-10:])
    weights = np.exp((best @ entities.T).max(axis=1))
    features = attend(words, np.array([first]), np.array([last]), np.array([0, 3]), entities)
    assert features == pytest.approx(entities @ (weights @ best / weights.sum()), abs=1e-5)


def test_decoding_keeps_the_best_spans_that_share_no_word() -> None:
    firsts, lasts = np.array([10, 10, 11, 12, 13, 15]), np.array([11, 12, 13, 14, 14, 16])
    assert disjoint(firsts, lasts, np.array([0.1, 0.5, 0.9, 0.6, 0.2, -np.inf])).tolist() == [0, 2, 4]
