"""Decorators for the loops that numba compiles and caches."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from ducklink._core.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a loop. Kernels are serial and release the GIL: numba's own threads do not survive a fork."""
    return _compiled(function, _nrt=True, forceinline=False)


def subkernel(function: Function) -> Function:
    """Compile an inlined helper that only kernels call. It must not allocate an array.

    It skips reference counting, which would cost more than most helpers' own work.
    """
    return _compiled(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher: Any = numba.njit(**_OPTIONS, **options)(function)
    dispatcher._cache = KernelCache(function, _OPTIONS | options)
    return cast(Function, dispatcher)
