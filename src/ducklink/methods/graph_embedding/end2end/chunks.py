"""What the network reads: a chunk is the words around one section's spans, with their candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

from ducklink._core.arrays import Array
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.embeddings.vectors import unit
from ducklink.methods.graph_embedding.end2end.network import CHARACTERS, Batch, End2EndNetwork
from ducklink.methods.graph_embedding.end2end.words import WordSource
from ducklink.methods.graph_embedding.prior import Scored
from ducklink.methods.graph_embedding.vectors import EntityVectors
from ducklink.text.words import Words, split_words

ATTENTION_WORDS, ATTENDED_WORDS = 100, 10
"""K and R: the words read on each side of a span, and how many of them count."""
_WORD_LETTERS = 20
_PLACEHOLDER = "0"
"""The text of a chunk that has no word."""


@dataclass(frozen=True)
class Entities:
    """The entity representation: text vectors, graph vectors, or both side by side."""

    text: EntityVectors | None
    graph: EntityVectors | None

    @property
    def dim(self) -> int:
        return sum(half.dim for half in (self.text, self.graph) if half)

    def __call__(self, rows: Array) -> Array:
        return unit(np.concatenate([half(rows) for half in (self.text, self.graph) if half], axis=1))


class WordInputs(NamedTuple):
    """The distinct words of the chunks that were made together."""

    vectors: Array
    characters: Array


class Chunk(NamedTuple):
    """The words around one section's spans, with the spans' candidates.

    `words` index `word_inputs`, and `firsts` and `lasts` index `words`. `attention` has one value a pair.
    """

    joint: bool
    word_inputs: WordInputs
    words: Array
    firsts: Array
    lasts: Array
    """Each span's last word, included."""
    priors: Scored
    attention: Array


@dataclass(frozen=True)
class Chunker:
    source: WordSource
    attended: EntityVectors | None
    """The text vectors, if there is attention."""

    def chunks(self, tokenised: TokenisedBatch, spans: Spans, priors: Scored, *, joint: bool) -> list[Chunk]:
        """One for each section that has spans, so their spans and pairs follow each other as given."""
        bounds = list(pairwise([*np.flatnonzero(np.diff(spans.sections, prepend=-1)).tolist(), len(spans)]))
        crops = [_crop(tokenised, spans[start:end]) for start, end in bounds]
        words = split_words([text for _, text in crops])
        numbers, firsts, vectors = self.source.vocabulary(words)
        word_inputs = WordInputs(vectors.astype(np.float16), _characters(words, firsts))
        chunks = []
        for number, ((start, end), (origin, _)) in enumerate(zip(bounds, crops, strict=True)):
            own = numbers[words.offsets[number] : words.offsets[number + 1]].astype(np.int32)
            first = (spans.firsts[start:end] - origin).clip(0, len(own) - 1)
            last = (spans.lasts[start:end] - origin - 1).clip(first, len(own) - 1)
            offsets = priors.offsets[start : end + 1]
            pairs = slice(offsets[0], offsets[-1])
            listed = Scored(offsets - offsets[0], priors.rows[pairs], priors.scores[pairs])
            attention = np.zeros(len(listed.rows), np.float32)
            if self.attended:
                attention = attend(vectors[own], first, last, listed.offsets, self.attended(listed.rows))
            chunks.append(Chunk(joint, word_inputs, own, first, last, listed, attention))
        return chunks


def _crop(tokenised: TokenisedBatch, spans: Spans) -> tuple[int, str]:
    """The first word and the text of as much of a section as attention can reach."""
    words, section = tokenised.words, spans.sections[0]
    first = max(int(spans.firsts.min()) - ATTENTION_WORDS, tokenised.sections[section])
    last = min(int(spans.lasts.max()) + ATTENTION_WORDS, tokenised.sections[section + 1])
    if first >= last:
        return first, _PLACEHOLDER
    origin = words.text_starts[spans.texts[0]]
    return first, tokenised.texts[spans.texts[0]][
        words.starts[first] - origin : words.ends[last - 1] - origin
    ]


def _characters(words: Words, which: Array) -> Array:
    """Numbered from 1. Characters beyond the table share its rows, so no script is unknown."""
    places = words.starts[which, None] + np.arange(_WORD_LETTERS)
    numbers = words.codes.take(places, mode="clip") % (CHARACTERS - 1) + 1
    return np.where(places < words.ends[which, None], numbers, 0).astype(np.int16)


def attend(words: Array, firsts: Array, lasts: Array, offsets: Array, entities: Array) -> Array:
    """Each candidate's dot product with the words around its span that suit any of its candidates best."""
    features = np.zeros(len(entities), np.float32)
    for span in np.flatnonzero(np.diff(offsets)).tolist():
        pairs, start = slice(offsets[span], offsets[span + 1]), max(firsts[span] - ATTENTION_WORDS, 0)
        products = words[start : lasts[span] + 1 + ATTENTION_WORDS] @ entities[pairs].T
        products = np.concatenate([products[: firsts[span] - start], products[lasts[span] + 1 - start :]])
        if len(products):
            relevance = products.max(axis=1)
            least = max(np.sort(relevance)[-ATTENDED_WORDS:][0], 1e-6)
            relevance -= 50 * (relevance < least)
            weights = np.exp(relevance - relevance.max())
            features[pairs] = weights @ products / weights.sum()
    return features


def collate(chunks: Sequence[Chunk], entities: Entities) -> Batch:
    """Pad chunks of one kind into a batch of tensors."""
    tokens = np.zeros((len(chunks), max(len(chunk.words) for chunk in chunks)), np.int64)
    vectors, characters, known = [], [], 0
    for number, chunk in enumerate(chunks):
        distinct, inverse = np.unique(chunk.words, return_inverse=True)
        tokens[number, : len(inverse)] = known + inverse
        vectors.append(chunk.word_inputs.vectors[distinct])
        characters.append(chunk.word_inputs.characters[distinct])
        known += len(distinct)
    counts = np.concatenate([np.diff(chunk.priors.offsets) for chunk in chunks])

    def joined(arrays: Sequence[Array]) -> torch.Tensor:
        return torch.from_numpy(np.concatenate(arrays))

    return Batch(
        joint=chunks[0].joint,
        word_vectors=joined(vectors).float(),
        characters=joined(characters).long(),
        tokens=torch.from_numpy(tokens),
        lengths=torch.tensor([len(chunk.words) for chunk in chunks]),
        chunks=joined([np.full(len(chunk.firsts), number) for number, chunk in enumerate(chunks)]),
        firsts=joined([chunk.firsts for chunk in chunks]),
        lasts=joined([chunk.lasts for chunk in chunks]),
        spans=torch.from_numpy(np.repeat(np.arange(len(counts)), counts)),
        entities=torch.from_numpy(entities(np.concatenate([chunk.priors.rows for chunk in chunks]))),
        log_priors=joined([chunk.priors.scores for chunk in chunks]),
        attention=joined([chunk.attention for chunk in chunks]),
    )


def score_chunks(network: End2EndNetwork, chunks: Sequence[Chunk], entities: Entities) -> Array:
    """The final score of every pair."""
    device, (joint, *tensors) = next(network.parameters()).device, collate(chunks, entities)
    with torch.no_grad():
        batch = Batch._make([joint, *(tensor.to(device) for tensor in tensors)])
        return network.score(batch).final.float().cpu().numpy()
