"""Flat arrays, as the stages pass them, and the decorator for the loops that read them."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a loop. Kernels are serial and release the GIL: numba's own threads do not survive a fork."""
    compiler = numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
    return cast(Function, compiler(function))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Ragged(NamedTuple):
    """Lists of unequal length: list `i` is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    values: Array


def offsets_of(lengths: Any) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners_of(offsets: Array) -> Array:
    """For each value of a ragged array, the list that holds it."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def take_ranges(starts: Array, lengths: Array) -> Ragged:
    """The positions in each range."""
    offsets = offsets_of(lengths)
    return Ragged(offsets, np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1]))


def take_lists(lists: Ragged, which: Array) -> Ragged:
    starts = lists.offsets[which]
    offsets, positions = take_ranges(starts, lists.offsets[which + 1] - starts)
    return Ragged(offsets, lists.values[positions])


def join_lists(parts: Sequence[Ragged]) -> Ragged:
    lengths = np.concatenate([np.diff(part.offsets) for part in parts])
    return Ragged(offsets_of(lengths), np.concatenate([part.values for part in parts]))


def keep_in_lists(lists: Ragged, kept: Array) -> Ragged:
    """The same lists with only the values that the mask `kept` marks."""
    dropped_before = np.searchsorted(np.flatnonzero(~kept), lists.offsets)
    return Ragged(lists.offsets - dropped_before, lists.values[kept])


def group_lists(owners: Array, values: Array, count: int) -> Ragged:
    """`count` lists, each with its owner's values in the order given."""
    return Ragged(offsets_of(np.bincount(owners, minlength=count)), values[np.argsort(owners, kind="stable")])


def reduce_lists(operation: np.ufunc, values: Array, offsets: Array, empty: float = 0) -> Array:
    """Reduce each list of `values` along the first axis; a list with nothing in it gives `empty`."""
    result = np.full((len(offsets) - 1, *values.shape[1:]), empty, values.dtype)
    filled = offsets[:-1] < offsets[1:]
    result[filled] = operation.reduceat(values, offsets[:-1][filled], axis=0)
    return result


@kernel
def rank_in_lists(scores: Array, offsets: Array) -> Array:
    """The order that sorts each list by falling score, keeping ties in their order."""
    order = np.arange(len(scores))
    for index in range(len(offsets) - 1):
        start, end = offsets[index], offsets[index + 1]
        order[start:end] = start + np.argsort(-scores[start:end], kind="mergesort")
    return order


def best_in_lists(scores: Array, offsets: Array, limit: int | Array) -> tuple[Array, Array]:
    """The offsets and positions of the `limit` best in each list, best first."""
    kept, places = take_ranges(offsets[:-1], np.minimum(np.diff(offsets), limit))
    return kept, rank_in_lists(scores.astype(np.float32), offsets)[places]


def read_only(value: Any) -> Any:
    """Freeze an array or a named tuple of them, so that kernels compiled for mapped files also take it."""
    if isinstance(value, tuple):
        return type(value)(*map(read_only, value))
    view = value.view()
    view.flags.writeable = False
    return view
