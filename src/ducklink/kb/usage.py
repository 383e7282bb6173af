"""How the knowledge base itself uses each word, counted by the bucket of its stem."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.hashing import bucket_of
from ducklink._core.kernels import kernel
from ducklink.text import words as w

ENTITIES, IN_NAMES, IN_LOWER_CASE, CAPITALISED = range(4)
"""The columns: entities that use the word, those with it in their name, and its case inside descriptions."""


def empty_usage(entities: int) -> Array:
    return np.zeros((min(max(6 * entities, 1 << 14), 1 << 23), 4), np.uint32)


def usage_of(usage: Array, stems: Array) -> Array:
    return usage.take((stems >> np.uint64(32)) * np.uint64(len(usage)) >> np.uint64(32), axis=0)


@kernel
def count_usage(usage: Array, names: w.Words, descriptions: w.Words) -> None:
    last_user = np.full(len(usage), -1, np.int32)
    for entity in range(len(names.offsets) - 1):
        for word in range(names.offsets[entity], names.offsets[entity + 1]):
            bucket = bucket_of(names.stems[word], len(usage))
            if last_user[bucket] != entity:
                last_user[bucket] = entity
                usage[bucket, ENTITIES] += 1
                usage[bucket, IN_NAMES] += 1
        for word in range(descriptions.offsets[entity], descriptions.offsets[entity + 1]):
            bucket = bucket_of(descriptions.stems[word], len(usage))
            if last_user[bucket] != entity:
                last_user[bucket] = entity
                usage[bucket, ENTITIES] += 1
            if descriptions.shapes[word] == w.LOWER:
                usage[bucket, IN_LOWER_CASE] += 1
            elif w.capitalised(descriptions.shapes[word]) and descriptions.gaps[word] < w.STOPPED:
                usage[bucket, CAPITALISED] += 1
