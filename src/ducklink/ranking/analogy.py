"""How much a precedent says about another occurrence of its name: by its spelling, and by its context."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, owners_of
from ducklink._core.hashing import hash_strings
from ducklink._core.kernels import kernel
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.kb.precedents import CONTEXT_WORDS, OCCURRENCE, IndexedPrecedents
from ducklink.text import words as w
from ducklink.text.phrase_set import written_keys
from ducklink.text.phrases import PLUS

SMALL, CAPITALISED, OPENING, CAPITALS = range(4)
"""How a name begins. An `OPENING` capital may be owed to the start of its sentence."""
_CASE_LIKENESS = np.array(
    [[1.0, 0.25, 0.7, 0.1], [0.25, 1.0, 0.9, 0.4], [0.7, 0.9, 1.0, 0.4], [0.1, 0.4, 0.4, 1.0]]
)
_OTHER_FORM, _OTHER_SYMBOL = 0.6, 0.05
_EDGE = 0
"""The context word beyond either end of a text."""
_CONTEXT_VOTE, _CONTEXT_GROWTH, _SAME_PLACE = 0.03, 1.5, 1e12
_LEAST_CHANCE, _SLACK = 1e-3, 3.0


class Analogies(NamedTuple):
    """Pairs of a span and a precedent with its name. Each array has one value a pair."""

    spans: Array
    precedents: Array
    outcomes: Array
    by_name: Array
    """The precedent's weight, less where the name is written differently."""
    by_context: Array
    """About 1 where a few neighbouring words agree, and overwhelming where all do."""


def describe(tokenised: TokenisedBatch, spans: Spans) -> Array:
    """An `OCCURRENCE` for each span, but for its `sense`. Each span must have a word."""
    words, firsts, lasts = tokenised.words, spans.firsts, spans.lasts
    occurrences, origins = np.zeros(len(spans), OCCURRENCE), words.text_starts[spans.texts]
    occurrences["document"] = hash_strings(tokenised.texts)[spans.texts]
    occurrences["start"] = words.starts[firsts] - origins
    occurrences["form"] = written_keys(tokenised.phrases, firsts, lasts, "form")
    margins = occurrences["start"] - spans.starts, spans.ends + origins - words.ends[lasts - 1]
    occurrences["margins"] = np.column_stack(margins).clip(-999, 999)
    shapes, opens = words.shapes[firsts], words.gaps[firsts] >= w.STOPPED
    occurrences["case"] = np.select(
        [(shapes == w.TITLE) & opens, shapes == w.TITLE, (shapes == w.UPPER) | (shapes == w.MIXED)],
        [OPENING, CAPITALISED, CAPITALS],
    )
    symbols = tokenised.phrases.tokens["symbol"][lasts - 1]
    occurrences["symbol"] = symbols * (symbols >= PLUS)
    neighbours, inside = _neighbours(tokenised, spans)
    occurrences["context"] = np.where(
        inside, words.keys[neighbours] % np.uint64(0xFFFF) + np.uint64(1), _EDGE
    )
    return occurrences


def analogies(
    indexed: IndexedPrecedents, tokenised: TokenisedBatch, spans: Spans, *, cuts: bool = False
) -> Analogies:
    """With `cuts`, a span that cuts a word is like only the precedents that cut it at the same place."""
    offsets, members = indexed.names.look_up(tokenised.phrases, spans.firsts, spans.lasts)
    known = np.flatnonzero(offsets[1:] > offsets[:-1])
    owners, spans = known.searchsorted(owners_of(offsets)), spans[known]
    described, outcomes = describe(tokenised, spans), indexed.precedents.outcomes[members]
    own, theirs = described[owners], indexed.precedents.occurrences[members]

    likeness = _CASE_LIKENESS[own["case"], theirs["case"]] * np.where(
        own["symbol"] == theirs["symbol"], 1, _OTHER_SYMBOL
    )
    likeness *= np.where(own["form"] == theirs["form"], 1, _OTHER_FORM)
    neighbours, inside = _neighbours(tokenised, spans)
    telling = np.where(inside, 0.6 + tokenised.weights[neighbours], 0.6)[owners]
    shared = _shared_context(*map(np.ascontiguousarray, (own["context"], theirs["context"], telling)))
    by_context = _CONTEXT_VOTE * np.expm1(_CONTEXT_GROWTH * shared) * likeness
    by_context += _SAME_PLACE * ((own["document"] == theirs["document"]) & (own["start"] == theirs["start"]))
    alike = (own["margins"].clip(None, 0) == theirs["margins"].clip(None, 0)).all(axis=1) if cuts else True
    return Analogies(
        known[owners], members, outcomes, outcomes["weight"] * likeness * alike, by_context * alike
    )


def bearing(here: Array, there: Array) -> Array:
    """How far a precedent counts, given the networks' chance for its outcome here and where it was labelled.

    A label shows what the networks get wrong, and the same mistake is mended wherever they repeat it. Where
    they find the outcome far less likely than they did there, they have evidence that the label never met.
    """
    return np.minimum(_SLACK * (here + _LEAST_CHANCE) / (there + _LEAST_CHANCE), 1) ** 2


def _neighbours(tokenised: TokenisedBatch, spans: Spans) -> tuple[Array, Array]:
    """Of shape (spans, 2, `CONTEXT_WORDS`): the words on either side, and whether each is in the text."""
    steps, offsets = np.arange(CONTEXT_WORDS), tokenised.words.offsets
    places = np.stack([spans.firsts[:, None] - 1 - steps, spans.lasts[:, None] + steps], axis=1)
    lowest, highest = offsets[spans.texts, None, None], offsets[spans.texts + 1, None, None] - 1
    return places.clip(lowest, highest), (lowest <= places) & (places <= highest)


@kernel
def _shared_context(own: Array, theirs: Array, telling: Array) -> Array:
    """Words that agree in a row from the name outwards count in full; elsewhere, as they are rare."""
    shared = np.zeros(len(own))
    for pair in range(len(own)):
        for side in range(2):
            unbroken = True
            for step in range(CONTEXT_WORDS):
                word = own[pair, side, step]
                unbroken &= word == theirs[pair, side, step]
                if unbroken:
                    shared[pair] += telling[pair, side, step]
                if word == _EDGE:
                    break
                if not unbroken:
                    nearby = False
                    for other in range(CONTEXT_WORDS):
                        nearby |= theirs[pair, 0, other] == word or theirs[pair, 1, other] == word
                    shared[pair] += nearby * (telling[pair, side, step] - 0.4)
    return shared
