"""The network, and the vectors that it reads for a pair of a span and an entity."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ducklink._core.arrays import Array, Ragged, owners_of, take_ranges
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.methods.graph_embedding.feedforward.doc2vec import Doc2Vec
from ducklink.methods.graph_embedding.limits import NonNegativeInt
from ducklink.methods.graph_embedding.vectors import EntityVectors

_PAIRS_AT_ONCE = 4096


@dataclass(frozen=True)
class Inputs:
    """What is joined to the context's vector."""

    span: bool = True
    description: bool = True
    graph: bool = True
    context_words: NonNegativeInt = 25
    """On each side of the span. The context includes the span."""


class MentionVectors(NamedTuple):
    contexts: Array
    spans: Array


@dataclass(frozen=True)
class InputEncoder:
    inputs: Inputs
    doc2vec: Doc2Vec
    descriptions: EntityVectors
    graph: EntityVectors | None

    @property
    def dim(self) -> int:
        mention = self.descriptions.dim * (1 + self.inputs.span)
        return mention + sum(table.dim for table in self._tables)

    @property
    def _tables(self) -> list[EntityVectors]:
        wanted = ((self.descriptions, self.inputs.description), (self.graph, self.inputs.graph))
        return [table for table, used in wanted if used and table]

    def encode(self, tokenised: TokenisedBatch, spans: Spans) -> MentionVectors:
        def infer(firsts: Array, lasts: Array) -> Array:
            offsets, words = take_ranges(firsts, np.maximum(lasts - firsts, 0))
            return self.doc2vec.infer(Ragged(offsets, tokenised.words.keys[words]))

        firsts = np.maximum(spans.firsts - self.inputs.context_words, tokenised.sections[spans.sections])
        lasts = np.minimum(spans.lasts + self.inputs.context_words, tokenised.sections[spans.sections + 1])
        return MentionVectors(infer(firsts, lasts), infer(spans.firsts, spans.lasts))

    def __call__(self, encoded: MentionVectors, spans: Array, rows: Array) -> Tensor:
        """(pairs, dim): the input for mention `spans[i]` of `encoded` with the entity `rows[i]`."""
        columns = [vectors[spans] for vectors in encoded[: 1 + self.inputs.span]]
        return torch.from_numpy(np.concatenate(columns + [table(rows) for table in self._tables], axis=1))


class FeedForwardNetwork(nn.Module):
    def __init__(self, input_dim: int, hidden: Sequence[int]) -> None:
        super().__init__()
        widths = [input_dim, *hidden]
        layers = [layer for shape in pairwise(widths) for layer in (nn.Linear(*shape), nn.ReLU())]
        self.layers = nn.Sequential(*layers, nn.Linear(widths[-1], 1))

    def forward(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        """The loss on features and truths: cross-entropy of (1 + tanh(x)) / 2, which is sigmoid(2x)."""
        features, right = batch
        return nn.functional.binary_cross_entropy_with_logits(2 * self.layers(features)[:, 0], right.float())

    @torch.no_grad()
    def score_pairs(
        self, features: InputEncoder, encoded: MentionVectors, offsets: Array, rows: Array
    ) -> Array:
        """Each pair's score before the final tanh, which would round high scores to a tie.

        Mention `m` of `encoded` is paired with the entities `rows[offsets[m]:offsets[m + 1]]`.
        """
        spans, device = owners_of(offsets), next(self.parameters()).device
        parts = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(rows) + 1, _PAIRS_AT_ONCE))
        scores = [self.layers(features(encoded, spans[part], rows[part]).to(device)) for part in parts]
        return torch.cat(scores)[:, 0].float().cpu().numpy()
