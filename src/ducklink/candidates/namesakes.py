"""Of the many entities that share a name, pick those that the context points to."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged, owners_of, places_in, take_ranges
from ducklink._core.hashing import among, find
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.retrieval import retrieve
from ducklink.text import words as w

_MANY, _MOST, _PICKED = 24, 100_000, 8
_NEARBY_WORDS, _QUALIFIER_WEIGHT = 12, 3.0
_NEIGHBOUR = 1 << 32
"""Added to a row, so that terms and neighbours can be clues in one array."""


class Hint(NamedTuple):
    segment: int
    name: int
    """Its number in that segment's index."""
    strength: float
    """How clearly the context singles out this bearer: up to 1, or up to 2 if a qualifier does."""


def context_hints(tokenised: TokenisedBatch, spans: Spans) -> dict[int, tuple[Hint, ...]]:
    """For the spans that spell a name with many bearers, by their place in `spans`."""
    hints: dict[int, tuple[Hint, ...]] = defaultdict(tuple)
    qualified = _qualifiers(tokenised, spans)
    for number, matches in enumerate(tokenised.matches):
        places = places_in(matches[:, 0] << 32 | matches[:, 1], spans.firsts << 32 | spans.lasts)
        asking = np.flatnonzero(places >= 0)
        starts, ends = matches[places[asking], 2:].T
        wanted = (ends - starts > _MANY) | (
            among(asking, np.array(list(qualified), np.int64)) & (ends - starts > 1)
        )
        asking, starts = asking[wanted], starts[wanted]
        for start in np.unique(starts).tolist():
            bearers = _Bearers(tokenised, number, start)
            for span in asking[starts == start].tolist():
                if span in qualified and (
                    found := bearers.hints(qualified[span] + _NEIGHBOUR, _QUALIFIER_WEIGHT)
                ):
                    hints[span] += tuple(hint._replace(strength=1 + hint.strength) for hint in found)
                elif len(bearers.names) > _MANY:
                    hints[span] += bearers.hints(*_clues(tokenised, spans, span))
    return hints


def _qualifiers(tokenised: TokenisedBatch, spans: Spans) -> dict[int, Array]:
    """For a span that a comma and a code follow, as in "Portland, ME": the rows that the code may mean."""
    words, store = tokenised.words, tokenised.store
    if not len(words.starts):
        return {}
    after = spans.lasts.clip(max=len(words.starts) - 1)
    is_code = (words.shapes[after] == w.UPPER) & np.isin(words.ends[after] - words.starts[after], (2, 3))
    asking = np.flatnonzero(
        is_code
        & (after == spans.lasts)
        & (words.codes[words.ends[after - 1] - len(words.codes)] == ord(","))
        & (words.gaps[after] == w.PUNCTUATED)
    )
    if not len(asking):
        return {}
    codes, index = store.read(words.written(after[asking], 3))[1], store.base.names
    offsets, names = retrieve(index, store.name_statistics, codes, store.excluded()[0], False)
    rows = np.split(index.entities[names].astype(np.int64), offsets[1:-1])
    return dict(zip(asking.tolist(), map(np.unique, rows), strict=True))


class _Bearers:
    """The entities of one name, by the terms that describe them and by their neighbours."""

    def __init__(self, tokenised: TokenisedBatch, segment: int, start: int) -> None:
        store, self._segment = tokenised.store, segment
        index = store.segments[segment].names
        names = index.keys.values[slice(*find(index.keys, index.keys.keys[start], _MOST))]
        names = names[~store.excluded()[segment][index.entities[names]]]
        self.names = names[np.sort(np.unique(index.entities[names], return_index=True)[1])]
        rows = index.entities[self.names]
        lists = [store.take_lists(name, rows) for name in ("name_terms", "text_terms", "neighbours")]
        lists[-1] = Ragged(lists[-1].offsets, lists[-1].values.astype(np.int64) + _NEIGHBOUR)
        clues = np.concatenate([values for _, values in lists], dtype=np.int64)
        order = clues.argsort()
        self._clues, self._holders = clues[order], np.concatenate([owners_of(o) for o, _ in lists])[order]

    def hints(self, clues: Array, weights: Array | float) -> tuple[Hint, ...]:
        """A clue counts for more the fewer bearers have it. One that most have is passed over."""
        starts, count = self._clues.searchsorted(clues), len(self.names)
        holders = self._clues.searchsorted(clues, side="right") - starts
        holders[holders > count / 2] = 0
        worth = weights * np.log(count / np.maximum(holders, 1)) / np.log(max(count, 2))
        found, inverse = np.unique(self._holders[take_ranges(starts, holders).values], return_inverse=True)
        scores = np.bincount(inverse, worth.repeat(holders), len(found))
        best = np.argsort(-scores, kind="stable")[:_PICKED]
        picked = zip(self.names[found[best]].tolist(), np.tanh(scores[best]).tolist(), strict=True)
        return tuple(Hint(self._segment, name, strength) for name, strength in picked)


def _clues(tokenised: TokenisedBatch, spans: Spans, span: int) -> tuple[Array, Array]:
    """The distinct terms and clearly named entities of a span's section, each with its highest weight."""
    first, last, section = spans.firsts[span], spans.lasts[span], spans.sections[span]
    start, end = tokenised.sections[section : section + 2]
    places, _, _, rows = tokenised.clear_names
    named = slice(*places.searchsorted([start, end]))
    places = np.concatenate([np.arange(start, end), places[named]])
    clues = np.concatenate([tokenised.terms[start:end], rows[named] + _NEIGHBOUR], dtype=np.int64)
    weights = np.append(tokenised.weights[start:end], np.ones(len(clues) - (end - start)))
    distances = np.maximum(first - places, places - last + 1)
    weights = weights * np.where(distances <= _NEARBY_WORDS, distances > 0, 0.4)
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    clues, firsts = np.unique(clues[order], return_index=True)
    return clues, weights[order[firsts]]
