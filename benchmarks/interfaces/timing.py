"""The rows of the tables, and the two ways to measure one."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.processes import cost_of

_ENOUGH_SECONDS = 0.3


class Case(NamedTuple):
    input: str
    cost: Callable[[], str]
    """Takes the measurement."""


class Row(NamedTuple):
    title: str
    small: Case
    large: Case | None = None

    def measured(self) -> list[str]:
        cells = ((case.input, case.cost()) if case else ("", "") for case in (self.small, self.large))
        return [self.title, *(cell for pair in cells for cell in pair)]


def process_cost(*command: object) -> str:
    cost = cost_of(*command)
    return f"{cost.cpu_seconds:.1f} s, {cost.megabytes:,.0f} MB"


def median_time(work: Callable[[], object], clock: Callable[[], float]) -> str:
    """Quick work is repeated, and slow work is done once."""
    seconds, end = [], time.perf_counter() + _ENOUGH_SECONDS
    while not seconds or time.perf_counter() < end:
        start = clock()
        work()
        seconds.append(clock() - start)
    median = statistics.median(seconds)
    return f"{median:.1f} s" if median >= 1 else f"{1000 * median:.{2 if median < 0.01 else 0}f} ms"
