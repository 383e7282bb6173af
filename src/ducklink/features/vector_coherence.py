"""How near each candidate's vector lies to those of the other mentions' likely entities."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel, subkernel
from ducklink.embeddings.vectors import QuantisedVectors, add_scaled, dot
from ducklink.graph.coherence import MentionGroups, WeightedCandidates

_HALF_TRUST = np.float32(0.4)
"""A direction made of few or unlikely entities counts for less: by half, at this length."""


@kernel
def vector_coherence(
    candidates: WeightedCandidates, groups: MentionGroups, vectors: QuantisedVectors
) -> Array:
    """Two rows: each pair's damped cosine with the rest of its section, and with the spans nearby."""
    (offsets, members), sections, others, nearness = groups
    found = np.zeros((2, len(candidates.entities)), np.float32)
    means = _weighted_sums(candidates, vectors)
    sums = np.empty((3, means.shape[1]), np.float32)
    whole, rest, nearby = sums[0], sums[1], sums[2]
    for section in range(len(sections) - 1):
        if sections[section + 1] - sections[section] < 2:
            continue
        whole.fill(0)
        for group in range(sections[section], sections[section + 1]):
            _add_mean(whole, means, members[offsets[group] : offsets[group + 1]], 1)
        for group in range(sections[section], sections[section + 1]):
            spans = members[offsets[group] : offsets[group + 1]]
            rest.fill(0)
            add_scaled(rest, whole, 1)
            _add_mean(rest, means, spans, -1)
            for span in spans:
                nearby.fill(0)
                for other in range(others.shape[1]):
                    add_scaled(nearby, means[others[span, other]], nearness[span, other])
                _read(candidates, vectors, span, rest, found[0])
                _read(candidates, vectors, span, nearby, found[1])
    return found


@kernel
def _weighted_sums(candidates: WeightedCandidates, vectors: QuantisedVectors) -> Array:
    """For each span, the sum of its candidates' directions, by weight."""
    means = np.zeros((len(candidates.offsets) - 1, vectors.values.shape[1]), np.float32)
    for span in range(len(means)):
        for pair in range(candidates.offsets[span], candidates.offsets[span + 1]):
            entity = candidates.entities[pair]
            add_scaled(means[span], vectors.values[entity], candidates.weights[pair] * vectors.scales[entity])
    return means


@subkernel
def _add_mean(total: Array, means: Array, spans: Array, sign: int) -> None:
    for span in spans:
        add_scaled(total, means[span], sign / len(spans))


@subkernel
def _read(
    candidates: WeightedCandidates, vectors: QuantisedVectors, span: int, direction: Array, found: Array
) -> None:
    length = np.sqrt(dot(direction, direction))
    if length:
        for pair in range(candidates.offsets[span], candidates.offsets[span + 1]):
            entity = candidates.entities[pair]
            found[pair] = (
                dot(direction, vectors.values[entity]) * vectors.scales[entity] / (length + _HALF_TRUST)
            )
