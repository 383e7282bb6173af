"""The frozen word vectors: from a word2vec file, or from the linker's static encoder."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.hashing import HashIndex, find_first, hash_strings, number_distinct
from ducklink.embeddings.static import StaticEncoder
from ducklink.embeddings.vectors import unit
from ducklink.storage.parts import Part, save_arrays
from ducklink.text.words import Words

_WORD2VEC_LENGTH = 3.0
"""Attention's softmax has no temperature, so the encoder's vectors get the length that word2vec's have."""


class Vocabulary(NamedTuple):
    """The distinct words of some texts, as written."""

    numbers: Array
    """Which of them each word is."""
    firsts: Array
    """Where each first stands."""
    vectors: Array


@dataclass(frozen=True)
class WordSource:
    encoder: StaticEncoder
    word2vec: Part | None = None

    @property
    def dim(self) -> int:
        return self.encoder.dim if self.word2vec is None else self.word2vec["vectors"].shape[1]

    @property
    def table(self) -> Array:
        return self.encoder.table if self.word2vec is None else self.word2vec["vectors"]

    def vocabulary(self, words: Words) -> Vocabulary:
        """A word that the word2vec file lacks, in this letter case, has zeros."""
        numbers, firsts = number_distinct(words.forms)
        if self.word2vec is None:
            table, rows = self.encoder.word_vectors(words)
            return Vocabulary(numbers, firsts, _WORD2VEC_LENGTH * unit(table[rows[firsts]]))
        rows = find_first(self.word2vec.group("index", HashIndex), words.forms[firsts])
        return Vocabulary(numbers, firsts, self.table[rows].astype(np.float32) * (rows >= 0)[:, None])


def import_word2vec(path: str, folder: Path, limit: int) -> Part:
    from ducklink.formats.word2vec import read_word2vec

    words, vectors = read_word2vec(path, limit=limit)
    index = HashIndex.of(hash_strings(words), np.arange(len(words)))
    save_arrays(folder, index=index, vectors=vectors.astype(np.float16))
    return Part(folder)
