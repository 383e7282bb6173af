"""The two kinds of trained encoder, run without torch."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.hashing import hash_strings
from ducklink._core.kernels import kernel
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import Query
from ducklink.encoders.static_inputs import ENTITY_POOLS, entity_features, mention_features
from ducklink.encoders.transformer import TransformerEncoder
from ducklink.encoders.transformer_passages import Passages
from ducklink.kb.store import Store
from ducklink.storage.parts import Part

SHAPE = "shape.json"
"""The settings that fix the weights' shapes."""


class Encoders(Protocol):
    def mentions(self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query] | None) -> Array: ...

    def entities(self, store: Store, rows: Array) -> Array: ...

    def fingerprints(self, store: Store, rows: Array) -> Array:
        """A number for each entity that changes when what the encoder reads of it does."""


def load_encoders(part: Part) -> Encoders:
    return ServedTransformer(part) if "pooling" in part.json(SHAPE) else ServedStatic(part)


class Head(NamedTuple):
    """`relu(x @ hidden.T + hidden_bias) @ output.T + bias`, plus some inputs passed straight through."""

    hidden: Array
    hidden_bias: Array
    output: Array
    bias: Array
    sources: Array
    """(wires, dim): the inputs that reach each output directly."""
    gains: Array

    def __call__(self, inputs: Array) -> Array:
        units = np.maximum(_product(inputs, self.hidden) + self.hidden_bias, 0)
        outputs = _product(units, self.output) + self.bias
        for sources, gains in zip(self.sources, self.gains, strict=True):
            outputs += inputs.take(sources, axis=1) * gains
        return outputs


@kernel
def _product(inputs: Array, weights: Array) -> Array:
    """`inputs @ weights.T`, four rows at a time. Unlike BLAS, it rounds a row the same in any batch."""
    count = len(inputs)
    outputs = np.empty((count + 3, len(weights)), np.float32)
    for row in range(0, count, 4):
        a, b = inputs[row], inputs[min(row + 1, count - 1)]
        c, d = inputs[min(row + 2, count - 1)], inputs[min(row + 3, count - 1)]
        for column in range(len(weights)):
            of_a = of_b = of_c = of_d = np.float32(0)
            for i in range(weights.shape[1]):
                weight = weights[column, i]
                of_a += a[i] * weight
                of_b += b[i] * weight
                of_c += c[i] * weight
                of_d += d[i] * weight
            outputs[row, column], outputs[row + 1, column] = of_a, of_b
            outputs[row + 2, column], outputs[row + 3, column] = of_c, of_d
    return outputs[:count]


class ServedStatic:
    def __init__(self, part: Part) -> None:
        self._mention, self._entity = part.group("mention", Head), part.group("entity", Head)

    def mentions(self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query] | None) -> Array:
        return self._mention(mention_features(tokenised, spans, queries))

    def entities(self, store: Store, rows: Array) -> Array:
        return self._entity(entity_features(store, rows))

    def fingerprints(self, store: Store, rows: Array) -> Array:
        """The first eight bytes of each vector: any change to its sources moves them too."""
        leading = np.zeros((len(ENTITY_POOLS), len(rows), 8), np.int8)
        for values, name in zip(leading, ENTITY_POOLS, strict=True):
            vectors = store.take(name, rows)[:, :8]
            values[:, : vectors.shape[1]] = vectors
        return leading.view(np.uint64).sum(axis=0)[:, 0]


class ServedTransformer:
    def __init__(self, part: Part) -> None:
        self.passages = Passages.load(part)
        self._mention = TransformerEncoder(part, "mention.onnx")
        self._entity = TransformerEncoder(part, "entity.onnx") if "entity.onnx" in part else self._mention
        self._lengths = part.json("lengths.json")

    def mentions(self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query] | None) -> Array:
        places = self.passages.place(*section_texts(tokenised, spans))
        return self._mention.encode([self.passages.mention(at, self._lengths["mention"]) for at in places])

    def entities(self, store: Store, rows: Array) -> Array:
        return self._entity.encode(self.passages.titled(entity_texts(store, rows), self._lengths["entity"]))

    def fingerprints(self, store: Store, rows: Array) -> Array:
        return hash_strings(["\n".join(text) for text in entity_texts(store, rows)])


def entity_texts(store: Store, rows: Array) -> list[tuple[str, str]]:
    texts = zip(store.values("name", rows), store.values("description", rows), strict=True)
    return [(name or "", description or "") for name, description in texts]


def section_texts(tokenised: TokenisedBatch, spans: Spans) -> tuple[list[str], Array, Array, Array]:
    """The text of each section that has spans; and each span's text among those, start and end."""
    words = tokenised.words
    sections, firsts, owners = np.unique(spans.sections, return_index=True, return_inverse=True)
    texts, origins = [], []
    for section, text in zip(sections.tolist(), spans.texts[firsts].tolist(), strict=True):
        first, last = tokenised.sections[section : section + 2]
        start = words.starts[first] - words.text_starts[text] if first > words.offsets[text] else 0
        end = words.starts[last] - words.text_starts[text] if last < words.offsets[text + 1] else None
        texts.append(tokenised.texts[text][start:end])
        origins.append(start)
    shifts = np.array(origins, np.int64)[owners]
    return texts, owners, spans.starts - shifts, spans.ends - shifts
