"""The options of every command that does long work."""

import os
from typing import Annotated

import typer


def skip_blas_threads() -> None:
    """For a short command that multiplies no matrices: starting the pools would cost a fifth of its time."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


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
