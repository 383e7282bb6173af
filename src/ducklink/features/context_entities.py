"""Who votes on a candidate: the other mentions, and the clear names in the text that nobody asked about."""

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
    """The spans under decision, then the bystanders. Each array but the last has one value a voter."""

    firsts: Array
    lasts: Array
    sections: Array
    names: Array
    """Equal where voters spell the same name."""
    bystanders: Array
    """The row that each bystander names."""


def context_mentions(tokenised: TokenisedBatch, spans: Spans, names: Array) -> ContextMentions:
    """A bystander lets "Texas" settle "Paris" even when only "Paris" is marked."""
    firsts, lasts, keys, rows = tokenised.clear_names
    low, high = firsts.searchsorted(tokenised.sections[[spans.sections[0], spans.sections[-1] + 1]])
    firsts, lasts, keys, rows = firsts[low:high], lasts[low:high], keys[low:high], rows[low:high]
    sections = tokenised.sections.searchsorted(firsts, side="right") - 1
    reach = np.maximum.accumulate(np.concatenate([[0], spans.lasts]))[spans.firsts.searchsorted(lasts)]
    # A name that is under decision somewhere in the section does not also vote with its mere prior.
    asked = among(keys + sections.astype(np.uint64), names + spans.sections.astype(np.uint64))
    free = (reach <= firsts) & ~asked & (places_in(spans.sections, sections) >= 0)
    columns = ((spans.firsts, firsts), (spans.lasts, lasts), (spans.sections, sections), (names, keys))
    return ContextMentions._make(
        [*(np.concatenate([own, other[free]]) for own, other in columns), rows[free]]
    )


def seat(voters: ContextMentions) -> tuple[MentionGroups, Array]:
    """Whose votes reach whom, and the group that each voter is in."""
    order = np.lexsort((voters.firsts, voters.sections))
    numbers, leaders = number_distinct((voters.names + voters.sections.astype(np.uint64))[order])
    group_of = numbers[order.argsort()]
    sections = offsets_of(np.bincount(number_distinct(voters.sections[order[leaders]])[0]))
    nearby = _nearby(voters.firsts, voters.lasts, voters.sections, order, group_of)
    return MentionGroups(group_lists(numbers, order, len(leaders)), sections, *nearby), group_of


@kernel
def _nearby(firsts: Array, lasts: Array, sections: Array, order: Array, groups: Array) -> tuple[Array, Array]:
    """The voters on either side of each voter, and how near they are. Its own name does not count."""
    shape = len(order), len(_NEIGHBOURING_SPANS)
    others, nearness = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
    for place, voter in enumerate(order):
        for column, step in enumerate(_NEIGHBOURING_SPANS):
            other = order[place + step] if 0 <= place + step < len(order) else voter
            between = max(firsts[other] - lasts[voter], firsts[voter] - lasts[other])
            if sections[other] == sections[voter] and groups[other] != groups[voter] and between >= 0:
                near = _HALF_NEARNESS_WORDS / (_HALF_NEARNESS_WORDS + between) / abs(step)
                others[voter, column], nearness[voter, column] = other, near * (near > _LEAST_NEARNESS)
    return others, nearness
