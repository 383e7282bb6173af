"""The static bi-encoder: a small MLP on each side, over sums of frozen word vectors."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.mlp import hidden_layer, matmul_by_row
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
    """`relu(x @ hidden.T + hidden_bias) @ output.T + bias`, plus skip connections from some inputs."""

    hidden: Array
    hidden_bias: Array
    output: Array
    bias: Array
    sources: Array
    """(skip connections, dim): the input that each adds to each output."""
    gains: Array
    """The weights of those inputs."""

    def __call__(self, inputs: Array) -> Array:
        """From float32 of shape (examples, inputs) to (examples, dim)."""
        _, outputs = hidden_layer(inputs, self.hidden.T, self.hidden_bias, self.output.T, matmul_by_row)
        outputs += self.bias
        for sources, gains in zip(self.sources, self.gains, strict=True):
            outputs += inputs.take(sources, axis=1) * gains
        return outputs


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
