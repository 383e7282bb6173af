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
    """Like `map`, on several threads, reading only a few items ahead.

    If `work` or `items` raises, the results before that item are yielded, then the error is raised. No later
    result follows, so a caller may pair results with items by position.
    """
    if threads == 1:
        # `map` would take a StopIteration from `work` for the end of the items.
        yield from (work(item) for item in items)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        while True:
            try:
                pending.append(pool.submit(work, next(items)))
            except StopIteration:
                break
            except Exception:
                yield from _results(pending)
                raise
            while pending and (len(pending) > 2 * threads or pending[0].done()):
                yield pending.popleft().result()
        yield from _results(pending)
    finally:
        pool.shutdown(cancel_futures=True)


def _results(pending: deque[Future[Result]]) -> Iterator[Result]:
    while pending:
        yield pending.popleft().result()
