"""Hashes that never change between runs or releases, and the tables built on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged, offsets_of
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.stored import stored_as

# FNV-1a, 64 bits.
EMPTY = np.uint64(0xCBF29CE484222325)
_PRIME = np.uint64(0x100000001B3)


@kernel
def extend(state: np.uint64, value: int) -> np.uint64:
    """One step of FNV-1a. A hash starts from `EMPTY` and ends with `finish`."""
    return (state ^ np.uint64(value)) * _PRIME


@kernel
def finish(state: np.uint64) -> np.uint64:
    """Spread a state over all 64 bits (the SplitMix64 finaliser)."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@subkernel
def hash_range(values: Array, start: int, end: int) -> np.uint64:
    state = EMPTY
    for position in range(start, end):
        state = extend(state, values[position])
    return finish(state)


@kernel
def hash_lists(lists: Ragged) -> Array:
    """A uint64 for each list."""
    hashes = np.empty(len(lists.offsets) - 1, np.uint64)
    for index in range(len(hashes)):
        hashes[index] = hash_range(lists.values, lists.offsets[index], lists.offsets[index + 1])
    return hashes


def code_points(texts: Sequence[str]) -> Ragged:
    """Each text as a list of uint32 code points."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    return Ragged(offsets_of(np.fromiter(map(len, texts), np.int64, len(texts))), codes)


def hash_strings(texts: Sequence[str]) -> Array:
    """A uint64 for each text."""
    return hash_lists(code_points(texts))


@subkernel
def bucket_of(key: np.uint64, buckets: int) -> int:
    """A bucket that rises with the key, so that sorted keys are sorted by bucket too."""
    return int(np.int64(((key >> np.uint64(32)) * np.uint64(buckets)) >> np.uint64(32)))


@stored_as(directory="directory", keys="keys", values="values")
class HashIndex(NamedTuple):
    """A read-only map from a key to any number of values, usable straight from mapped files."""

    directory: Array
    keys: Array
    values: Array

    @classmethod
    def of(cls, keys: Array, values: Array) -> "HashIndex":
        """Equal keys keep their values in the order given."""
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        return cls(_directory(keys), keys, values[order].astype(np.int32))


@kernel
def _directory(keys: Array) -> Array:
    buckets = len(keys) // 2 + 1
    directory = np.zeros(buckets + 1, np.uint32)
    for key in keys:
        directory[bucket_of(key, buckets) + 1] += 1
    for bucket in range(buckets):
        directory[bucket + 1] += directory[bucket]
    return directory


@kernel
def find(index: HashIndex, key: np.uint64, limit: int) -> tuple[int, int]:
    """The range of `index.values` that holds the first `limit` values of `key`."""
    bucket = bucket_of(key, len(index.directory) - 1)
    start, stop = int(np.int64(index.directory[bucket])), int(np.int64(index.directory[bucket + 1]))
    high = stop
    while start < high:
        middle = (start + high) // 2
        if index.keys[middle] < key:
            start = middle + 1
        else:
            high = middle
    end = start
    while end < min(stop, start + limit) and index.keys[end] == key:
        end += 1
    return start, end


@kernel
def find_first(index: HashIndex, keys: Array) -> Array:
    """Each key's first value, or -1."""
    found = np.full(len(keys), -1, np.int32)
    for position, key in enumerate(keys):
        start, end = find(index, key, 1)
        if start < end:
            found[position] = index.values[start]
    return found


def number_distinct(keys: Array) -> tuple[Array, Array]:
    """Factorise integer keys in order of first appearance.

    Returns:
        `numbers` of shape (keys,) and `firsts` of shape (distinct,), with `keys[firsts][numbers] == keys`.
    """
    return _number_distinct(keys.astype(np.uint64))


def among(keys: Array, others: Array) -> Array:
    """As `np.isin` for integers, at a fraction of its fixed cost."""
    numbers, firsts = number_distinct(np.concatenate([others, keys]))
    return firsts[numbers[len(others) :]] < len(others)


@kernel
def _number_distinct(keys: Array) -> tuple[Array, Array]:
    size = 2 * len(keys) + 1
    slots = np.full(size, -1, np.int32)
    numbers, firsts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    count = 0
    for position, key in enumerate(keys):
        slot = bucket_of(finish(key), size)
        while slots[slot] >= 0 and keys[slots[slot]] != key:
            slot = slot + 1 if slot + 1 < size else 0
        if slots[slot] < 0:
            slots[slot], numbers[position], firsts[count] = position, count, position
            count += 1
        else:
            numbers[position] = numbers[slots[slot]]
    return numbers, firsts[:count]
