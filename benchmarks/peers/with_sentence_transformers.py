"""The usual recipe: look the name up, then rerank its senses by how well each fits the text around it."""

import random
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sentence_transformers import SentenceTransformer

from benchmarks.peers.exchange import Answers, Inputs, Link, Senses, Text, fold, read_json, write_json

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOKENS = 128
CONTEXT_CHARACTERS = 200
CANDIDATES = 10
WEIGHTS = (0, 2, 5, 10, 20, 50, 100)
"""The cosine's possible weights, against the logarithm of the prior."""
TIMED_ENTITIES = 64

_encoded_in_builds: dict[str, np.ndarray] = {}


class Question(NamedTuple):
    priors: dict[str, float]
    context: str

    @property
    def ambiguous(self) -> bool:
        return len(self.priors) > 1

    def answer(
        self, context: np.ndarray | None, entities: dict[str, np.ndarray], weight: float
    ) -> str | None:
        if not self.ambiguous:
            return next(iter(self.priors), None)
        return max(self.priors, key=lambda id_: np.log(self.priors[id_]) + weight * context @ entities[id_])


def questions(text: Text, senses: Senses) -> list[Question]:
    asked = []
    for name, (start, end) in zip(text.names, text.spans, strict=True):
        priors = sorted(senses.get(fold(name), {}).items(), key=lambda sense: -sense[1])[:CANDIDATES]
        around = text.text[max(0, start - CONTEXT_CHARACTERS) : end + CONTEXT_CHARACTERS]
        asked.append(Question(dict(priors), f"{name}: {around}"))
    return asked


def encode(model: SentenceTransformer, texts: Iterable[str]) -> dict[str, np.ndarray]:
    distinct = list(dict.fromkeys(texts))
    return dict(zip(distinct, model.encode(distinct, normalize_embeddings=True), strict=True))


@cache
def pretrained() -> SentenceTransformer:
    model = SentenceTransformer(MODEL, device="cpu")
    model.max_seq_length = TOKENS
    return model


def encode_once(texts: list[str]) -> list[np.ndarray]:
    """The builds with and without labels need nearly the same vectors."""
    _encoded_in_builds.update(encode(pretrained(), (t for t in texts if t not in _encoded_in_builds)))
    return [_encoded_in_builds[text] for text in texts]


def build(inputs: Inputs, folder: Path) -> dict[str, float]:
    senses, descriptions, dev = inputs.folded_senses(), inputs.entities(), inputs.texts("dev-sample")
    asked = (one for text in dev + inputs.texts("test-sample") for one in questions(text, senses))
    ids = list(dict.fromkeys(id_ for question in asked if question.ambiguous for id_ in question.priors))
    vectors = encode_once([descriptions[id_] for id_ in ids])
    weight = best_weight(dev, senses, dict(zip(ids, vectors, strict=True)))
    pretrained().save(str(folder / "model"), create_model_card=False)
    np.save(folder / "entities.npy", vectors)
    write_json(folder / "tables.json", {"senses": senses, "ids": ids, "weight": weight})
    return {"projected_cpu": seconds_to_encode(list(descriptions.values())), "weight": weight}


def best_weight(dev: list[Text], senses: Senses, entities: dict[str, np.ndarray]) -> float:
    cases = [
        (question, labels)
        for text in dev
        for question, labels in zip(questions(text, senses), text.labels, strict=True)
        if question.ambiguous and labels
    ]
    contexts = encode_once([question.context for question, _ in cases])

    def right(weight: float) -> int:
        pairs = zip(cases, contexts, strict=True)
        return sum(asked.answer(context, entities, weight) in labels for (asked, labels), context in pairs)

    return max(WEIGHTS, key=right)


def seconds_to_encode(descriptions: list[str]) -> float:
    """Projected from a few. Small batches pad about as little as those of a whole KB sorted by length."""
    some, start = random.Random(0).sample(descriptions, TIMED_ENTITIES), time.process_time()
    pretrained().encode(some, batch_size=8)
    return (time.process_time() - start) * len(descriptions) / len(some)


def load(folder: Path) -> Link:
    model, tables = (
        SentenceTransformer(str(folder / "model"), device="cpu"),
        read_json(folder / "tables.json"),
    )
    entities = dict(zip(tables["ids"], np.load(folder / "entities.npy"), strict=True))

    def link(texts: list[Text]) -> Answers:
        asked = [questions(text, tables["senses"]) for text in texts]
        contexts = encode(model, (one.context for row in asked for one in row if one.ambiguous))
        return [[q.answer(contexts.get(q.context), entities, tables["weight"]) for q in row] for row in asked]

    return link
