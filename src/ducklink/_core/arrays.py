"""Ragged arrays: many lists of unequal length, stored as one array of values and their offsets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ducklink._core.kernels import kernel
from ducklink._core.simd import prefetch
from ducklink._core.stored import stored_as

Array = NDArray[Any]

_PREFETCH_DISTANCE = 8


@stored_as(offsets="offsets", values="values")
class Ragged(NamedTuple):
    """Lists of unequal length: list `i` is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    values: Array


# These run hundreds of times for one sentence, so they avoid numpy's slower wrappers, such as `np.diff`.


def lengths_of(offsets: Array) -> Array:
    """The length of each list."""
    return offsets[1:] - offsets[:-1]


def offsets_of(lengths: Any) -> Array:
    """The offsets, of shape (lists + 1,), of lists with these lengths."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


def owners_of(offsets: Array) -> Array:
    """For each value of a ragged array, the index of the list that holds it."""
    return np.arange(len(offsets) - 1).repeat(lengths_of(offsets))


def places_in(ordered: Array, wanted: Array) -> Array:
    """The index of each wanted value in a sorted array, or -1."""
    # Searching for another type would first convert all of `ordered`.
    places = ordered.searchsorted(wanted.astype(ordered.dtype, copy=False))
    return np.where(ordered.take(places, mode="clip") == wanted, places, -1) if len(ordered) else places - 1


def take_ranges(starts: Array, lengths: Array) -> Ragged:
    """One list for each range, holding `start, start + 1, ..., start + length - 1`."""
    offsets = offsets_of(lengths)
    return Ragged(offsets, (starts - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1]))


def take_lists(lists: Ragged, which: Array) -> Ragged:
    """The lists with the indices `which`, in that order."""
    starts, values = lists.offsets[which].astype(np.int64, copy=False), np.ascontiguousarray(lists.values)
    offsets = offsets_of(lists.offsets[which + 1] - starts)
    # As bytes, so that one compiled loop serves every type.
    taken = _copy_ranges(read_only(values.view(np.uint8)), starts, offsets, values.itemsize)
    return Ragged(offsets, taken.view(values.dtype))


@kernel
def _copy_ranges(source: Array, starts: Array, offsets: Array, width: int) -> Array:
    taken = np.empty(offsets[-1] * width, np.uint8)
    for index in range(len(starts)):
        prefetch(source, starts[min(index + _PREFETCH_DISTANCE, len(starts) - 1)] * width)
        origin, target = (
            source[starts[index] * width :],
            taken[offsets[index] * width : offsets[index + 1] * width],
        )
        for byte in range(len(target)):
            target[byte] = origin[byte]
    return taken


def join_lists(parts: Sequence[Ragged]) -> Ragged:
    """The lists of each part, one part after another."""
    lengths = np.concatenate([np.diff(part.offsets) for part in parts])
    return Ragged(offsets_of(lengths), np.concatenate([part.values for part in parts]))


def keep_in_lists(lists: Ragged, kept: Array) -> Ragged:
    """The same lists with only the values that the mask `kept` marks."""
    dropped_before = np.searchsorted(np.flatnonzero(~kept), lists.offsets)
    return Ragged(lists.offsets - dropped_before, lists.values[kept])


def group_lists(owners: Array, values: Array, count: int) -> Ragged:
    """`count` lists: `values[i]` goes to list `owners[i]`, in the order given."""
    return Ragged(offsets_of(np.bincount(owners, minlength=count)), values[owners.argsort(kind="stable")])


def reduce_lists(operation: np.ufunc, values: Array, offsets: Array, empty: float = 0) -> Array:
    """Reduce each list of `values` along the first axis; a list with nothing in it gives `empty`."""
    filled = offsets[:-1] < offsets[1:]
    if len(filled) and filled.all():
        return operation.reduceat(values, offsets[:-1], axis=0, dtype=values.dtype)
    result = np.full((len(offsets) - 1, *values.shape[1:]), empty, values.dtype)
    result[filled] = operation.reduceat(values, offsets[:-1][filled], axis=0)
    return result


@kernel
def rank_in_lists(scores: Array, offsets: Array) -> Array:
    """The order that sorts each list by falling score, keeping ties in their order."""
    order, falling = np.empty(len(scores), np.int64), -scores
    for index in range(len(offsets) - 1):
        start, end = offsets[index], offsets[index + 1]
        for place, position in enumerate(np.argsort(falling[start:end], kind="mergesort")):
            order[start + place] = start + position
    return order


def best_in_lists(scores: Array, offsets: Array, limit: int | Array) -> tuple[Array, Array]:
    """The offsets and positions of the `limit` best in each list, best first."""
    kept, places = take_ranges(offsets[:-1], np.minimum(lengths_of(offsets), limit))
    return kept, rank_in_lists(scores.astype(np.float32), offsets)[places]


def read_only(value: Any) -> Any:
    """Freeze an array or a named tuple of them, so that kernels compiled for mapped files also take it."""
    if isinstance(value, tuple):
        return type(value)(*map(read_only, value))
    view = value.view()
    view.flags.writeable = False
    return view
