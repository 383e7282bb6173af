"""What to look up for each span: its own words, and the fuller forms that its document gives it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.hashing import among, number_distinct
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.namesakes import Hint, context_hints
from ducklink.kb.store import Store
from ducklink.records import Document
from ducklink.text import words as w
from ducklink.text.abbreviations import spell_out
from ducklink.text.name_keys import initials_keys, word_spelling_keys

MAX_QUERY_CHARACTERS = 400
# How a query's other form relates to it.
NO_OTHER, SHORT_FORM, ENDS_FULL_NAME, BEGINS_FULL_NAME, INITIALS = range(5)

Weights = Mapping[str, float]


class Query(NamedTuple):
    name: str
    """The span's text, with the document's abbreviations spelt out."""
    other: str
    """The span as written, if it was abbreviated; or a fuller name in the document."""
    relation: int
    given: tuple[tuple[str, float], ...] | None
    """The caller's candidates and their weights."""
    hints: tuple[Hint, ...] = ()
    """If many entities have the name, those that its context points to."""
    barred: tuple[int, ...] = ()
    """The rows that a rule forbids for these words."""


def make_queries(
    tokenised: TokenisedBatch, spans: Spans, given: Sequence[Weights | None] | None = None
) -> list[Query]:
    """One query a span. `given` has each span's own candidates, where the caller lists any."""
    fuller, hints = _fuller_names(tokenised, spans), context_hints(tokenised, spans)
    shared = _shared_endings(tokenised, spans)
    long_forms: dict[str, str] = {}
    lost_capitals = np.append((tokenised.words.shapes == w.LOWER) & ~tokenised.ordinary, False)[
        spans.lasts - 1
    ]
    lost_capitals &= spans.firsts < spans.lasts
    queries, current = [], -1
    for index, (text, surface) in enumerate(
        zip(spans.texts.tolist(), tokenised.surfaces(spans), strict=True)
    ):
        if text != current:
            current, content = text, tokenised.texts[text]
            long_forms = {short: content[a:b] for short, (a, b) in tokenised.abbreviations[text].items()}
        surface = (surface.title() if lost_capitals[index] else surface)[:MAX_QUERY_CHARACTERS]
        name = spell_out(surface, long_forms)[:MAX_QUERY_CHARACTERS] if long_forms else surface
        other, relation = (surface, SHORT_FORM) if name != surface else fuller.get(index, ("", NO_OTHER))
        if index in shared:
            name, other, relation = f"{surface} {shared[index]}", surface, SHORT_FORM
        weights = given[index] if given is not None else None
        queries.append(
            Query(
                name,
                other,
                relation,
                None if weights is None else tuple(weights.items()),
                hints.get(index, ()),
            )
        )
    return queries


def given_queries(
    tokenised: TokenisedBatch, spans: Spans, documents: Sequence[Document], order: Array
) -> list[Query]:
    """The queries of given mentions. One that lists its own candidates keeps to them."""
    lists = [mention.candidates for document in documents for mention in document.mentions or ()]
    return make_queries(tokenised, spans, [lists[place] for place in order.tolist()])


def permitted(
    store: Store, queries: Sequence[Query], types: tuple[str, ...], asked: Array, rows: Array
) -> Array:
    """For each pair of a place in `queries` and a row, whether that entity may be the answer."""
    allowed = ~store.excluded(types)[1][rows]
    limited = np.array([query.given is not None or bool(query.barred) for query in queries], np.bool_)
    for pair in np.flatnonzero(limited[asked]).tolist():
        query, row = queries[asked[pair]], rows[pair]
        listed = query.given is None or row in store.find([id for id, _ in query.given])
        allowed[pair] &= listed and row not in query.barred
    return allowed


