"""How well each candidate fits what the other mentions of its section probably mean."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged
from ducklink._core.kernels import kernel, subkernel

TIES = ("same", "edge", "shared", "shared_most")
"""The votes for the candidate itself, for its neighbours, and for entities that share a neighbour with it."""
_WIDTH = len(TIES)


class WeightedCandidates(NamedTuple):
    """Span `s` has the pairs `offsets[s]:offsets[s + 1]`. Each pair gives `votes` to one of `entities`."""

    offsets: Array
    entities: Array
    votes: Array


class Neighbourhood(NamedTuple):
    """A piece of the graph. Nodes are numbered from 0, the candidates first."""

    neighbours: Ragged
    specificity: Array


class MentionGroups(NamedTuple):
    """Whose votes reach whom."""

    groups: Ragged
    """The spans that spell one name. A group votes once, however often it occurs, and not for itself."""
    sections: Array
    """Section `i` has the groups `sections[i]:sections[i + 1]`."""
    others: Array
    """For each span, the few spans on either side of it."""
    nearness: Array
    """How much each of those counts."""


@kernel
def count_ties(ballot: WeightedCandidates, electorate: MentionGroups, graph: Neighbourhood) -> Array:
    """`TIES` by pair: first to the rest of the section, then to the spans nearby."""
    ties = np.zeros((2, _WIDTH, len(ballot.entities)), np.float32)
    tally = np.zeros((len(graph.specificity), 2), np.int64)
    _section_ties(ballot, electorate, graph, tally, ties[0])
    _nearby_ties(ballot, electorate, graph, tally, ties[1])
    return ties


@subkernel
def _section_ties(
    ballot: WeightedCandidates, electorate: MentionGroups, graph: Neighbourhood, tally: Array, ties: Array
) -> None:
    (offsets, members), sections = electorate.groups, electorate.sections
    for section in range(len(sections) - 1):
        first, last = sections[section], sections[section + 1]
        if last - first < 2:
            continue
        for group in range(first, last):
            _cast(ballot, graph, members[offsets[group] : offsets[group + 1]], 1.0, tally)
        for group in range(first, last):
            spans = members[offsets[group] : offsets[group + 1]]
            _cast(ballot, graph, spans, -1.0, tally)
            for span in spans:
                _read(ballot, graph, span, tally, ties)
            _cast(ballot, graph, spans, 1.0, tally)
        for group in range(first, last):
            _cast(ballot, graph, members[offsets[group] : offsets[group + 1]], -1.0, tally)


@subkernel
def _nearby_ties(
    ballot: WeightedCandidates, electorate: MentionGroups, graph: Neighbourhood, tally: Array, ties: Array
) -> None:
    others, nearness = electorate.others, electorate.nearness
    for span in range(len(others)):
        for sign in (1.0, -1.0):
            heard = False
            for other in range(others.shape[1]):
                if nearness[span, other]:
                    _cast(ballot, graph, others[span, other : other + 1], sign * nearness[span, other], tally)
                    heard = True
            if heard and sign > 0:
                _read(ballot, graph, span, tally, ties)


# Votes are counted in whole steps, so that taking them back leaves no rounding for the next section.
_STEPS = 1 << 20


@subkernel
def _cast(
    ballot: WeightedCandidates, graph: Neighbourhood, spans: Array, weight: float, tally: Array
) -> None:
    offsets, neighbours = graph.neighbours
    for span in spans:
        for pair in range(ballot.offsets[span], ballot.offsets[span + 1]):
            vote = np.int64(ballot.votes[pair] * weight * _STEPS / len(spans))
            if vote:
                entity = ballot.entities[pair]
                tally[entity, 0] += vote
                for position in range(offsets[entity], offsets[entity + 1]):
                    tally[neighbours[position], 1] += vote


@subkernel
def _read(ballot: WeightedCandidates, graph: Neighbourhood, span: int, tally: Array, ties: Array) -> None:
    offsets, neighbours = graph.neighbours
    for pair in range(ballot.offsets[span], ballot.offsets[span + 1]):
        entity = ballot.entities[pair]
        itself, direct, shared, most = tally[entity, 0], 0, 0.0, 0.0
        for position in range(offsets[entity], offsets[entity + 1]):
            neighbour = neighbours[position]
            direct += tally[neighbour, 0]
            through = max(tally[neighbour, 1] - itself, 0) * graph.specificity[neighbour] ** 2
            shared, most = shared + through, max(most, through)
        ties[0, pair], ties[1, pair] = itself / _STEPS, max(direct, tally[entity, 1]) / _STEPS
        ties[2, pair] = shared / _STEPS / np.sqrt(max(offsets[entity + 1] - offsets[entity], 4) / 4)
        ties[3, pair] = most / _STEPS
