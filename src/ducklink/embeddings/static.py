"""Static token embeddings: a text's vector is the sum of its tokens' rows in one table."""

from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import distribution
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from ducklink._core.arrays import Array, Ragged, offsets_of
from ducklink._core.hashing import number_distinct
from ducklink.embeddings.model2vec import read_model
from ducklink.embeddings.vectors import quantise, sum_rows
from ducklink.storage.parts import Part, save_arrays
from ducklink.text.words import Words, split_words

MAX_WORD_LETTERS = 48
_WORDLLAMA_FILES = ("weights/l2_supercat_256.safetensors", "tokenizers/l2_supercat_tokenizer_config.json")


class WordVectors(NamedTuple):
    """Word `w` of a batch has the vector `table[rows[w]]`."""

    table: Array
    rows: Array

    def sums(self, starts: Array, ends: Array, weights: Array | None = None) -> Array:
        """The sum over each range of words."""
        weights = np.ones(len(self.rows), np.float32) if weights is None else weights
        return sum_rows(self.table, self.rows, weights, starts, ends)


class StaticEncoder:
    """Token `t` has the vector `table[t] * scales[t]`."""

    def __init__(
        self, tokenizer: Tokenizer, table: Array, scales: Array, cached_words: int = 1 << 16
    ) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer, self.table, self.scales = tokenizer, table, scales
        self.dim: int = table.shape[1]
        # One call a word: the batch call starts a thread pool, which a later fork would lose.
        self._word_tokens = lru_cache(maxsize=cached_words)(
            lambda word: tokenizer.encode(word.lower(), add_special_tokens=False).ids
        )

    @classmethod
    def of(cls, tokenizer: Tokenizer, embeddings: Array) -> "StaticEncoder":
        embeddings = embeddings.astype(np.float32)
        return cls(tokenizer, quantise(embeddings), np.abs(embeddings).max(axis=1) / 127)

    @classmethod
    def load(cls, part: Part) -> "StaticEncoder":
        tokenizer = Tokenizer.from_buffer(part.bytes("tokenizer.json"))
        return cls(tokenizer, part["table"], part["scales"])

    @classmethod
    def named(cls, name: str | Path | None) -> "StaticEncoder":
        """WordLlama's table by default, or a Model2Vec model from a folder or the Hugging Face hub."""
        if name is None:
            weights, vocabulary = (_wordllama_folder() / file for file in _WORDLLAMA_FILES)
            return cls.of(Tokenizer.from_file(str(vocabulary)), load_file(weights)["embedding.weight"])
        return cls.of(*read_model(name))

    def save(self, folder: Path) -> None:
        save_arrays(folder, table=self.table, scales=self.scales)
        self.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

    def tokens(self, words: Words) -> tuple[Ragged, Array]:
        """The tokens of each distinct word, and which of those each word is. Case is ignored."""
        rows, firsts = number_distinct(words.forms)
        pieces = [*map(self._word_tokens, words.written(firsts, MAX_WORD_LETTERS))]
        offsets = offsets_of(np.fromiter(map(len, pieces), np.int64, len(pieces)))
        return Ragged(offsets, np.fromiter(chain.from_iterable(pieces), np.int64, offsets[-1])), rows

    def word_vectors(self, words: Words) -> WordVectors:
        (offsets, ids), rows = self.tokens(words)
        return WordVectors(sum_rows(self.table, ids, self.scales[ids], offsets[:-1], offsets[1:]), rows)

    def encode(self, texts: Sequence[str]) -> Array:
        """One vector a text, not normalised."""
        words = split_words(texts)
        return self.word_vectors(words).sums(words.offsets[:-1], words.offsets[1:])


def _wordllama_folder() -> Path:
    """Its files are read where they are installed: importing the package may reach for the network."""
    return Path(str(distribution("wordllama").locate_file("wordllama")))
