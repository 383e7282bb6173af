"""Entity vectors in the space of the word vectors, after Ganea and Hofmann (2017).

An entity is drawn towards the words of its own text, then towards those of the descriptions that name it.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ducklink._core import progress
from ducklink._core.arrays import Array, Ragged, group_lists, join_lists, owners_of, reduce_lists
from ducklink._core.kernels import kernel
from ducklink._core.threads import map_in_order
from ducklink.embeddings.vectors import QuantisedVectors, quantise, unit
from ducklink.graph.draws import draw_below, new_key
from ducklink.kb.store import Store
from ducklink.methods.graph_embedding.end2end.words import WordSource
from ducklink.methods.graph_embedding.limits import NonNegativeInt, PositiveInt, Rate
from ducklink.methods.graph_embedding.vectors import (
    TEXT,
    EntityVectors,
    entity_texts,
    keep_or_write,
    row_chunks,
    text_inputs,
)
from ducklink.storage.parts import Part, save_arrays, save_json
from ducklink.text.words import NUMBER, split_words

if TYPE_CHECKING:
    from ducklink.training.job import Job

MARGIN, POSITIVES, NEGATIVES = 0.1, 20, 4
_STOP_WORD = 0.42
"""Words less rare than this in the lexicon are left out."""
_MIN_COUNT, _COUNT_POWER = 100, 0.6
_NOISE_WORDS = 8192
"""Negative words come from one sample of this size, which is saved for the entities added later."""


@dataclass(frozen=True)
class TextSettings:
    own_passes: PositiveInt = 20
    """The paper makes 200 over whole articles; a description has far fewer words."""
    citing_passes: NonNegativeInt = 10
    rate: Rate = 0.1


class _Corpus(NamedTuple):
    """Each entity's words, as numbers of `vectors`."""

    names: Ragged
    texts: Ragged
    vectors: QuantisedVectors


def learn_text_vectors(job: "Job", source: WordSource, settings: TextSettings) -> Part:
    store = job.store

    def write(folder: Path) -> None:
        random, chunks = np.random.default_rng(job.seed), row_chunks(store)
        corpus, key = _read_corpus(store, source, chunks), new_key(random)
        noise, citing = _draw_noise(corpus, random), _citing(store)

        def fit(rows: Array) -> Array:
            return quantise(_fit(corpus, rows, rows, citing, noise, settings, key))

        vectors = []
        with progress.task("Learning text vectors", store.rows) as advance:
            for fitted in map_in_order(fit, iter(chunks), job.threads):
                vectors.append(fitted)
                advance(len(fitted))
        save_arrays(folder, vectors=np.concatenate(vectors), noise=noise.values)
        save_json(folder / "fitting.json", {"key": key, "settings": asdict(settings)})

    return keep_or_write(job, TEXT, (*text_inputs(store), source.table, settings), write)


def text_vectors(store: Store, part: Part, source: WordSource) -> EntityVectors:
    """An entity added later is fitted to its own text when it is a candidate."""
    fitting = part.json("fitting.json")
    settings, noise = TextSettings(**fitting["settings"]), QuantisedVectors.of(np.array(part["noise"]))

    def fit(rows: Array) -> Array:
        uncited = group_lists(rows[:0], np.empty(0, np.int64), len(rows))
        corpus = _read_corpus(store, source, [rows])
        return _fit(corpus, np.arange(len(rows)), rows, uncited, noise, settings, fitting["key"])

    return EntityVectors(part["vectors"], fit)


def _read_corpus(store: Store, source: WordSource, chunks: Sequence[Array]) -> _Corpus:
    numbers: dict[int, int] = {}
    tables: list[Array] = []
    names: list[Ragged] = []
    texts: list[Ragged] = []
    for rows in chunks:
        own_names, own_texts = entity_texts(store, rows)
        for lists, strings in ((names, own_names), (texts, own_texts)):
            words = split_words(strings)
            local, firsts, vectors = source.vocabulary(words)
            known = len(numbers)
            forms = words.forms[firsts].tolist()
            renumbered = np.array([numbers.setdefault(form, len(numbers)) for form in forms], np.int32)
            tables.append(quantise(vectors[renumbered >= known]))
            informative = store.lexicon.rarities(words.keys[firsts]).min(axis=1) > _STOP_WORD
            informative = (informative & (words.shapes[firsts] != NUMBER)) | (lists is names)
            kept = (informative & vectors.any(axis=1))[local]
            lists.append(group_lists(owners_of(words.offsets)[kept], renumbered[local[kept]], len(rows)))
    tables.append(np.zeros((1, source.dim), np.int8))  # So that a KB without any word has one to draw.
    return _Corpus(join_lists(names), join_lists(texts), QuantisedVectors.of(np.concatenate(tables)))


