import numpy as np
import pytest

from ducklink._core.arrays import Ragged, offsets_of
from ducklink.graph.coherence import MentionGroups, Neighbourhood, WeightedCandidates, count_connections


def plain_ties(entity, votes, neighbours, specificity):
    """`votes` maps each entity to what the other names of the section give it."""
    itself = votes.get(entity, 0)
    reach = {
        node: sum(v for voter, v in votes.items() if node in neighbours[voter])
        for node in range(len(neighbours))
    }
    through = [max(reach[node] - itself, 0) * specificity[node] ** 2 for node in neighbours[entity]]
    edge = max(sum(votes.get(node, 0) for node in neighbours[entity]), reach[entity])
    return [itself, edge, sum(through) / np.sqrt(max(len(through), 4) / 4), max(through, default=0)]


@pytest.mark.parametrize("seed", range(5))
def test_ties_match_a_plain_count_that_leaves_the_own_name_out(seed):
    rng = np.random.default_rng(seed)
    neighbours = [rng.choice(12, rng.integers(0, 7), replace=False).tolist() for _ in range(12)]
    specificity = rng.random(12).astype(np.float32)
    lists = Ragged(offsets_of([len(own) for own in neighbours]), np.array(sum(neighbours, []), np.int64))  # noqa: RUF017
    weighted = WeightedCandidates(
        np.arange(0, 19, 3), rng.integers(12, size=18), rng.random(18).astype(np.float32)
    )
    sections = [[[0, 2], [1], [3]], [[4], [5]]]
    groups = Ragged(np.array([0, 2, 3, 4, 5, 6]), np.array([0, 2, 1, 3, 4, 5]))

    others, nearness = rng.integers(6, size=(6, 2)), rng.choice([0, 0.3, 1], (6, 2)).astype(np.float32)
    grouped = MentionGroups(groups, np.array([0, 3, 5]), others, nearness)

    in_section, nearby = count_connections(weighted, grouped, Neighbourhood(lists, specificity))

    def check(ties, span, voters):
        votes = {}
        for voter, weight in voters:
            for pair in range(3 * voter, 3 * voter + 3):
                entity = int(weighted.entities[pair])
                votes[entity] = votes.get(entity, 0) + weighted.weights[pair] * weight
        for pair in range(3 * span, 3 * span + 3):
            expected = plain_ties(int(weighted.entities[pair]), votes, neighbours, specificity)
            assert ties[:, pair] == pytest.approx(expected, abs=1e-4)

    for section in sections:
        for group in section:
            rest = [(voter, 1 / len(other)) for other in section if other is not group for voter in other]
            for span in group:
                check(in_section, span, rest)
                check(nearby, span, zip(others[span], nearness[span], strict=True))
