"""Skip-gram with negative sampling (Mikolov et al. 2013) over walks.

Every (context, centre) pair is scored against all of its negatives, but the pairs of one window share
them (Ji et al. 2016). A window is then a small matrix product, contexts by targets, where the targets
are the centre and five negatives: few enough to stay in registers, which is why they are written out.
Threads update the same vectors without locks, as in word2vec.
"""

from typing import Any

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel
from ducklink._core.simd import WIDTH, broadcast, clip, load, prefetch, store, sums
from ducklink.graph.draws import draw_below

_BLOCK_NEGATIVES = 5
# A block is one step, in which a repeated node's gradients add up. Larger ones diverge on tiny graphs.
_BLOCK_CONTEXTS = 10
_LOOK_AHEAD = 2
_CACHE_LINE = 64
_NOISE_EXPONENT = 0.75


class SkipGram:
    """An input and an output vector for each node, given how often the walks visit each."""

    def __init__(
        self, visits: Array, *, dim: int, window: int, negatives: int, random: np.random.Generator
    ) -> None:
        self._dim, self._window, self._negatives = dim, window, negatives
        # Once shuffled, the table is read in runs, which saves a cache miss on every draw.
        self._noise = noise_table(visits)
        random.shuffle(self._noise)
        # Columns that pad a row to whole SIMD vectors start at zero on both sides, and so stay there.
        width = -(-dim // WIDTH) * WIDTH
        self.inputs = _aligned_zeros(len(visits), width)
        self.outputs = _aligned_zeros(len(visits), width)
        random.random(dtype=np.float32, out=self.inputs)
        self.inputs -= 0.5
        self.inputs *= 2 / dim
        self.inputs[:, dim:] = 0
        self.inputs[visits == 0] = 0

    def train(self, walks: Array, rate: float, key: int) -> None:
        """One gradient step for each window of `walks`. Several threads may call this at once."""
        _train(self.inputs, self.outputs, walks, self._noise, self._window, self._negatives, rate, key)

    def finish(self) -> Array:
        """The mean of each node's two vectors. This uses the model up, so as to need no third matrix."""
        self.inputs += self.outputs
        self.inputs /= 2
        del self.outputs
        return np.ascontiguousarray(self.inputs[:, : self._dim])


def noise_table(visits: Array) -> Array:
    """Node numbers, each repeated in proportion to its chance of being drawn as a negative."""
    nodes = int(np.count_nonzero(visits))
    # Many slots a node keep rare nodes' chances exact; a large graph makes do with fewer, to save memory.
    slots = max(2**16, min(128 * nodes, 2**22), 8 * nodes)
    cumulative = np.cumsum(visits**_NOISE_EXPONENT)
    ends = np.rint(cumulative * (slots / cumulative[-1])).astype(np.int64)
    return np.repeat(np.arange(len(visits), dtype=np.int32), np.diff(ends, prepend=0))


def _aligned_zeros(rows: int, width: int) -> Array:
    """A float32 matrix that starts on a cache line, so that no load straddles two."""
    size = rows * width * 4
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(np.float32).reshape(rows, width)


@kernel
def _train(
    inputs: Array,
    outputs: Array,
    walks: Array,
    noise: Array,
    window: int,
    negatives: int,
    rate: float,
    key: int,
) -> None:
    width, length = inputs.shape[1], walks.shape[1]
    blocks = -(-negatives // _BLOCK_NEGATIVES)
    # Contexts and targets are the flat indices at which their rows start. Spare blocks end the look-ahead.
    contexts = np.empty(_BLOCK_CONTEXTS, np.int64)
    targets = np.zeros((length * blocks + _LOOK_AHEAD, 1 + _BLOCK_NEGATIVES), np.int64)
    rates = np.zeros((length * blocks, WIDTH), np.float32)
    steps = np.empty((_BLOCK_CONTEXTS, WIDTH), np.float32)
    labels = np.zeros(WIDTH, np.float32)
    labels[0] = 1
    draws = 0
    for walk in walks:
        draws += 1
        _list_targets(walk, noise, draw_below(key, draws, len(noise)), negatives, width, rate, targets, rates)
        for centre in range(length):
            draws += 1
            reach = 1 + draw_below(key, draws, window)  # nearer nodes count for more, as in word2vec
            entering = walk[min(centre + window + _LOOK_AHEAD, length - 1)] * width
            end = min(length - 1, centre + reach)
            for first in range(max(0, centre - reach), end, _BLOCK_CONTEXTS):
                count = min(_BLOCK_CONTEXTS, end - first)
                for position in range(first, first + count):  # counted with the centre left out
                    contexts[position - first] = walk[position + (position >= centre)] * width
                for block in range(centre * blocks, (centre + 1) * blocks):
                    _score(inputs, outputs, contexts, count, targets, block, steps)
                    _scores_to_steps(steps, count, load(labels, 0), load(rates, block * WIDTH))
                    _update(inputs, outputs, contexts, count, targets, block, steps, entering)


@kernel
def _list_targets(
    walk: Array, noise: Array, at: int, negatives: int, width: int, rate: float, targets: Array, rates: Array
) -> None:
    """Fill the blocks of a whole walk, with the negatives that follow `noise[at]`.

    A target that must not count has rate 0: the centre after its first block or drawn as its own
    negative, and the negatives that fill up a last block.
    """
    block = 0
    for centre in walk:
        for drawn in range(0, negatives, _BLOCK_NEGATIVES):
            targets[block, 0] = centre * width
            rates[block, 0] = rate * (drawn == 0)
            for slot in range(1, 1 + _BLOCK_NEGATIVES):
                at = at + 1 if at + 1 < len(noise) else 0
                negative = noise[at]
                targets[block, slot] = negative * width
                rates[block, slot] = rate * ((negative != centre) & (drawn + slot <= negatives))
            block += 1


@kernel
def _scores_to_steps(scores: Array, count: int, labels: Any, rates: Any) -> None:
    for at in range(0, count * WIDTH, WIDTH):
        store(scores, at, rates * (labels - _sigmoid(load(scores, at))))


@kernel
def _sigmoid(scores: Any) -> Any:
    """Within 1e-3, from exp(x) = exp(x / 32) ** 32 and three terms of the series."""
    one = broadcast(1)
    small = clip(scores, broadcast(-12), broadcast(12)) * broadcast(-1 / 32)
    power = one + small * (one + small * broadcast(0.5))
    for _ in range(5):
        power = power * power
    return one / (one + power)


@kernel
def _rows_of(targets: Array, block: int) -> tuple[int, int, int, int, int, int]:
    rows = targets[block]
    return rows[0], rows[1], rows[2], rows[3], rows[4], rows[5]


@kernel
def _score(
    inputs: Array, outputs: Array, contexts: Array, count: int, targets: Array, block: int, scores: Array
) -> None:
    """scores[c, t] = inputs[context c] . outputs[target t]"""
    row0, row1, row2, row3, row4, row5 = _rows_of(targets, block)
    for context in range(count):
        row = contexts[context]
        dot0 = dot1 = dot2 = dot3 = dot4 = dot5 = broadcast(0)
        for column in range(0, inputs.shape[1], WIDTH):
            values = load(inputs, row + column)
            dot0 = dot0 + values * load(outputs, row0 + column)
            dot1 = dot1 + values * load(outputs, row1 + column)
            dot2 = dot2 + values * load(outputs, row2 + column)
            dot3 = dot3 + values * load(outputs, row3 + column)
            dot4 = dot4 + values * load(outputs, row4 + column)
            dot5 = dot5 + values * load(outputs, row5 + column)
        store(scores, context * WIDTH, sums((dot0, dot1, dot2, dot3, dot4, dot5)))


@kernel
def _update(
    inputs: Array,
    outputs: Array,
    contexts: Array,
    count: int,
    targets: Array,
    block: int,
    steps: Array,
    entering: int,
) -> None:
    """Add steps @ targets to the contexts and steps.T @ contexts to the targets.

    Meanwhile fetch a coming block's targets and the context that is `entering` the window.
    """
    row0, row1, row2, row3, row4, row5 = _rows_of(targets, block)
    for column in range(0, inputs.shape[1], WIDTH):
        prefetch(inputs, entering + column)
        for slot in range(1 + _BLOCK_NEGATIVES):
            prefetch(outputs, targets[block + _LOOK_AHEAD, slot] + column)
        old0, old1 = load(outputs, row0 + column), load(outputs, row1 + column)
        old2, old3 = load(outputs, row2 + column), load(outputs, row3 + column)
        old4, old5 = load(outputs, row4 + column), load(outputs, row5 + column)
        add0 = add1 = add2 = add3 = add4 = add5 = broadcast(0)
        for context in range(count):
            at = contexts[context] + column
            before = after = load(inputs, at)
            after, add0 = _exchange(steps[context, 0], before, old0, after, add0)
            after, add1 = _exchange(steps[context, 1], before, old1, after, add1)
            after, add2 = _exchange(steps[context, 2], before, old2, after, add2)
            after, add3 = _exchange(steps[context, 3], before, old3, after, add3)
            after, add4 = _exchange(steps[context, 4], before, old4, after, add4)
            after, add5 = _exchange(steps[context, 5], before, old5, after, add5)
            store(inputs, at, after)
        # Loaded again, because a node can be drawn twice in one block.
        store(outputs, row0 + column, load(outputs, row0 + column) + add0)
        store(outputs, row1 + column, load(outputs, row1 + column) + add1)
        store(outputs, row2 + column, load(outputs, row2 + column) + add2)
        store(outputs, row3 + column, load(outputs, row3 + column) + add3)
        store(outputs, row4 + column, load(outputs, row4 + column) + add4)
        store(outputs, row5 + column, load(outputs, row5 + column) + add5)


@kernel
def _exchange(step: float, context: Any, target: Any, context_sum: Any, target_sum: Any) -> tuple[Any, Any]:
    """One pair's gradient: each side gains `step` times the other."""
    return context_sum + broadcast(step) * target, target_sum + broadcast(step) * context