def _shared_endings(tokenised: TokenisedBatch, spans: Spans) -> dict[int, str]:
    """For a span such as "lung" in "lung and bladder cancer", the words that complete it."""
    words, coordinated = tokenised.words, tokenised.coordinated
    endings = {word: (first, last) for word, first, last in coordinated.tolist()}
    shared = {}
    for span in np.flatnonzero(
        among(spans.firsts, coordinated[:, 0]) & (spans.lasts - spans.firsts == 1)
    ).tolist():
        (first, last), text = endings[spans.firsts[span]], spans.texts[span]
        origin = words.text_starts[text]
        shared[span] = tokenised.texts[text][words.starts[first] - origin : words.ends[last - 1] - origin]
    return shared


def _fuller_names(tokenised: TokenisedBatch, spans: Spans) -> dict[int, tuple[str, int]]:
    """For a span of one word, a longer name in its text that ends or begins with it, or has it as initials.

    A longer name is another span or a name of the KB; only for initials need it not be a proper name.
    The nearest one before the span is taken.
    """
    words = tokenised.words
    common = tokenised.ordinary
    lone = np.flatnonzero(spans.lasts - spans.firsts == 1)
    lone = lone[~common[spans.firsts[lone]]]
    if not len(lone):
        return {}
    runs = np.concatenate([np.array([spans.firsts, spans.lasts]).T, *(m[:, :2] for m in tokenised.matches)])
    longer = (runs[:, 1] - runs[:, 0] > 1).nonzero()[0]
    runs, marked = runs[longer], longer < len(spans)
    proper = ~common[runs[:, 0]] & ~common[runs[:, 1] - 1]
    # Punctuation inside a run, as in "Paris, France", joins two names and makes no fuller one.
    breaks = np.cumsum(words.gaps == w.PUNCTUATED)
    kept = np.flatnonzero((proper | marked) & (breaks[runs[:, 0]] == breaks[runs[:, 1] - 1]))
    kept = kept[np.lexsort((-runs[kept, 0], runs[kept, 1]))]
    runs, proper = runs[kept], proper[kept]
    fuller: dict[int, tuple[str, int]] = {}
    if not len(runs):
        return fuller
    positions = spans.firsts[lone]
    texts = np.searchsorted(words.offsets, runs[:, 0], side="right") - 1
    keys_of_words = word_spelling_keys(tokenised.phrases)
    lone_keys = keys_of_words[positions] + spans.texts[lone].astype(np.uint64)
    relations = (
        (BEGINS_FULL_NAME, keys_of_words[runs[:, 0]] * proper),
        (INITIALS, initials_keys(tokenised.phrases, runs)),
        (ENDS_FULL_NAME, keys_of_words[runs[:, 1] - 1] * proper),
    )
    for relation, keys in relations:
        chosen = _nearest_before(keys + texts.astype(np.uint64), runs[:, 1], lone_keys, positions)
        if relation == INITIALS:
            chosen[words.shapes[positions] != w.UPPER] = -1
        for span, run in zip(lone[chosen >= 0].tolist(), chosen[chosen >= 0].tolist(), strict=True):
            offset = words.text_starts[texts[run]]
            start, end = words.starts[runs[run, 0]] - offset, words.ends[runs[run, 1] - 1] - offset
            fuller[span] = tokenised.texts[texts[run]][start:end][:MAX_QUERY_CHARACTERS], relation
    return fuller


def _nearest_before(keys: Array, ends: Array, wanted: Array, positions: Array) -> Array:
    """For each wanted key, the last run with that key to end by its position, else the next one, else -1."""
    numbers = number_distinct(np.concatenate([keys, wanted]))[0]
    places = numbers[: len(keys)] << 32 | ends
    order = places.argsort(kind="stable")
    after = places[order].searchsorted(numbers[len(keys) :] << 32 | positions, side="right")
    before, after = order[np.maximum(after - 1, 0)], order[np.minimum(after, len(order) - 1)]
    return np.where(keys[before] == wanted, before, np.where(keys[after] == wanted, after, -1))
