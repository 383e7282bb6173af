"""Leave the process that calls the library as it was. This module is light: `ducklink` itself imports it."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from ducklink.errors import DucklinkError

_SET_BY_DEPENDENCIES = ("_RJEM_MALLOC_CONF", "KMP_DUPLICATE_LIB_OK", "TORCHINDUCTOR_CACHE_DIR")
"""The environment variables that polars, threadpoolctl and torch set when they are imported."""
_THREADED = ("polars", "torch", "faiss")
"""Libraries whose threads a forked child lacks, and would wait for for ever."""

_inherited: set[str] = set()


def _note_fork() -> None:
    _inherited.update(name for name in _THREADED if name in sys.modules)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def lost_openmp_threads() -> bool:
    """Whether this process was forked from one that may have started OpenMP's threads."""
    return bool(_inherited - {"polars"})


def require_working_polars() -> None:
    """Raise where polars would hang: in a process that was forked after it was imported."""
    if "polars" in _inherited:
        raise DucklinkError(
            "This process was forked from one that had imported polars, so it cannot read tables or change a "
            'linker. Start it with spawn, as in multiprocessing.get_context("spawn").'
        )


@contextmanager
def undoing_import_effects() -> Iterator[None]:
    """Remove the warning filters and environment variables that dependencies add when the block imports them.

    Only additions are undone, so blocks may overlap in several threads.
    """
    filters, modules = list(warnings.filters), len(sys.modules)
    unset = [name for name in _SET_BY_DEPENDENCIES if name not in os.environ]
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)
        if len(sys.modules) != modules:
            warnings.filters[:] = [entry for entry in filters if entry in warnings.filters]  # type: ignore[index]
