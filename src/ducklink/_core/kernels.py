"""Decorators for the loops that numba compiles and caches."""

import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "cache": True,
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
    """Compile a step that only kernels call, and that allocates no array.

    It then need not count references to its arguments, which would cost more than most steps themselves.
    """
    return _compiled(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def _compiled(function: Function, **options: Any) -> Function:
    # numba files its cache by this name. Alone, it would not notice a change in another file.
    function.__qualname__ += f"_{_digest(function.__module__):08x}"
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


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
