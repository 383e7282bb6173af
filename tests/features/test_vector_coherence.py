import numpy as np
import pytest

from ducklink._core.arrays import Ragged
from ducklink.embeddings.vectors import QuantisedVectors
from ducklink.features.vector_coherence import vector_coherence
from ducklink.graph.coherence import MentionGroups, WeightedCandidates


@pytest.mark.parametrize("seed", range(5))
def test_coherence_is_a_damped_cosine_with_the_other_names_entities(seed):
    rng = np.random.default_rng(seed)
    vectors = QuantisedVectors.of(rng.integers(-127, 128, (12, 20)).astype(np.int8))
    weighted = WeightedCandidates(
        np.arange(0, 19, 3), rng.integers(12, size=18), rng.random(18).astype(np.float32)
    )
    sections = [[[0, 2], [1], [3]], [[4], [5]]]
    groups = Ragged(np.array([0, 2, 3, 4, 5, 6]), np.array([0, 2, 1, 3, 4, 5]))
    others, nearness = rng.integers(6, size=(6, 2)), rng.choice([0, 0.3, 1], (6, 2)).astype(np.float32)

    found = vector_coherence(weighted, MentionGroups(groups, np.array([0, 3, 5]), others, nearness), vectors)

    candidates = vectors.to_float()[weighted.entities].reshape(6, 3, -1)
    voted = (candidates * weighted.weights.reshape(6, 3, 1)).sum(axis=1)
    for section in sections:
        for group in section:
            rest = sum(voted[other].mean(axis=0) for other in section if other is not group)
            for span in group:
                for scope, direction in enumerate([rest, nearness[span] @ voted[others[span]]]):
                    expected = candidates[span] @ direction / (np.linalg.norm(direction) + 0.4)
                    assert found[scope, 3 * span : 3 * span + 3] == pytest.approx(expected, abs=1e-5)