def _draw_noise(corpus: _Corpus, random: np.random.Generator) -> QuantisedVectors:
    counts = np.bincount(corpus.texts.values, minlength=len(corpus.vectors.values))
    weights = np.maximum(counts, _MIN_COUNT) ** _COUNT_POWER
    drawn = random.choice(len(weights), _NOISE_WORDS, p=weights / weights.sum())
    return QuantisedVectors.of(corpus.vectors.values[drawn])


def _citing(store: Store) -> Ragged:
    offsets, cited = store.take_lists("cited", np.arange(store.rows))
    return group_lists(cited, owners_of(offsets), store.rows)


def _fit(
    corpus: _Corpus,
    slots: Array,
    rows: Array,
    citing: Ragged,
    noise: QuantisedVectors,
    settings: TextSettings,
    key: int,
) -> Array:
    """The entities `slots` of the corpus, a run of them. Each one's draws depend on its row alone."""
    offsets = corpus.names.offsets[slots[0] : slots[-1] + 2]
    named = QuantisedVectors.of(corpus.vectors.values[corpus.names.values[offsets[0] : offsets[-1]]])
    vectors = unit(reduce_lists(np.add, named.to_float(), offsets - offsets[0]))
    passes = settings.own_passes, settings.citing_passes
    _adagrad(vectors, slots, rows ^ key, corpus, citing, noise, passes, settings.rate)
    return vectors


@kernel
def _adagrad(
    vectors: Array,
    slots: Array,
    keys: Array,
    corpus: _Corpus,
    citing: Ragged,
    noise: QuantisedVectors,
    passes: tuple[int, int],
    rate: float,
) -> None:
    """AdaGrad on each entity by itself."""
    dim = vectors.shape[1]
    gradient, squares = np.empty(dim, np.float32), np.empty(dim, np.float32)
    for place, slot in enumerate(slots):
        vector, key = vectors[place], keys[place]
        citers = citing.values[citing.offsets[slot] : citing.offsets[slot + 1]]
        squares[:] = 1e-12
        for step in range(passes[0] + (passes[1] if len(citers) else 0)):
            draws = step * (POSITIVES * (NEGATIVES + 1) + 1)
            source = slot if step < passes[0] else citers[draw_below(key, draws, len(citers))]
            words = corpus.texts.values[corpus.texts.offsets[source] : corpus.texts.offsets[source + 1]]
            if len(words):
                _margin_gradient(gradient, vector, words, corpus.vectors, noise, key, draws)
                for i in range(dim):
                    squares[i] += gradient[i] * gradient[i]
                    vector[i] -= np.float32(rate) * gradient[i] / np.sqrt(squares[i])


@kernel
def _margin_gradient(
    gradient: Array,
    vector: Array,
    words: Array,
    table: QuantisedVectors,
    noise: QuantisedVectors,
    key: int,
    draws: int,
) -> None:
    """Of the sum of max(0, MARGIN - cos(vector, positive) + cos(vector, negative)), over one example."""
    squares = along = np.float32(0)
    for i in range(len(vector)):
        squares += vector[i] * vector[i]
        gradient[i] = 0
    length = np.sqrt(squares) if squares else np.float32(1)
    for _ in range(POSITIVES):
        draws += NEGATIVES + 1
        positive = words[draw_below(key, draws, len(words))]
        cosine, violations = _dot(vector, table, positive) / length, 0
        for number in range(1, NEGATIVES + 1):
            negative = draw_below(key, draws - number, len(noise.scales))
            negative_cosine = _dot(vector, noise, negative) / length
            if MARGIN - cosine + negative_cosine > 0:
                _add(gradient, noise, negative, 1)
                along += negative_cosine - cosine
                violations += 1
        _add(gradient, table, positive, -violations)
    for i in range(len(vector)):
        gradient[i] = (gradient[i] - along * vector[i] / length) / length


@kernel
def _dot(vector: Array, table: QuantisedVectors, row: int) -> np.float32:
    total, values = np.float32(0), table.values
    for i in range(len(vector)):
        total += vector[i] * np.float32(values[row, i])
    return total * table.scales[row]


@kernel
def _add(vector: Array, table: QuantisedVectors, row: int, times: int) -> None:
    weight, values = np.float32(times) * table.scales[row], table.values
    for i in range(len(vector)):
        vector[i] += weight * np.float32(values[row, i])
