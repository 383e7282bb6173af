"""How the knowledge base's names and descriptions use each word, counted by the bucket of its term."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel
from ducklink.text import words as w
from ducklink.text.phrases import Phrases

ENTITIES, IN_NAMES, IN_LOWER_CASE, CAPITALISED = range(4)
"""The columns: entities that use the word, those with it in their name, and its case inside descriptions."""


def empty_usage(entities: int) -> Array:
    return np.zeros((min(max(6 * entities, 1 << 14), 1 << 23), 4), np.uint32)


def usage_of(usage: Array, terms: Array) -> Array:
    return usage.take(terms % len(usage), axis=0)


@kernel
def count_usage(usage: Array, names: Phrases, descriptions: Phrases) -> None:
    last_user = np.full(len(usage), -1, np.int32)
    for entity in range(len(names.offsets) - 1):
        for token in names.tokens[names.offsets[entity] : names.offsets[entity + 1]]:
            bucket = names.vocabulary[token.word].term % len(usage)
            if last_user[bucket] != entity:
                last_user[bucket] = entity
                usage[bucket, ENTITIES] += 1
                usage[bucket, IN_NAMES] += 1
        for token in descriptions.tokens[descriptions.offsets[entity] : descriptions.offsets[entity + 1]]:
            word = descriptions.vocabulary[token.word]
            bucket = word.term % len(usage)
            if last_user[bucket] != entity:
                last_user[bucket] = entity
                usage[bucket, ENTITIES] += 1
            if word.shape == w.LOWER:
                usage[bucket, IN_LOWER_CASE] += 1
            elif w.capitalised(word.shape) and token.gap < w.STOPPED:
                usage[bucket, CAPITALISED] += 1
