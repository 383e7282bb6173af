"""Paragraph vectors (Le and Mikolov 2014, the bag-of-words kind): trained by gensim, kept as plain arrays.

gensim's `infer_vector` needs its pickled model and varies from call to call, so inference is done here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ducklink._core import progress
from ducklink._core.arrays import Array, Ragged, group_lists, owners_of, read_only
from ducklink._core.hashing import HashIndex, find_first, hash_lists
from ducklink._core.kernels import kernel
from ducklink._core.stored import stored_as
from ducklink._core.threads import map_in_order
from ducklink.embeddings.vectors import quantise, unit
from ducklink.graph.draws import draw_below, new_key
from ducklink.kb.store import Store
from ducklink.methods.graph_embedding.limits import PositiveInt, Width
from ducklink.methods.graph_embedding.vectors import (
    DOC2VEC,
    EntityVectors,
    entity_texts,
    keep_or_write,
    row_chunks,
    text_inputs,
)
from ducklink.storage.parts import Part, save_arrays
from ducklink.text.words import split_words

if TYPE_CHECKING:
    from ducklink.training.job import Job

NEGATIVES, FIRST_RATE, LAST_RATE = 5, 0.025, 0.0001
_NOISE_WORDS = 1 << 18
_RARE_WORD, _LARGE_CORPUS = 5, 10_000
"""Rarer words are left out, as by gensim's default, unless that would leave a small KB without any."""


@dataclass(frozen=True)
class Doc2VecSettings:
    dim: Width = 100
    epochs: PositiveInt = 10
    descriptions: PositiveInt = 100_000
    """How many entities' texts it is trained on. Every entity's vector is then inferred."""


@stored_as(
    vocabulary="vocabulary",
    outputs="outputs",
    keep_probabilities="kept_shares",
    noise="noise",
    constants="constants",
)
class Doc2Vec(NamedTuple):
    vocabulary: HashIndex
    outputs: Array
    """Each word's output weights."""
    keep_probabilities: Array
    """The share of each word's occurrences that subsampling keeps."""
    noise: Array
    """Words, repeated in proportion to their chance of being a negative."""
    constants: Array
    """The seed's key, and the epochs."""

    def infer(self, keys: Ragged) -> Array:
        """The direction of each list of folded words' keys. The same words give the same vector."""
        words = find_first(self.vocabulary, keys.values)
        texts = group_lists(owners_of(keys.offsets)[words >= 0], words[words >= 0], len(keys.offsets) - 1)
        key, epochs = self.constants.tolist()
        streams = hash_lists(texts).view(np.int64) ^ key
        return unit(_infer(texts, streams, self.outputs, self.keep_probabilities, self.noise, epochs))

    def infer_texts(self, texts: Sequence[str]) -> Array:
        words = split_words(texts)
        return self.infer(Ragged(words.offsets, words.keys))


def train_doc2vec(texts: Sequence[str], settings: Doc2VecSettings, *, seed: int, threads: int) -> Doc2Vec:
    from gensim.models import doc2vec

    words = split_words(texts)
    keys, numbers = np.unique(words.keys, return_inverse=True)
    tokens = np.arange(len(keys)).astype(str).astype(object)[numbers].tolist()
    documents = [
        doc2vec.TaggedDocument(tokens[start:end], [tag])
        for tag, (start, end) in enumerate(pairwise(words.offsets.tolist()))
    ]
    model = doc2vec.Doc2Vec(
        documents,
        dm=0,
        vector_size=settings.dim,
        epochs=settings.epochs,
        negative=NEGATIVES,
        alpha=FIRST_RATE,
        min_alpha=LAST_RATE,
        min_count=_RARE_WORD if len(texts) >= _LARGE_CORPUS else 1,
        seed=seed % 2**32,
        workers=threads,
    )
    listed, places = keys[np.array(model.wv.index_to_key, np.int64)], np.arange(_NOISE_WORDS) + 0.5
    exported = Doc2Vec(
        vocabulary=HashIndex.of(listed, np.arange(len(listed))),
        outputs=model.syn1neg,
        keep_probabilities=(model.wv.expandos["sample_int"] / 2**32).astype(np.float32),
        noise=np.searchsorted(model.cum_table, places * model.cum_table[-1] / _NOISE_WORDS).astype(np.int32),
        constants=np.array([new_key(np.random.default_rng(seed)), settings.epochs]),
    )
    return read_only(exported)


def learn_doc2vec(job: "Job", settings: Doc2VecSettings) -> Part:
    store, seed, threads = job.store, job.seed, job.threads

    def write(folder: Path) -> None:
        sample = np.sort(np.random.default_rng(seed).permutation(store.rows)[: settings.descriptions])
        with progress.task("Training doc2vec"):
            model = train_doc2vec(entity_texts(store, sample)[1], settings, seed=seed, threads=threads)

        def infer(rows: Array) -> Array:
            return quantise(model.infer_texts(entity_texts(store, rows)[1]))

        with progress.task("Inferring description vectors"):
            vectors = np.concatenate([*map_in_order(infer, iter(row_chunks(store)), threads)])
        save_arrays(folder, model=model, vectors=vectors)

    return keep_or_write(job, DOC2VEC, (*text_inputs(store), settings), write)


def description_vectors(store: Store, part: Part) -> EntityVectors:
    model: Doc2Vec = part.group("model", Doc2Vec)
    return EntityVectors(part["vectors"], lambda rows: model.infer_texts(entity_texts(store, rows)[1]))


@kernel
def _infer(
    texts: Ragged, streams: Array, outputs: Array, keep_probabilities: Array, noise: Array, epochs: int
) -> Array:
    """Fit each text's vector to predict its words, with the output weights held still."""
    dim = outputs.shape[1]
    vectors = np.zeros((len(streams), dim), np.float32)
    change = np.empty(dim, np.float32)
    for text, stream in enumerate(streams):
        vector, draws = vectors[text], 0
        for epoch in range(epochs):
            rate = FIRST_RATE + (LAST_RATE - FIRST_RATE) * epoch / max(epochs - 1, 1)
            for word in texts.values[texts.offsets[text] : texts.offsets[text + 1]]:
                draws += NEGATIVES + 1
                if draw_below(stream, draws, 1 << 24) >= keep_probabilities[word] * (1 << 24):
                    continue
                change[:] = 0
                for number in range(NEGATIVES + 1):
                    target = noise[draw_below(stream, draws - number, len(noise))] if number else word
                    if number and target == word:
                        continue
                    logit = np.float32(0)
                    for i in range(dim):
                        logit += vector[i] * outputs[target, i]
                    step = np.float32(rate * ((number == 0) - 1 / (1 + np.exp(-logit))))
                    for i in range(dim):
                        change[i] += step * outputs[target, i]
                vector += change
    return vectors
