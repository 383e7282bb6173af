"""The options of every command that does long work."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

_NUMBA_BLAS = "scipy.linalg.cython_blas"


@contextmanager
def without_scipy_blas() -> Iterator[None]:
    """numba would import it for functions that we never compile: a tenth of a short run."""
    modules: dict[str, Any] = sys.modules
    blocked = modules.setdefault(_NUMBA_BLAS, None) is None
    try:
        yield
    finally:
        if blocked:
            del modules[_NUMBA_BLAS]


@contextmanager
def without_blas() -> Iterator[None]:
    """For a short command that multiplies no matrices: no pool of threads, and no SciPy imported by numba."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with without_scipy_blas():
        yield


def _limit_pools(threads: int | None) -> int | None:
    """These libraries size their thread pools once, when they are imported."""
    if threads is not None:
        for variable in ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
            os.environ[variable] = str(threads)
    return threads


Seed = Annotated[int, typer.Option(min=0, help="With --threads 1, the same seed gives the same result.")]
Threads = Annotated[
    int | None,
    typer.Option(min=1, show_default="every core", help="How many cores to use.", callback=_limit_pools),
]
