"""The words that a candidate's names and description share with the text around its mention."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged
from ducklink._core.kernels import kernel, subkernel
from ducklink.batch.tokenised import SECTION_WORDS

OVERLAP = (
    "name_in_section",
    "name_absent",
    "description_in_section",
    "description_nearby",
    "description_adjacent",
    "query_in_names",
    "query_in_description",
)
_WIDTH = len(OVERLAP)
_NEARBY_WORDS, _ADJACENT_WORDS = 12, 2
_SLOTS = 1 << (2 * SECTION_WORDS).bit_length()


class Terms(NamedTuple):
    """Each entity's word stems."""

    name: Ragged
    aliases: Ragged
    description: Ragged


class Context(NamedTuple):
    """The stem and weight of each word, the sections' bounds, and each span's words and section."""

    stems: Array
    weights: Array
    bounds: Array
    firsts: Array
    lasts: Array
    sections: Array


@kernel
def overlaps(context: Context, queries: Ragged, offsets: Array, entities: Array, terms: Terms) -> Array:
    """The `OVERLAP` columns for each pair. `queries` has each span's stems, which are no context."""
    result = np.zeros((len(entities), _WIDTH), np.float32)
    # A table of the section's stems. Stamps say whose an entry is, so that it never needs clearing.
    stems, weights = np.zeros(_SLOTS, np.uint32), np.zeros(_SLOTS, np.float32)
    in_section, nearby, adjacent = np.full(_SLOTS, -1), np.full(_SLOTS, -1), np.full(_SLOTS, -1)
    for span, section in enumerate(context.sections):
        start, end = context.bounds[section], context.bounds[section + 1]
        if span == 0 or section != context.sections[span - 1]:
            for word in range(start, end):
                slot = _slot(stems, in_section, section, context.stems[word])
                stems[slot], weights[slot], in_section[slot] = (
                    context.stems[word],
                    context.weights[word],
                    section,
                )
        first, last = context.firsts[span], context.lasts[span]
        for word in range(max(first - _NEARBY_WORDS, start), min(last + _NEARBY_WORDS, end)):
            slot = _slot(stems, in_section, section, context.stems[word])
            nearby[slot] = span
            if first - _ADJACENT_WORDS <= word < last + _ADJACENT_WORDS:
                adjacent[slot] = span
        query = queries.values[queries.offsets[span] : queries.offsets[span + 1]]
        for pair in range(offsets[span], offsets[span + 1]):
            entity = entities[pair]
            for column, lists in enumerate((terms.name, terms.description)):
                for position in range(lists.offsets[entity], lists.offsets[entity + 1]):
                    stem = lists.values[position]
                    slot = _slot(stems, in_section, section, stem)
                    if _holds(query, 0, len(query), stem):
                        result[pair, 6] += column / len(query)
                    elif in_section[slot] != section:
                        result[pair, 1] += column == 0
                    else:
                        result[pair, 2 * column] += weights[slot]
                        result[pair, 3] += weights[slot] * (nearby[slot] == span)
                        result[pair, 4] += weights[slot] * (adjacent[slot] == span)
            for stem in query:
                named = _holds(
                    terms.name.values, terms.name.offsets[entity], terms.name.offsets[entity + 1], stem
                )
                own = terms.aliases.offsets
                result[pair, 5] += (
                    named or _holds(terms.aliases.values, own[entity], own[entity + 1], stem)
                ) / len(query)
    return result


@subkernel
def _slot(stems: Array, stamps: Array, stamp: int, stem: int) -> int:
    slot = np.int64(stem) & (_SLOTS - 1)
    while stamps[slot] == stamp and stems[slot] != stem:
        slot = (slot + 1) & (_SLOTS - 1)
    return int(slot)


@subkernel
def _holds(values: Array, start: int, end: int, value: int) -> bool:
    found = False
    for position in range(start, end):
        found |= values[position] == value
    return found
