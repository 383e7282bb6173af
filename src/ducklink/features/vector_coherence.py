"""How near each candidate's vector lies to those that the other mentions vote for."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel, subkernel
from ducklink.embeddings.vectors import QuantisedVectors, add_scaled, dot
from ducklink.graph.coherence import MentionGroups, WeightedCandidates

_HALF_TRUST = np.float32(0.4)
"""A direction made of few or doubtful votes counts for less: by half, at this length."""


@kernel
def closeness(ballot: WeightedCandidates, electorate: MentionGroups, vectors: QuantisedVectors) -> Array:
    """Two rows: each pair's damped cosine with the rest of its section, and with the spans nearby."""
    (offsets, members), sections, others, nearness = electorate
    found = np.zeros((2, len(ballot.entities)), np.float32)
    voted = _voted(ballot, vectors)
    sums = np.empty((3, voted.shape[1]), np.float32)
    everyone, rest, nearby = sums[0], sums[1], sums[2]
    for section in range(len(sections) - 1):
        if sections[section + 1] - sections[section] < 2:
            continue
        everyone.fill(0)
        for group in range(sections[section], sections[section + 1]):
            _add_mean(everyone, voted, members[offsets[group] : offsets[group + 1]], 1)
        for group in range(sections[section], sections[section + 1]):
            spans = members[offsets[group] : offsets[group + 1]]
            rest.fill(0)
            add_scaled(rest, everyone, 1)
            _add_mean(rest, voted, spans, -1)
            for span in spans:
                nearby.fill(0)
                for other in range(others.shape[1]):
                    add_scaled(nearby, voted[others[span, other]], nearness[span, other])
                _read(ballot, vectors, span, rest, found[0])
                _read(ballot, vectors, span, nearby, found[1])
    return found


@kernel
def _voted(ballot: WeightedCandidates, vectors: QuantisedVectors) -> Array:
    """For each span, the sum of its candidates' directions, weighed by their votes."""
    voted = np.zeros((len(ballot.offsets) - 1, vectors.values.shape[1]), np.float32)
    for span in range(len(voted)):
        for pair in range(ballot.offsets[span], ballot.offsets[span + 1]):
            entity = ballot.entities[pair]
            add_scaled(voted[span], vectors.values[entity], ballot.votes[pair] * vectors.scales[entity])
    return voted


@subkernel
def _add_mean(total: Array, voted: Array, spans: Array, sign: int) -> None:
    for span in spans:
        add_scaled(total, voted[span], sign / len(spans))


@subkernel
def _read(
    ballot: WeightedCandidates, vectors: QuantisedVectors, span: int, direction: Array, found: Array
) -> None:
    length = np.sqrt(dot(direction, direction))
    if length:
        for pair in range(ballot.offsets[span], ballot.offsets[span + 1]):
            entity = ballot.entities[pair]
            found[pair] = (
                dot(direction, vectors.values[entity]) * vectors.scales[entity] / (length + _HALF_TRUST)
            )
