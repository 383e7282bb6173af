"""What the network reads: a page is the words around one section's spans, with their candidates."""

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
_STAND_IN = "0"
"""The text of a page that has no word."""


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


class Spellings(NamedTuple):
    """The distinct words of the pages that were made together."""

    vectors: Array
    characters: Array


class Page(NamedTuple):
    joint: bool
    spellings: Spellings
    words: Array
    firsts: Array
    lasts: Array
    """Each span's last word, included."""
    priors: Scored
    attention: Array


@dataclass(frozen=True)
class Pager:
    source: WordSource
    attended: EntityVectors | None
    """The text vectors, if there is attention."""

    def pages(self, tokenised: TokenisedBatch, spans: Spans, priors: Scored, *, joint: bool) -> list[Page]:
        """One for each section that has spans, so their spans and pairs follow each other as given."""
        bounds = list(pairwise([*np.flatnonzero(np.diff(spans.sections, prepend=-1)).tolist(), len(spans)]))
        crops = [_crop(tokenised, spans[start:end]) for start, end in bounds]
        words = split_words([text for _, text in crops])
        numbers, firsts, vectors = self.source.vocabulary(words)
        spellings = Spellings(vectors.astype(np.float16), _characters(words, firsts))
        pages = []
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
            pages.append(Page(joint, spellings, own, first, last, listed, attention))
        return pages


def _crop(tokenised: TokenisedBatch, spans: Spans) -> tuple[int, str]:
    """The first word and the text of as much of a section as attention can reach."""
    words, section = tokenised.words, spans.sections[0]
    first = max(int(spans.firsts.min()) - ATTENTION_WORDS, tokenised.sections[section])
    last = min(int(spans.lasts.max()) + ATTENTION_WORDS, tokenised.sections[section + 1])
    if first >= last:
        return first, _STAND_IN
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
            merits = products.max(axis=1)
            least = max(np.sort(merits)[-ATTENDED_WORDS:][0], 1e-6)
            merits -= 50 * (merits < least)
            weights = np.exp(merits - merits.max())
            features[pairs] = weights @ products / weights.sum()
    return features


def collate(pages: Sequence[Page], entities: Entities) -> Batch:
    tokens = np.zeros((len(pages), max(len(page.words) for page in pages)), np.int64)
    vectors, characters, known = [], [], 0
    for number, page in enumerate(pages):
        distinct, inverse = np.unique(page.words, return_inverse=True)
        tokens[number, : len(inverse)] = known + inverse
        vectors.append(page.spellings.vectors[distinct])
        characters.append(page.spellings.characters[distinct])
        known += len(distinct)
    counts = np.concatenate([np.diff(page.priors.offsets) for page in pages])

    def joined(arrays: Sequence[Array]) -> torch.Tensor:
        return torch.from_numpy(np.concatenate(arrays))

    return Batch(
        joint=pages[0].joint,
        word_vectors=joined(vectors).float(),
        characters=joined(characters).long(),
        tokens=torch.from_numpy(tokens),
        lengths=torch.tensor([len(page.words) for page in pages]),
        pages=joined([np.full(len(page.firsts), number) for number, page in enumerate(pages)]),
        firsts=joined([page.firsts for page in pages]),
        lasts=joined([page.lasts for page in pages]),
        spans=torch.from_numpy(np.repeat(np.arange(len(counts)), counts)),
        entities=torch.from_numpy(entities(np.concatenate([page.priors.rows for page in pages]))),
        log_priors=joined([page.priors.scores for page in pages]),
        attention=joined([page.attention for page in pages]),
    )


def score_pages(network: End2EndNetwork, pages: Sequence[Page], entities: Entities) -> Array:
    """The final score of every pair."""
    device, (joint, *tensors) = next(network.parameters()).device, collate(pages, entities)
    with torch.no_grad():
        batch = Batch._make([joint, *(tensor.to(device) for tensor in tensors)])
        return network.score(batch).final.float().cpu().numpy()
