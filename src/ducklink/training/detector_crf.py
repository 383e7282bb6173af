"""Train the mention tagger by AdaGrad, a sentence at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel
from ducklink.batch.splitting import batches
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.kb.store import Store
from ducklink.mentions import crf as t
from ducklink.mentions.casing import read_casing
from ducklink.mentions.crf_inputs import DIMENSIONS, Inputs, crf_inputs
from ducklink.mentions.short_forms import find_short_forms
from ducklink.records import Document

_SPARSE_RATE, _DENSE_RATE = 0.15, 0.25
_DROPOUT = 0.25
"""The share of features that each step does without, so that context is learnt as well as words."""
_WORDS_READ, _FEWEST_EPOCHS, _MOST_EPOCHS = 1_200_000, 2, 10
_NEGLIGIBLE = 2e-3


class Tagged(NamedTuple):
    """A batch of words with their right tags. Its passages are sentences."""

    inputs: Inputs
    tags: Array


def read_tagged(store: Store, documents: Sequence[Document]) -> list[Tagged]:
    """NIL mentions count too: they show where names begin and end."""
    tagged = []
    for batch in batches(documents):
        tokenised = TokenisedBatch([document.text for document in batch], store)
        if count := len(tokenised.words.starts):
            casing = read_casing(tokenised)
            inputs = crf_inputs(tokenised, casing, find_short_forms(tokenised))
            tags = _tags(tokenised.given_spans(batch)[0], count)
            cuts = np.flatnonzero(casing.opens & (tags != t.CONTINUES) & (tags != t.ENDS))
            tagged.append(Tagged(inputs._replace(passages=np.append(cuts, count)), tags))
    return tagged


def _tags(spans: Spans, words: int) -> Array:
    """Of mentions that overlap, the first and then the longest is kept."""
    tags, free = np.full(words, t.OUTSIDE, np.int8), 0
    order = np.lexsort((-spans.lasts, spans.firsts))
    for first, last in zip(spans.firsts[order].tolist(), spans.lasts[order].tolist(), strict=True):
        if free <= first < last:
            tags[first:last] = t.CONTINUES
            tags[first], tags[last - 1] = (t.BEGINS, t.ENDS) if last - first > 1 else (t.ALONE, t.ALONE)
            free = last
    return tags


def fit_crf(start: t.CRF, parts: Sequence[Tagged], rng: np.random.Generator) -> t.CRF:
    crf = t.CRF(*map(np.array, start))
    squares = t.CRF(*(np.full_like(values, 0.1) for values in start))
    words = sum(len(part.tags) for part in parts)
    for _ in range(int(np.clip(_WORDS_READ // max(words, 1), _FEWEST_EPOCHS, _MOST_EPOCHS))):
        for place in rng.permutation(len(parts)):
            inputs, tags = parts[place]
            # A dropped feature reads slot 0, which is never learnt.
            kept = inputs.slots * (rng.random(inputs.slots.shape, np.float32) > _DROPOUT)
            order = rng.permutation(len(inputs.passages) - 1)
            _learn(crf, squares, inputs._replace(slots=kept), tags, order, t.empty_lattice(len(tags)))
    # Tagging reads every feature, so each must count for less.
    crf.sparse[...] = start.sparse + (crf.sparse - start.sparse) * (1 - _DROPOUT)
    return crf


@kernel
def _learn(crf: t.CRF, squares: t.CRF, inputs: Inputs, tags: Array, order: Array, lattice: t.Lattice) -> None:
    for passage in order:
        start, end = inputs.passages[passage], inputs.passages[passage + 1]
        t.infer(crf, inputs, start, end, lattice)
        for word in range(start, end):
            for tag in range(t.TAGS):
                error = lattice.chances[word, tag] - (tags[word] == tag)
                if abs(error) > _NEGLIGIBLE:
                    _step(crf, squares, inputs, start, end, word, tag, error)


@kernel
def _step(
    crf: t.CRF,
    squares: t.CRF,
    inputs: Inputs,
    start: int,
    end: int,
    word: int,
    tag: int,
    error: float,
) -> None:
    for slot in inputs.slots[word]:
        if slot:
            squares.sparse[slot, tag] += error * error
            crf.sparse[slot, tag] -= _SPARSE_RATE * error / np.sqrt(squares.sparse[slot, tag])
    for near in range(max(word - 1, start), min(word + 2, end)):
        side, vector = near - word + 1, inputs.vectors[inputs.rows[near]]
        # One rate serves all of a vector's dimensions.
        squares.dense[side, tag, 0] += error * error / DIMENSIONS
        step = np.float32(_DENSE_RATE * error / np.sqrt(squares.dense[side, tag, 0]))
        for dimension in range(DIMENSIONS):
            crf.dense[side, tag, dimension] -= step * vector[dimension]
