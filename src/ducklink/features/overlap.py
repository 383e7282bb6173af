"""The words that a candidate's names and description share with its mention and the text around it."""

from typing import Any, NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged
from ducklink._core.kernels import kernel, subkernel
from ducklink.batch.tokenised import SECTION_WORDS
from ducklink.text.phrases import Phrases

OVERLAP = (
    *(
        "name_in_section",
        "name_absent",
        "description_in_section",
        "description_nearby",
        "description_adjacent",
    ),
    *("query_in_names", "query_in_description", "query_explained", "query_described"),
)
_ROW = np.dtype([(name, np.float32) for name in OVERLAP])
_NEARBY_WORDS, _ADJACENT_WORDS = 12, 2
_SLOTS = 1 << (2 * SECTION_WORDS).bit_length()


class Terms(NamedTuple):
    """Each entity's distinct terms."""

    name: Ragged
    aliases: Ragged
    description: Ragged


class Context(NamedTuple):
    """The term and weight of each word, the sections' bounds, and each span's words, section and query."""

    terms: Array
    weights: Array
    bounds: Array
    firsts: Array
    lasts: Array
    sections: Array
    queries: Array


class _Table(NamedTuple):
    """A section's terms. Stamps say whose an entry is, so that it never needs clearing."""

    terms: Array
    weights: Array
    in_section: Array
    nearby: Array
    adjacent: Array


def overlaps(context: Context, queries: Phrases, offsets: Array, entities: Array, terms: Terms) -> Array:
    """(`OVERLAP`, pairs). Span `s` has the pairs `offsets[s]:offsets[s + 1]`, and pair `p` `entities[p]`."""
    rows = np.zeros(len(entities), _ROW)
    _overlaps(context, queries, offsets, entities, terms, rows)
    return rows.view(np.float32).reshape(len(rows), len(OVERLAP)).T


@kernel
def _overlaps(
    context: Context, queries: Phrases, offsets: Array, entities: Array, terms: Terms, rows: Array
) -> None:
    stamps = np.full((3, _SLOTS), -1, np.int32)
    table = _Table(np.zeros(_SLOTS, np.uint32), np.zeros(_SLOTS, np.float32), stamps[0], stamps[1], stamps[2])
    query_terms, query_weights = (
        np.empty(len(queries.tokens), np.uint32),
        np.empty(len(queries.tokens), np.float32),
    )
    for place, token in enumerate(queries.tokens):
        word = queries.vocabulary[token.word]
        query_terms[place], query_weights[place] = word.term, word.weight * (not token.optional)
    for span, section in enumerate(context.sections):
        start, end = context.bounds[section], context.bounds[section + 1]
        if span == 0 or section != context.sections[span - 1]:
            for place in range(start, end):
                slot = _slot(table, section, context.terms[place])
                table.terms[slot], table.weights[slot] = context.terms[place], context.weights[place]
                table.in_section[slot] = section
        first, last = context.firsts[span], context.lasts[span]
        for place in range(max(first - _NEARBY_WORDS, start), min(last + _NEARBY_WORDS, end)):
            slot = _slot(table, section, context.terms[place])
            table.nearby[slot] = span
            if first - _ADJACENT_WORDS <= place < last + _ADJACENT_WORDS:
                table.adjacent[slot] = span
        own = slice(queries.offsets[context.queries[span]], queries.offsets[context.queries[span] + 1])
        for pair in range(offsets[span], offsets[span + 1]):
            entity = entities[pair]
            name = terms.name.values[terms.name.offsets[entity] : terms.name.offsets[entity + 1]]
            aliases = terms.aliases.values[terms.aliases.offsets[entity] : terms.aliases.offsets[entity + 1]]
            text = terms.description.values[
                terms.description.offsets[entity] : terms.description.offsets[entity + 1]
            ]
            _with_context(table, section, span, query_terms[own], name, text, rows[pair])
            _with_query(query_terms[own], query_weights[own], name, aliases, text, rows[pair])


@subkernel
def _with_context(
    table: _Table, section: int, span: int, query: Array, name: Array, description: Array, row: Any
) -> None:
    """The query's own words are no context."""
    for place in range(len(name) + len(description)):
        in_name = place < len(name)
        term = name[place] if in_name else description[place - len(name)]
        slot = _slot(table, section, term)
        if table.in_section[slot] != section:
            row.name_absent += in_name and not _holds(query, term)
        elif not _holds(query, term):
            weight = table.weights[slot]
            row.name_in_section += weight * in_name
            row.description_in_section += weight * (not in_name)
            row.description_nearby += weight * (table.nearby[slot] == span)
            row.description_adjacent += weight * (table.adjacent[slot] == span)


@subkernel
def _with_query(
    query: Array, weights: Array, name: Array, aliases: Array, description: Array, row: Any
) -> None:
    count, total = 1e-6, 1e-6
    for place, term in enumerate(query):
        weight = weights[place]
        if weight > 0:
            named, described = _holds(name, term) or _holds(aliases, term), _holds(description, term)
            count, total = count + 1, total + weight
            row.query_in_names += named
            row.query_in_description += described
            row.query_explained += weight * (named or described)
            row.query_described += weight * (described and not named)
    row.query_in_names, row.query_in_description = (
        row.query_in_names / count,
        row.query_in_description / count,
    )
    row.query_explained /= total


@subkernel
def _slot(table: _Table, section: int, term: int) -> int:
    slot = np.int64(term) & (_SLOTS - 1)
    while table.in_section[slot] == section and table.terms[slot] != term:
        slot = (slot + 1) & (_SLOTS - 1)
    return int(slot)


@subkernel
def _holds(values: Array, value: int) -> bool:
    found = False
    for position in range(len(values)):
        found |= values[position] == value
    return found
