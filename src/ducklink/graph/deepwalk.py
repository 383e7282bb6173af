"""DeepWalk (Perozzi et al. 2014): node vectors from skip-gram over random walks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ducklink._core import progress
from ducklink._core.arrays import Array, Ragged
from ducklink.errors import InputError
from ducklink.graph.draws import new_key
from ducklink.graph.skipgram import SkipGram
from ducklink.graph.walks import Walker

_BATCH_STEPS = 40_000
_FINAL_RATE_FRACTION = 0.004
_LIMITS = {
    "dim": (1, 10_000),
    "walks": (1, 1_000_000),
    "length": (2, 10_000),
    "window": (1, 10_000),
    "negatives": (1, 1_000),
    "rate": (0.0001, 0.05),
    "hub_damping": (0, 2),
}


@dataclass(frozen=True)
class WalkSettings:
    """The defaults are those of Sevgili et al. (2019), with word2vec's negatives and learning rate."""

    dim: int = 400
    walks: int = 10
    """Walks from each node."""
    length: int = 40
    """Nodes in a walk."""
    window: int = 5
    negatives: int = 5
    rate: float = 0.025
    """The first learning rate; it falls linearly to almost nothing."""
    hub_damping: float = 0.0
    """A step goes to a neighbour with weight `degree ** -hub_damping`. DeepWalk itself has 0."""

    def __post_init__(self) -> None:
        for name, (least, most) in _LIMITS.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise InputError(f"{name} is {value}. Choose a value from {least:,} to {most:,}.")


class _Batch(NamedTuple):
    starts: Array
    done: float
    """The share of all walks that come before this batch."""
    walk_key: int
    training_key: int


def deepwalk(graph: Ragged, settings: WalkSettings, *, seed: int, threads: int) -> Array:
    """Learn a vector for each node. Walks are made as they are needed and dropped after use.

    Args:
        graph: From `undirected_adjacency`.
        settings: The walks and the skip-gram model.
        seed: With one thread, it fixes the result.
        threads: They update the same vectors without locks.

    Returns:
        float32 of shape (nodes, settings.dim), with zeros for a node without neighbours.
    """
    nodes = len(graph.offsets) - 1
    if len(graph.values) == 0:
        return np.zeros((nodes, settings.dim), np.float32)
    random = np.random.default_rng(seed)
    walker = Walker(graph, settings.length, settings.hub_damping)
    batch_size = max(1, _BATCH_STEPS // settings.length)
    with progress.task("Learning graph vectors", total=settings.walks * len(walker.starts)) as advance:
        visits = _count_visits(walker, nodes, _batches(walker.starts, 1, batch_size, random))
        model = _new_model(visits, settings, random)

        def learn(batch: _Batch) -> None:
            rate = settings.rate * max(1 - batch.done, _FINAL_RATE_FRACTION)
            model.train(walker.walk(batch.starts, batch.walk_key), rate, batch.training_key)
            advance(len(batch.starts))

        _run_all(learn, _batches(walker.starts, settings.walks, batch_size, random), threads)
    vectors = model.finish()
    if not np.isfinite(vectors.sum()):
        raise InputError("The graph vectors diverged. Choose a lower rate or a smaller window.")
    return vectors


def _new_model(visits: Array, settings: WalkSettings, random: np.random.Generator) -> SkipGram:
    dim = settings.dim
    try:
        return SkipGram(visits, dim=dim, window=settings.window, negatives=settings.negatives, random=random)
    except MemoryError:
        needed = f"{len(visits):,} nodes of {dim} dimensions need {8e-9 * len(visits) * dim:.1f} GB"
        raise InputError(f"{needed}, more memory than there is. Choose fewer dimensions.") from None


def _batches(starts: Array, rounds: int, size: int, random: np.random.Generator) -> Iterator[_Batch]:
    """Every start once a round, in a new order each time."""
    for finished_rounds in range(rounds):
        order = random.permutation(starts)
        for first in range(0, len(order), size):
            done = (finished_rounds + first / len(order)) / rounds
            yield _Batch(order[first : first + size], done, new_key(random), new_key(random))


def _count_visits(walker: Walker, nodes: int, batches: Iterable[_Batch]) -> Array:
    """Degrees would not do: they miss hub damping, and that walks stay in a small component."""
    visits = np.zeros(nodes, np.int64)
    for batch in batches:
        np.add.at(visits, walker.walk(batch.starts, batch.walk_key).ravel(), 1)
    return visits


def _run_all(work: Callable[[_Batch], None], batches: Iterable[_Batch], threads: int) -> None:
    """Keep only a few batches queued, so that memory stays flat and an interrupt acts at once."""
    with ThreadPoolExecutor(threads) as pool:
        queued: deque[Future[None]] = deque()
        for batch in batches:
            queued.append(pool.submit(work, batch))
            if len(queued) > 2 * threads:
                queued.popleft().result()
        for future in queued:
            future.result()
