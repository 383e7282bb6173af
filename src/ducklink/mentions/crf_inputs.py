"""What the tagger reads of each word. Trained linkers depend on these hashes: a change is one of format."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.hashing import EMPTY, bucket_of, extend, finish, hash_range
from ducklink._core.kernels import kernel
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.embeddings.vectors import unit
from ducklink.kb import usage as u
from ducklink.mentions.casing import Casing
from ducklink.text import words as w

SLOTS = 1 << 19
DIMENSIONS = 128

_ENDING, _LONG_ENDING, _BEGINNING, _MARKS, _WORD, _CASE, _NAMED, _KIND, _HABIT, _LONG_FORM, _ANY = range(11)
_FEATURES = (
    *(((_WORD, offset), (_ANY, 0)) for offset in (-2, -1, 0, 1, 2)),
    *(((_WORD, offset), (_CASE, 0)) for offset in (-1, 0, 1)),
    *(((_WORD, offset), (_NAMED, 0)) for offset in (-1, 0, 1)),
    *(((_WORD, offset), (_WORD, 0)) for offset in (-1, 1)),
    *(((_CASE, offset), (_CASE, 0)) for offset in (-1, 0, 1)),
    *(((_NAMED, offset), (_NAMED, 0)) for offset in (-1, 1)),
    *(((_KIND, offset), (_CASE, offset)) for offset in (-1, 0, 1)),
    *(((_MARKS, offset), (_CASE, 0)) for offset in (0, 1)),
    *(((attribute, 0), (_ANY, 0)) for attribute in (_ENDING, _LONG_ENDING, _BEGINNING, _LONG_FORM, _ANY)),
    ((_MARKS, 0), (_MARKS, 1)),
    ((_NAMED, 0), (_CASE, 0)),
    ((_NAMED, 0), (_KIND, 0)),
    ((_HABIT, 0), (_CASE, 0)),
    ((_ENDING, 1), (_ANY, 0)),
    ((_WORD, 1), (_WORD, 2)),
)
"""Each feature joins two attributes, each of the word at some offset."""


class Inputs(NamedTuple):
    slots: Array
    """One row a word, one column a feature."""
    vectors: Array
    rows: Array
    """Word `w` has the direction `vectors[rows[w]]`."""
    passages: Array
    """Passage `p` has the words `passages[p]:passages[p + 1]`, and is tagged on its own."""


def crf_inputs(tokenised: TokenisedBatch, casing: Casing, short_forms: Array) -> Inputs:
    words, (table, rows) = tokenised.words, tokenised.vectors
    attributes = np.zeros((_ANY + 1, len(rows)), np.uint64)
    _spelling_attributes(words, attributes)
    attributes[_WORD] = words.keys
    line = (casing.line_lower > 0.3) + 2 * (casing.line_upper > 0.7) + 4 * (casing.text_cased > 0.2)
    attributes[_CASE] = _packed(words.shapes, casing.opens, line)
    attributes[_NAMED] = named = _places_in_names(tokenised)
    attributes[_KIND] = _packed(np.rint(5 * casing.rarities[:, 0]), np.rint(2 * casing.capital_ratio + 2))
    in_names = np.log2(1.0 + tokenised.usage[:, u.IN_NAMES]) // 2
    attributes[_HABIT] = _packed(casing.seen_capital > 0.55, casing.seen_lower > 0.3, in_names)
    heads = short_forms[:, 3] - 1
    attributes[_LONG_FORM, short_forms[:, 0]] = tokenised.terms[heads]
    attributes[_NAMED, short_forms[:, 0]] += _packed(
        named[heads] % 16 + 1, np.zeros(len(heads))
    ) << np.uint64(8)
    passages = np.append(np.flatnonzero(words.gaps == w.PARAGRAPH), len(rows))
    vectors = np.zeros((len(table), DIMENSIONS), np.float32)
    vectors[:, : table.shape[1]] = unit(table[:, :DIMENSIONS])
    return Inputs(_slots(attributes, np.array(_FEATURES), passages), vectors, rows, passages)


def _packed(*columns: Array) -> Array:
    """One number from several below 256."""
    packed = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        packed = packed * np.uint64(256) + column.astype(np.uint64)
    return packed


def _places_in_names(tokenised: TokenisedBatch) -> Array:
    """Four bits: the word is a name of the KB, or it begins, ends or lies within a longer one."""
    firsts, lasts = np.concatenate(tokenised.matches)[:, :2].T
    count, longer = len(tokenised.words.starts), lasts - firsts > 1
    alone, begins, ends = (
        np.bincount(words, minlength=count) for words in (firsts[~longer], firsts[longer], lasts[longer] - 1)
    )
    within = np.cumsum(begins - ends) - begins
    return (alone > 0) + 2 * (begins > 0) + 4 * (ends > 0) + 8 * (within > 0)


@kernel
def _spelling_attributes(words: w.Words, attributes: Array) -> None:
    letters, marks = words.letters, words.marks
    for word in range(len(words.starts)):
        start, end = marks[word], marks[word + 1] - 1
        attributes[_ENDING, word] = hash_range(letters, max(start, end - 3), end)
        attributes[_LONG_ENDING, word] = hash_range(letters, max(start, end - 5), end)
        attributes[_BEGINNING, word] = hash_range(letters, start, min(start + 4, end))
        if words.gaps[word] != w.PARAGRAPH:
            before = max(words.ends[word - 1], words.starts[word] - 4)
            attributes[_MARKS, word] = hash_range(words.codes, before, words.starts[word])


@kernel
def _slots(attributes: Array, features: Array, passages: Array) -> Array:
    slots = np.empty((attributes.shape[1], len(features)), np.int32)
    for passage in range(len(passages) - 1):
        start, end = passages[passage], passages[passage + 1]
        for word in range(start, end):
            for feature in range(len(features)):
                state = extend(EMPTY, feature)
                for half in range(2):
                    near = word + features[feature, half, 1]
                    inside = start <= near < end
                    state = finish(
                        state ^ (attributes[features[feature, half, 0], near] if inside else EMPTY)
                    )
                slots[word, feature] = bucket_of(state, SLOTS)
    return slots
