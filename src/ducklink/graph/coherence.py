"""How well each candidate fits what the other mentions of its section probably mean."""

from typing import NamedTuple

import numpy as np

from ducklink.arrays import Array, Ragged, kernel

TIES = ("same", "edge", "shared", "shared_most")
"""The votes for the candidate itself, for its neighbours, and for entities that share a neighbour with it."""
_WIDTH = len(TIES)


class Ballot(NamedTuple):
    """Span `s` has the pairs `offsets[s]:offsets[s + 1]`. Each pair gives `votes` to one of `entities`."""

    offsets: Array
    entities: Array
    votes: Array


class Neighbourhood(NamedTuple):
    """A piece of the graph. Nodes are numbered from 0, the candidates first."""

    neighbours: Ragged
    specificity: Array


@kernel
def section_ties(ballot: Ballot, graph: Neighbourhood, groups: Ragged, sections: Array) -> Array:
    """`TIES` to the rest of the section, whose groups are `sections[i]:sections[i + 1]`.

    A group holds the spans that spell one name. It votes once, however often it occurs, and not for itself.
    """
    ties = np.zeros((len(ballot.entities), _WIDTH), np.float32)
    tally = np.zeros((len(graph.specificity), 2), np.int64)
    offsets, members = groups
    for section in range(len(sections) - 1):
        for group in range(sections[section], sections[section + 1]):
            _cast(ballot, graph, members[offsets[group] : offsets[group + 1]], 1.0, tally)
        for group in range(sections[section], sections[section + 1]):
            spans = members[offsets[group] : offsets[group + 1]]
            _cast(ballot, graph, spans, -1.0, tally)
            _read(ballot, graph, spans, tally, ties)
            _cast(ballot, graph, spans, 1.0, tally)
        for group in range(sections[section], sections[section + 1]):
            _cast(ballot, graph, members[offsets[group] : offsets[group + 1]], -1.0, tally)
    return ties


@kernel
def nearby_ties(ballot: Ballot, graph: Neighbourhood, others: Array, nearness: Array) -> Array:
    """`TIES` to the spans `others[s]`, each weighed by `nearness[s]`."""
    ties = np.zeros((len(ballot.entities), _WIDTH), np.float32)
    tally = np.zeros((len(graph.specificity), 2), np.int64)
    spans = np.arange(len(others))
    for span in spans:
        for sign in (1.0, -1.0):
            for other in range(others.shape[1]):
                if nearness[span, other]:
                    _cast(ballot, graph, others[span, other : other + 1], sign * nearness[span, other], tally)
            if sign > 0:
                _read(ballot, graph, spans[span : span + 1], tally, ties)
    return ties


# Votes are counted in whole steps, so that taking them back leaves no rounding for the next section.
_STEPS = 1 << 20


@kernel
def _cast(ballot: Ballot, graph: Neighbourhood, spans: Array, weight: float, tally: Array) -> None:
    offsets, neighbours = graph.neighbours
    for span in spans:
        for pair in range(ballot.offsets[span], ballot.offsets[span + 1]):
            vote = np.int64(ballot.votes[pair] * weight * _STEPS / len(spans))
            if vote:
                entity = ballot.entities[pair]
                tally[entity, 0] += vote
                for position in range(offsets[entity], offsets[entity + 1]):
                    tally[neighbours[position], 1] += vote


@kernel
def _read(ballot: Ballot, graph: Neighbourhood, spans: Array, tally: Array, ties: Array) -> None:
    offsets, neighbours = graph.neighbours
    specificity = graph.specificity
    for span in spans:
        for pair in range(ballot.offsets[span], ballot.offsets[span + 1]):
            entity = ballot.entities[pair]
            itself, direct, shared, most = tally[entity, 0], 0, 0.0, 0.0
            for position in range(offsets[entity], offsets[entity + 1]):
                neighbour = neighbours[position]
                direct += tally[neighbour, 0]
                through = max(tally[neighbour, 1] - itself, 0) * specificity[neighbour] ** 2
                shared, most = shared + through, max(most, through)
            ties[pair, 0], ties[pair, 1] = itself / _STEPS, max(direct, tally[entity, 1]) / _STEPS
            ties[pair, 2] = shared / _STEPS / np.sqrt(max(offsets[entity + 1] - offsets[entity], 4) / 4)
            ties[pair, 3] = most / _STEPS
