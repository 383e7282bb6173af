"""How much a precedent says about another occurrence of its name: by its spelling, and by its context."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, owners_of
from ducklink._core.hashing import among, hash_strings
from ducklink._core.kernels import kernel
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.kb.precedents import CONTEXT_WORDS, OCCURRENCE, TOPIC_WORDS, IndexedPrecedents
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
_SAME_CONTEXT = 3.0
"""A neighbour in common counts from 0.6 to 1.6, by its rarity. This much is hardly ever chance."""
_CONTEXT_VOTE, _CONTEXT_GROWTH, _SAME_PLACE = 0.03, 1.5, 1e12
_SHARED_NAMES, _FEW_NAMES = 3, 6
"""Two sections are on one topic with so many names in common. One with fewer of its own has no topic."""
_TELLING, _OTHER_TOPIC = 0.3, 0.03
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
    by_topic: Array
    """From 0 to 1. For a name that others bear too, how far the span's text may be about the same things."""


def describe(tokenised: TokenisedBatch, spans: Spans) -> Array:
    """An `OCCURRENCE` for each span, but for its `sense` and `topic`. Each span must have a word."""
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
    occurrences["context"] = np.where(inside, _short(words.keys[neighbours]), _EDGE)
    return occurrences


def analogies(
    indexed: IndexedPrecedents, tokenised: TokenisedBatch, spans: Spans, *, cuts: bool = False
) -> Analogies:
    """With `cuts`, a span that cuts a word is like only the precedents that cut it at the same place."""
    offsets, members = indexed.names.look_up(tokenised.phrases, spans.firsts, spans.lasts)
    known = np.flatnonzero(offsets[1:] > offsets[:-1])
    owners, spans = known.searchsorted(owners_of(offsets)), spans[known]
    described, outcomes = describe(tokenised, spans), indexed.precedents.outcomes.take(members)
    # Indexing would copy these records a field at a time.
    own, theirs = described.take(owners), indexed.precedents.occurrences.take(members)

    likeness = _CASE_LIKENESS[own["case"], theirs["case"]] * np.where(
        own["symbol"] == theirs["symbol"], 1, _OTHER_SYMBOL
    )
    likeness *= np.where(own["form"] == theirs["form"], 1, _OTHER_FORM)
    neighbours, inside = _neighbours(tokenised, spans)
    telling = np.where(inside, 0.6 + tokenised.weights[neighbours], 0.6)[owners]
    shared = _shared_context(*map(np.ascontiguousarray, (own["context"], theirs["context"], telling)))
    by_context = _CONTEXT_VOTE * np.expm1(_CONTEXT_GROWTH * shared) * likeness
    # Networks that were fitted on a label have already weighed all but its very context.
    by_context *= outcomes["copies"] * (~outcomes["is_fitted"] | (shared >= _SAME_CONTEXT))
    by_context += _SAME_PLACE * ((own["document"] == theirs["document"]) & (own["start"] == theirs["start"]))
    alike = (own["margins"].clip(None, 0) == theirs["margins"].clip(None, 0)).all(axis=1) if cuts else True
    by_topic, local = np.ones(len(owners)), np.flatnonzero(outcomes["is_shared"])
    if len(local):
        by_topic[local] = _topic_likeness(
            tokenised, spans, owners[local], theirs["topic"].take(local, axis=0)
        )
    by_name = outcomes["weight"] * outcomes["copies"] * likeness * alike
    # Of precedents that disagree, those with a neighbour in common get the say.
    leaning = by_name * np.exp(_CONTEXT_GROWTH * np.minimum(shared, _SAME_CONTEXT))
    by_name = leaning * (np.bincount(owners, by_name) / (np.bincount(owners, leaning) + 1e-9))[owners]
    return Analogies(known[owners], members, outcomes, by_name, by_context * alike, by_topic)


def topics(tokenised: TokenisedBatch, spans: Spans) -> Array:
    """The `topic` of each span's `OCCURRENCE`."""
    names, strengths = _names_by_section(tokenised)
    found = np.zeros((len(spans), TOPIC_WORDS), np.uint16)
    for span, section in enumerate(spans.sections.tolist()):
        own = slice(*names.searchsorted([section << 16, section + 1 << 16]))
        ranked = names[own][np.argsort(-strengths[own], kind="stable")][: 2 * TOPIC_WORDS] & 0xFFFF
        itself = _short(tokenised.words.keys[spans.firsts[span] : spans.lasts[span]]).tolist()
        others = [name for name in ranked.tolist() if name not in itself][:TOPIC_WORDS]
        found[span, : len(others)] = others
    return found


def _topic_likeness(tokenised: TokenisedBatch, spans: Spans, owners: Array, topics: Array) -> Array:
    """A text with hardly a name of its own shows no other topic."""
    names, sections = _names_by_section(tokenised)[0], spans.sections[owners]
    shared = among((sections[:, None] << 16 | topics).ravel(), names).reshape(topics.shape).sum(axis=1)
    own = np.bincount(names >> 16, minlength=len(tokenised.sections))[sections]
    return np.clip((shared / _SHARED_NAMES) ** 2 + 1 / (1 + (own / _FEW_NAMES) ** 4), _OTHER_TOPIC, 1)


def _names_by_section(tokenised: TokenisedBatch) -> tuple[Array, Array]:
    """Sorted keys of a section and a telling word that is mostly capitalised, and the sum of its weights."""
    shapes, (lower, capitalised) = tokenised.words.shapes, tokenised.rarities.T
    is_capital = (shapes == w.TITLE) | (shapes == w.UPPER) | (shapes == w.MIXED)
    words = np.flatnonzero(is_capital & (capitalised <= lower) & (tokenised.weights > _TELLING))
    sections = tokenised.sections.searchsorted(words, side="right") - 1
    names, groups = np.unique(sections << 16 | _short(tokenised.words.keys[words]), return_inverse=True)
    return names, np.bincount(groups, tokenised.weights[words], len(names))


def _short(keys: Array) -> Array:
    """Hashes from 1 to 65,535: enough to compare a few words, and too short to give the text back."""
    return (keys % np.uint64(0xFFFF)).astype(np.int64) + 1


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
        repeated, length = True, 0
        for side in range(2):
            unbroken = True
            for step in range(CONTEXT_WORDS):
                word = own[pair, side, step]
                unbroken &= word == theirs[pair, side, step]
                if theirs[pair, side, step] != _EDGE:
                    repeated, length = repeated and unbroken, length + 1
                if unbroken:
                    shared[pair] += telling[pair, side, step]
                if word == _EDGE:
                    break
                if not unbroken:
                    nearby = False
                    for other in range(CONTEXT_WORDS):
                        nearby |= theirs[pair, 0, other] == word or theirs[pair, 1, other] == word
                    shared[pair] += nearby * (telling[pair, side, step] - 0.4)
        # A short labelled text that recurs whole has no more context to share.
        if repeated and length > 1:
            shared[pair] = max(shared[pair], _SAME_CONTEXT + 1)
    return shared
