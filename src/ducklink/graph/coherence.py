"""How well each candidate fits what the other mentions of its section probably mean."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged
from ducklink._core.kernels import kernel, subkernel

CONNECTIONS = ("same", "edge", "shared", "shared_most")
"""Context weight on the candidate itself, on its neighbours, and on those who share a neighbour."""
_WIDTH = len(CONNECTIONS)


class WeightedCandidates(NamedTuple):
    """Span `s` has the pairs `offsets[s]:offsets[s + 1]`. Each pair has one of `entities`, and a weight."""

    offsets: Array
    entities: Array
    weights: Array


class Neighbourhood(NamedTuple):
    """A piece of the graph. Nodes are numbered from 0, the candidates first."""

    neighbours: Ragged
    specificity: Array


class MentionGroups(NamedTuple):
    """Which mentions are context for which."""

    members: Ragged
    """The spans that spell one name. A group counts once, however large, and not for itself."""
    sections: Array
    """Section `i` has the groups `sections[i]:sections[i + 1]`."""
    others: Array
    """For each span, the few spans on either side of it."""
    nearness: Array
    """How much each of those counts."""


@kernel
def count_connections(candidates: WeightedCandidates, groups: MentionGroups, graph: Neighbourhood) -> Array:
    """`CONNECTIONS` by pair: first to the rest of the section, then to the spans nearby."""
    counts = np.zeros((2, _WIDTH, len(candidates.entities)), np.float32)
    totals = np.zeros((len(graph.specificity), 2), np.int64)
    _in_section(candidates, groups, graph, totals, counts[0])
    _nearby(candidates, groups, graph, totals, counts[1])
    return counts


@subkernel
def _in_section(
    candidates: WeightedCandidates, groups: MentionGroups, graph: Neighbourhood, totals: Array, counts: Array
) -> None:
    (offsets, members), sections = groups.members, groups.sections
    for section in range(len(sections) - 1):
        first, last = sections[section], sections[section + 1]
        if last - first < 2:
            continue
        for group in range(first, last):
            _add(candidates, graph, members[offsets[group] : offsets[group + 1]], 1.0, totals)
        for group in range(first, last):
            spans = members[offsets[group] : offsets[group + 1]]
            _add(candidates, graph, spans, -1.0, totals)
            for span in spans:
                _read(candidates, graph, span, totals, counts)
            _add(candidates, graph, spans, 1.0, totals)
        for group in range(first, last):
            _add(candidates, graph, members[offsets[group] : offsets[group + 1]], -1.0, totals)


@subkernel
def _nearby(
    candidates: WeightedCandidates, groups: MentionGroups, graph: Neighbourhood, totals: Array, counts: Array
) -> None:
    others, nearness = groups.others, groups.nearness
    for span in range(len(others)):
        for sign in (1.0, -1.0):
            added = False
            for other in range(others.shape[1]):
                if nearness[span, other]:
                    _add(
                        candidates,
                        graph,
                        others[span, other : other + 1],
                        sign * nearness[span, other],
                        totals,
                    )
                    added = True
            if added and sign > 0:
                _read(candidates, graph, span, totals, counts)


# Weights are counted in whole steps, so that taking them back leaves no rounding for the next section.
_STEPS = 1 << 20


@subkernel
def _add(
    candidates: WeightedCandidates, graph: Neighbourhood, spans: Array, weight: float, totals: Array
) -> None:
    offsets, neighbours = graph.neighbours
    for span in spans:
        for pair in range(candidates.offsets[span], candidates.offsets[span + 1]):
            share = np.int64(candidates.weights[pair] * weight * _STEPS / len(spans))
            if share:
                entity = candidates.entities[pair]
                totals[entity, 0] += share
                for position in range(offsets[entity], offsets[entity + 1]):
                    totals[neighbours[position], 1] += share


@subkernel
def _read(
    candidates: WeightedCandidates, graph: Neighbourhood, span: int, totals: Array, counts: Array
) -> None:
    offsets, neighbours = graph.neighbours
    for pair in range(candidates.offsets[span], candidates.offsets[span + 1]):
        entity = candidates.entities[pair]
        itself, direct, shared, most = totals[entity, 0], 0, 0.0, 0.0
        for position in range(offsets[entity], offsets[entity + 1]):
            neighbour = neighbours[position]
            direct += totals[neighbour, 0]
            through = max(totals[neighbour, 1] - itself, 0) * graph.specificity[neighbour] ** 2
            shared, most = shared + through, max(most, through)
        counts[0, pair], counts[1, pair] = itself / _STEPS, max(direct, totals[entity, 1]) / _STEPS
        counts[2, pair] = shared / _STEPS / np.sqrt(max(offsets[entity + 1] - offsets[entity], 4) / 4)
        counts[3, pair] = most / _STEPS
