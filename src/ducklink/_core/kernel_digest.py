"""A checksum of all that a compiled kernel depends on, so that only a change in that compiles it again.

numba's own check looks at one source file: it misses a change in a kernel or a constant of another module,
and takes an edited comment for a change.
"""

import inspect
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

_PACKAGE = __name__.partition(".")[0]


@cache
def digest(function: Callable[..., Any]) -> int:
    """Of its bytecode, and of each kernel, constant and record type that it names."""
    codes = list(_with_nested(function.__code__))
    names = [name for code in codes for name in code.co_names]
    constants = [
        value
        for code in codes
        for value in code.co_consts
        if not isinstance(value, CodeType) and value != function.__doc__
    ]
    named = list(_named(function.__globals__, names, function))
    described = ([code.co_code for code in codes], names, constants, function.__defaults__, named)
    return zlib.crc32(repr(described).encode())


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from _with_nested(value)


def _named(scope: dict[str, Any], names: list[str], function: Callable[..., Any]) -> Iterator[object]:
    for value in (scope[name] for name in names if name in scope):
        if isinstance(value, Dispatcher):
            yield value.py_func is function or (digest(value.py_func), value.targetoptions["_nrt"])
        elif isinstance(value, ModuleType):
            if value.__name__.startswith(_PACKAGE):
                yield from _named(vars(value), names, function)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, zlib.crc32(value.tobytes())
        elif callable(value):
            # An intrinsic's code generation is spread over its module.
            yield getattr(value, "_fields", None) or _source_digest(inspect.getmodule(value))
        else:
            yield value


@cache
def _source_digest(module: ModuleType | None) -> int:
    """Of a module of this package, or else 0."""
    ours = module is not None and module.__name__.startswith(_PACKAGE)
    return zlib.crc32(Path(inspect.getfile(module)).read_bytes()) if module and ours else 0
