"""Random numbers for kernels. A draw depends only on its key and its count, so threads share no state."""

import numpy as np

from ducklink._core.kernels import kernel

_DRAW_BITS = 32


@kernel
def draw_below(key: int, count: int, limit: int) -> int:
    """The `count`th number of the SplitMix64 stream `key`, scaled to [0, limit); limit is at most 2**32."""
    bits = np.uint64(key) + np.uint64(count) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    shift = np.uint64(_DRAW_BITS)
    return np.int64(((bits >> shift) * np.uint64(limit)) >> shift)  # type: ignore[return-value]


@kernel
def draw_fraction(key: int, count: int) -> float:
    """The `count`th number of the stream `key`, scaled to [0, 1)."""
    return draw_below(key, count, 2**_DRAW_BITS) / 2**_DRAW_BITS


def new_key(random: np.random.Generator) -> int:
    return int(random.integers(2**63))
