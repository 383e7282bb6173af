"""The context of collective disambiguation: the other mentions, and the unambiguous names left unmarked."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, group_lists, offsets_of, places_in
from ducklink._core.hashing import among, number_distinct
from ducklink._core.kernels import kernel
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.graph.coherence import MentionGroups

_NEIGHBOURING_SPANS = (-2, -1, 1, 2)
_HALF_NEARNESS_WORDS, _LEAST_NEARNESS = 3, 0.05


class ContextMentions(NamedTuple):
    """The spans being linked, then the unmarked names. The first four arrays have one value for each."""

    firsts: Array
    lasts: Array
    sections: Array
    names: Array
    """Equal where they spell the same name."""
    unmarked: Array
    """The row that each unmarked name means."""
    spans: Spans


def context_mentions(tokenised: TokenisedBatch, spans: Spans, names: Array) -> ContextMentions:
    """An unmarked name lets "Texas" settle "Paris" even when only "Paris" is marked."""
    firsts, lasts, keys, rows = tokenised.clear_names
    low, high = firsts.searchsorted(tokenised.sections[[spans.sections[0], spans.sections[-1] + 1]])
    firsts, lasts, keys, rows = firsts[low:high], lasts[low:high], keys[low:high], rows[low:high]
    sections = tokenised.sections.searchsorted(firsts, side="right") - 1
    reach = np.maximum.accumulate(np.concatenate([[0], spans.lasts]))[spans.firsts.searchsorted(lasts)]
    # A name that is under decision somewhere in the section is not also context by its mere prior.
    asked = among(keys + sections.astype(np.uint64), names + spans.sections.astype(np.uint64))
    free = (reach <= firsts) & ~asked & (places_in(spans.sections, sections) >= 0)
    columns = ((spans.firsts, firsts), (spans.lasts, lasts), (spans.sections, sections), (names, keys))
    return ContextMentions._make(
        [*(np.concatenate([own, other[free]]) for own, other in columns), rows[free], spans]
    )


def group_mentions(mentions: ContextMentions) -> tuple[MentionGroups, Array]:
    """Group the mentions by section and name. Also gives the group of each."""
    order = np.lexsort((mentions.firsts, mentions.sections))
    numbers, leaders = number_distinct((mentions.names + mentions.sections.astype(np.uint64))[order])
    group_of = numbers[order.argsort()]
    sections = offsets_of(np.bincount(number_distinct(mentions.sections[order[leaders]])[0]))
    nearby = _nearby(mentions.firsts, mentions.lasts, mentions.sections, order, group_of)
    return MentionGroups(group_lists(numbers, order, len(leaders)), sections, *nearby), group_of


@kernel
def _nearby(firsts: Array, lasts: Array, sections: Array, order: Array, groups: Array) -> tuple[Array, Array]:
    """The mentions on either side of each mention, and how near they are. Its own name does not count."""
    shape = len(order), len(_NEIGHBOURING_SPANS)
    others, nearness = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
    for place, mention in enumerate(order):
        for column, step in enumerate(_NEIGHBOURING_SPANS):
            other = order[place + step] if 0 <= place + step < len(order) else mention
            between = max(firsts[other] - lasts[mention], firsts[mention] - lasts[other])
            if sections[other] == sections[mention] and groups[other] != groups[mention] and between >= 0:
                near = _HALF_NEARNESS_WORDS / (_HALF_NEARNESS_WORDS + between) / abs(step)
                others[mention, column], nearness[mention, column] = other, near * (near > _LEAST_NEARNESS)
    return others, nearness
