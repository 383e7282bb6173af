"""Spread work over threads. The kernels release the GIL, so threads are enough to use every core."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_order(work: Callable[[Item], Result], items: Iterator[Item], threads: int) -> Iterator[Result]:
    """Like `map`, on several threads, reading only a few items ahead."""
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        try:
            for item in items:
                pending.append(pool.submit(work, item))
                while pending and (len(pending) > 2 * threads or pending[0].done()):
                    yield pending.popleft().result()
        except Exception:
            yield from (future.result() for future in pending)
            raise
        yield from (future.result() for future in pending)
