"""The KB's names that short texts spell exactly, for callers that go a text at a time."""

from collections.abc import Sequence
from typing import NamedTuple

from ducklink.batch.tokenised import TokenisedBatch
from ducklink.kb.store import Store


class SpeltName(NamedTuple):
    words: range
    """Its place among the words of its text."""
    is_whole: bool
    """Whether it is all of its text."""
    bearers: set[int]
    """The rows of the entities that have it."""


def spelt_names(store: Store, texts: Sequence[str]) -> list[list[SpeltName]]:
    """For each text, every run of words that is a name, nested and overlapping ones too."""
    found: list[list[SpeltName]] = [[] for _ in texts]
    if not texts:
        return found
    tokenised = TokenisedBatch(texts, store)
    offsets = tokenised.words.offsets.tolist()
    for segment, matches, excluded in zip(store.segments, tokenised.matches, store.excluded(), strict=False):
        owners = tokenised.words.offsets.searchsorted(matches[:, 0], side="right") - 1
        for text, (first, last, start, end) in zip(owners.tolist(), matches.tolist(), strict=True):
            rows = segment.names.entities[segment.names.keys.values[start:end]]
            if bearers := set(rows[~excluded[rows]].tolist()):
                words = range(first - offsets[text], last - offsets[text])
                found[text].append(SpeltName(words, len(words) == offsets[text + 1] - offsets[text], bearers))
    return found


def bearers_of(store: Store, names: Sequence[str]) -> list[set[int]]:
    """The rows of the entities that have each name."""
    return [
        {row for name in own if name.is_whole for row in name.bearers} for own in spelt_names(store, names)
    ]
