"""Flat arrays, as the stages pass them, and the decorator for the loops that read them."""

import os
from collections.abc import Callable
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


def take_lists(lists: Ragged, which: Array) -> Ragged:
    starts = lists.offsets[which]
    lengths = lists.offsets[which + 1] - starts
    offsets = offsets_of(lengths)
    return Ragged(offsets, lists.values[np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])])
