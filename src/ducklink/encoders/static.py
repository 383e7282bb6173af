"""The static bi-encoder: a small MLP on each side, over sums of frozen word vectors."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel
from ducklink._core.stored import stored_as
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import Query
from ducklink.encoders.static_inputs import ENTITY_POOLS, entity_features, mention_features
from ducklink.kb.store import Store
from ducklink.storage.parts import Part


@stored_as(
    hidden="hidden", hidden_bias="hidden_bias", output="output", bias="bias", sources="sources", gains="gains"
)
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


class StaticBiEncoder:
    """A `BiEncoder` with one `Head` for mentions and one for entities."""

    def __init__(self, part: Part) -> None:
        self._mention, self._entity = part.group("mention", Head), part.group("entity", Head)

    @staticmethod
    def has_shape(shape: Mapping[str, Any]) -> bool:
        return "wired" in shape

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
