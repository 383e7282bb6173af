"""The static bi-encoder's inputs: pools, which are sums of frozen word vectors, and orthographic features."""

from collections.abc import Sequence

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import Query
from ducklink.kb.store import Store
from ducklink.text import words as w

NAME, WINDOW, TOPIC, SECTION = range(4)
"""A mention's first pools, each as wide as the token table."""
ENTITY_POOLS = ("name_vectors", "text_vectors", "graph_vectors")
_WINDOW_WORDS, _OPENING_WORDS = 16, 6
_NEARBY = ((1, 64), (4, 64))
"""Further pools on either side: how many words, and how many of the table's leading dimensions."""
_OPENING_DIMS = 128
_ORTHOGRAPHY_WORDS = 3
_SHAPES, _GAPS, _LENGTHS = w.CASELESS + 1, w.PARAGRAPH + 1, 4
_ORTHOGRAPHY_WIDTH = 2 * _ORTHOGRAPHY_WORDS * (_SHAPES + _GAPS) + _SHAPES + _LENGTHS
POOL_LENGTH = 8.0
"""Every pool is scaled to this length, so that its entries are of the order of 1."""


def mention_width(table: int) -> int:
    """The width of `mention_features`, for a token table of width `table`."""
    narrow = [_OPENING_DIMS, *(dims for _, dims in _NEARBY * 2)]
    return 4 * table + sum(min(dims, table) for dims in narrow) + _ORTHOGRAPHY_WIDTH


def mention_features(
    tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query] | None = None
) -> Array:
    """(spans, `mention_width`). With `queries`, a name is pooled with the fuller name from its document."""
    vectors, encoder = tokenised.vectors, tokenised.store.encoder
    starts, ends = tokenised.sections[spans.sections], tokenised.sections[spans.sections + 1]

    def left(words: int) -> Array:
        return vectors.sums(np.maximum(spans.firsts - words, starts), spans.firsts)

    def right(words: int) -> Array:
        return vectors.sums(spans.lasts, np.minimum(spans.lasts + words, ends))

    pools = [
        vectors.sums(spans.firsts, spans.lasts)
        if queries is None
        else encoder.encode([f"{query.name} {query.other}" for query in queries]),
        left(_WINDOW_WORDS) + right(_WINDOW_WORDS),
        tokenised.topic_vectors[spans.sections],
        tokenised.section_vectors[spans.sections],
        vectors.sums(starts, np.minimum(starts + _OPENING_WORDS, ends))[:, :_OPENING_DIMS],
        *(side(words)[:, :dims] for words, dims in _NEARBY for side in (left, right)),
    ]
    orthography = _orthography(
        tokenised.words.shapes, tokenised.words.gaps, spans.firsts, spans.lasts, starts, ends
    )
    return _joined([*pools, orthography], scaled=len(pools))


def entity_width(store: Store) -> int:
    return sum(store.base.part[name].shape[1] for name in ENTITY_POOLS)


def entity_features(store: Store, rows: Array) -> Array:
    """(rows, `entity_width`): the name, text and graph vectors side by side."""
    return _joined([store.take(name, rows) for name in ENTITY_POOLS], scaled=len(ENTITY_POOLS))


def _joined(pools: Sequence[Array], *, scaled: int) -> Array:
    bounds = np.cumsum([0, *(pool.shape[1] for pool in pools[:scaled])])
    features = np.concatenate(pools, axis=1, dtype=np.float32)
    _scale(features, bounds)
    return features


@kernel
def _scale(features: Array, bounds: Array) -> None:
    for row in range(len(features)):
        for number in range(len(bounds) - 1):
            pool = features[row, bounds[number] : bounds[number + 1]]
            squares = np.float32(1e-12)
            for i in range(len(pool)):
                squares += pool[i] * pool[i]
            factor = np.float32(POOL_LENGTH / np.sqrt(squares))
            for i in range(len(pool)):
                pool[i] *= factor


@kernel
def _orthography(
    shapes: Array, gaps: Array, firsts: Array, lasts: Array, starts: Array, ends: Array
) -> Array:
    """One-hot: the shape of each nearby word and the gap on its inner side; the span's shape and length."""
    orthography = np.zeros((len(firsts), _ORTHOGRAPHY_WIDTH), np.float32)
    for span in range(len(firsts)):
        first, last = firsts[span], lasts[span]
        for step in range(_ORTHOGRAPHY_WORDS):
            column = 2 * step * (_SHAPES + _GAPS)
            if starts[span] < first - step < ends[span]:
                orthography[span, column + shapes[first - step - 1]] = 1
                orthography[span, column + _SHAPES + gaps[first - step]] = 1
            column += _SHAPES + _GAPS
            if last + step < ends[span]:
                orthography[span, column + shapes[last + step]] = 1
                orthography[span, column + _SHAPES + gaps[last + step]] = 1
        if last > first:
            orthography[span, -_LENGTHS - _SHAPES + shapes[first]] = 1
            orthography[span, -min(last - first, _LENGTHS)] = 1
    return orthography
