"""Find where one entity's description names another. Such a link serves as an edge and as a count."""

import numpy as np

from ducklink._core.arrays import Array, Ragged
from ducklink._core.kernels import kernel, subkernel
from ducklink.kb import names as n
from ducklink.text import words as w
from ducklink.text.phrases import Phrases

_RARE = 0.8
"""A lone word in lower case is a link only when it is at least this rare in the lexicon."""
_CLEAR_SHARE = 0.5


def find_description_links(
    index: n.NameIndex, words: w.Words, phrases: Phrases, rarities: Array, rows: Array, linked: Ragged
) -> Array:
    """A row for each link: the text, its first word, the word after it, and the entity named.

    Text `t` describes `rows[t]`, whose edges lead to `linked[t]`: those settle an ambiguous name.
    """
    return choose_description_links(index, words, n.scan(index, phrases), rarities, rows, linked)[:, :4]


def choose_description_links(
    index: n.NameIndex, words: w.Words, matches: Array, rarities: Array, rows: Array, linked: Ragged
) -> Array:
    """As `find_description_links`, among the `matches` of a scan. A fifth column numbers the match."""
    return _choose(index, words, matches, rarities[:, 0].copy(), rows.astype(np.int64), linked)


@kernel
def _choose(
    index: n.NameIndex, words: w.Words, matches: Array, rarity: Array, rows: Array, linked: Ragged
) -> Array:
    links = np.empty((len(matches), 5), np.int64)
    count = text = free = 0
    for match in range(len(matches)):
        first, last = matches[match, 0], matches[match, 1]
        if first < free or (match + 1 < len(matches) and matches[match + 1, 0] == first):
            continue
        while words.offsets[text + 1] <= first:
            text += 1
        if not _looks_like_name(words.shapes, words.gaps, rarity, first, last):
            continue
        free = last
        names = index.keys.values[matches[match, 2] : matches[match, 3]]
        neighbours = linked.values[linked.offsets[text] : linked.offsets[text + 1]]
        named = _meant(index.entities, index.priors, index.flags, names, rows[text], neighbours)
        if named >= 0:
            links[count, 0], links[count, 1], links[count, 2] = text, first, last
            links[count, 3], links[count, 4] = named, match
            count += 1
    return links[:count]


@subkernel
def _looks_like_name(shapes: Array, gaps: Array, rarity: Array, first: int, last: int) -> bool:
    if shapes[first] == w.NUMBER and last == first + 1:
        return False
    if shapes[first] == w.LOWER:
        return rarity[first] >= _RARE if last == first + 1 else min(rarity[first], rarity[last - 1]) > 0.45
    if last > first + 1:
        return max(rarity[first], rarity[last - 1]) > 0.45
    # One word inside a longer capitalised run is only a piece of some other name.
    before = gaps[first] <= w.SPACED and shapes[first - 1] == w.TITLE and rarity[first - 1] > 0.45
    after = last < len(gaps) and gaps[last] <= w.SPACED and shapes[last] == w.TITLE
    return not before and not after and rarity[first] > (_RARE if gaps[first] >= w.STOPPED else 0.55)


@subkernel
def _meant(entities: Array, priors: Array, flags: Array, names: Array, row: int, neighbours: Array) -> int:
    """The entity that a name clearly means in the description of `row`, or -1."""
    best, own, others = entities[names[0]], 0.0, 0.0
    linked = -1
    for name in names:
        entity = entities[name]
        if entity == row:
            return -1
        place = np.searchsorted(neighbours, entity)
        if linked < 0 and place < len(neighbours) and neighbours[place] == entity:
            linked = entity
        if entity == best:
            own += np.exp(priors[name])
        else:
            others += np.exp(priors[name])
    return linked if linked >= 0 else best if own >= _CLEAR_SHARE * (own + others) else -1
