"""What kind of knowledge base this is, judged from a sample of fixed size."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, reduce_lists
from ducklink.embeddings.vectors import unit
from ducklink.kb.segment import PRIOR_WEIGHTS
from ducklink.kb.store import Store
from ducklink.mentions.casing import capital_ratio_of, cased_rarities
from ducklink.text import words as w

_SAMPLE_BITS = 9
_SMALL, _LARGE = 500, 20_000
_GIVEN_NAMES = "John Mary David Sarah Michael Anna James Maria Robert Linda Peter Susan Tom Laura Paul Karen"


class KBStatistics(NamedTuple):
    smallness: float
    """1 for a KB so small that its names seldom turn up by chance, 0 for a large one."""
    lower_case: float
    """The share of its names that have no capitals."""
    ordinary: float
    """From 0 to 1: how far its names are made of ordinary words, as those of concepts are."""
    concepts: float
    """From 0 to 1: how few of its names have any word that is mostly written with a capital."""
    popularity: float
    """What a typical entity's fame adds to the prior of its names."""
    directions: Array
    """In the encoder's space: what all of the KB's descriptions share, and what people's given names do."""


def kb_statistics(store: Store) -> KBStatistics:
    # A power of two as the stride keeps the sample the same when a few entities are added.
    rows = np.arange(0, store.rows, 1 << max(store.rows.bit_length() - _SAMPLE_BITS, 0))
    rows = rows[~store.excluded()[1][rows]]
    directions = unit(np.stack([store.base.part["centre"], store.encoder.encode([_GIVEN_NAMES])[0]]))
    if not len(rows):
        return KBStatistics(1, 0, 0, 0, 0, directions)
    words = w.split_words([(name or "").partition(" (")[0] for name in store.values("name", rows)])

    def per_name(values: Array) -> Array:
        sums = reduce_lists(np.add, values.astype(np.float32), words.offsets)
        return sums / np.maximum(np.diff(words.offsets), 1)

    ordinary = np.clip(-2 * capital_ratio_of(cased_rarities(store.lexicon.rarities(words.keys), words)), 0, 1)
    ratios = capital_ratio_of(cased_rarities(store.lexicon.rarities(words.keys), words))
    proper = per_name((ratios > 0.1) & (words.shapes == w.TITLE) & (words.ends - words.starts > 3)) > 0
    known = proper | (per_name((ratios < -0.1) | (words.shapes == w.LOWER)) > 0)
    wholly_common = known & ~proper
    return KBStatistics(
        smallness=float(np.clip(np.log(_LARGE / len(store)) / np.log(_LARGE / _SMALL), 0, 1)),
        lower_case=float(np.mean(per_name(words.shapes == w.LOWER) == 1)),
        ordinary=float(per_name(ordinary).mean()),
        concepts=float(np.clip(4 * (wholly_common.sum() / (known.sum() + 2) - 0.6), 0, 1)),
        popularity=float((store.take("statistics", rows) @ np.array(PRIOR_WEIGHTS)).mean()),
        directions=directions,
    )
