"""Decorators for the loops that numba compiles and caches."""

import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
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
_SOURCES = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (ducklink[\w.]*) import ((?:\w+, )*\w*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile a loop. Kernels are serial and release the GIL: numba's own threads do not survive a fork."""
    return _compiled(function, _nrt=True, forceinline=False)


def subkernel(function: Function) -> Function:
    """Compile an inlined helper that only kernels call. It must not allocate an array.

    It skips reference counting, which would cost more than most helpers' own work.
    """
    return _compiled(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def _compiled(function: Function, **options: Any) -> Function:
    # numba names its cache files after the function, and would miss a change in a kernel of another module.
    function.__qualname__ += f"_{_digest(function.__module__):08x}"
    dispatcher: Any = numba.njit(**_OPTIONS, **options)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


@cache
def _digest(module: str) -> int:
    """A checksum of a module's source and of everything in the package that it imports."""
    path = _SOURCES.joinpath(*module.split(".")).with_suffix(".py")
    if not path.is_file():
        return 0
    source = path.read_bytes()
    imported = []
    for origin, names in _IMPORT.findall(source.decode()):
        imported += [origin, *(f"{origin}.{name}" for name in names.split(", ") if name)]
    return zlib.crc32(source + repr([*map(_digest, imported)]).encode())
