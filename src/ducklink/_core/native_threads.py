"""Limit the threads of BLAS, OpenMP and torch for a block, and then give the host its own counts back.

Some counts belong to the calling thread and some to the whole process. A block that begins during another
thread's block finds that one's limit, so the host's counts are those found while no block was open.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock, local
from typing import Any

from ducklink._core.host import lost_openmp_threads


@dataclass
class _OpenBlocks:
    count: int = 0
    host_threads: dict[str, Any] = field(default_factory=dict)
    lock: Lock = field(default_factory=Lock)


_pools, _torch = _OpenBlocks(), _OpenBlocks()
_this_thread = local()


@contextmanager
def native_threads(count: int) -> Iterator[None]:
    """Let each BLAS and OpenMP library that is loaded by now use `count` threads."""
    from threadpoolctl import ThreadpoolController

    # OpenMP last: a BLAS that is built on it sets its count too.
    pools = sorted(ThreadpoolController().lib_controllers, key=lambda pool: pool.user_api == "openmp")
    with _pools.lock:
        _pools.count += 1
        found = [(pool, pool.num_threads) for pool in pools]
        for pool, threads in found:
            if pool.user_api == "blas":
                _pools.host_threads.setdefault(pool.filepath, (pool, threads))
            pool.set_num_threads(_usable(count))
    try:
        yield
    finally:
        with _pools.lock:
            _pools.count -= 1
            if not _pools.count:
                found = [*_pools.host_threads.values(), *(p for p in found if p[0].user_api == "openmp")]
                _pools.host_threads.clear()
            for pool, threads in found:
                pool.set_num_threads(threads)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Let torch, if it has been imported, use `count` threads for the calling thread's work."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    outer = getattr(_this_thread, "torch_threads", None)
    with _torch.lock:
        _torch.count += 1
        # torch gives a thread its count at the first call there, which must come before ours.
        host = _torch.host_threads.setdefault("torch", torch.get_num_threads())
        torch.set_num_threads(_usable(count))
    _this_thread.torch_threads = _usable(count)
    try:
        yield
    finally:
        _this_thread.torch_threads = outer
        with _torch.lock:
            _torch.count -= 1
            torch.set_num_threads(outer or host)
            if not _torch.count:
                _torch.host_threads.clear()


def _usable(count: int) -> int:
    return 1 if lost_openmp_threads() else count
