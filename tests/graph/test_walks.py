import numpy as np
import pytest

from ducklink.graph.adjacency import undirected_adjacency
from ducklink.graph.walks import Walker

# Node 0 has neighbours of degree 1, 2 and 4; node 7 has none.
EDGES = np.array([(0, 1), (0, 2), (0, 3), (2, 3), (3, 4), (3, 5), (5, 6)])
GRAPH = undirected_adjacency(*EDGES.T, 8)


def test_walks_use_every_edge_both_ways_and_nothing_else():
    walker = Walker(GRAPH, length=200)
    walks = walker.walk(walker.starts, key=1)

    assert walks[:, 0].tolist() == list(range(7))
    steps = set(zip(walks[:, :-1].ravel(), walks[:, 1:].ravel(), strict=True))
    assert steps == {*map(tuple, EDGES), *map(tuple, EDGES[:, ::-1])}


@pytest.mark.parametrize("damping", [0, 0.5, 2])
def test_a_step_is_weighted_by_a_power_of_the_degree(damping):
    walks = Walker(GRAPH, length=2, hub_damping=damping).walk(np.zeros(40_000, np.int32), key=2)

    weights = np.array([1.0, 2.0, 4.0]) ** -damping
    assert np.bincount(walks[:, 1])[1:] / len(walks) == pytest.approx(weights / weights.sum(), abs=0.01)
