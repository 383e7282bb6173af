import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ducklink.graph.adjacency import undirected_adjacency

NODES = 12


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, NODES - 1), st.integers(0, NODES - 1)), max_size=80))
def test_neighbours_are_those_of_a_dense_matrix(edges):
    subjects, objects = np.array(edges, np.int32).reshape(-1, 2).T
    dense = np.zeros((NODES, NODES), bool)
    dense[subjects, objects] = dense[objects, subjects] = True
    np.fill_diagonal(dense, False)

    offsets, neighbours = undirected_adjacency(subjects, objects, NODES)

    assert (offsets.dtype, neighbours.dtype) == (np.int64, np.int32)
    assert [part.tolist() for part in np.split(neighbours, offsets[1:-1])] == [
        np.flatnonzero(row).tolist() for row in dense
    ]


@pytest.mark.parametrize(("subjects", "objects"), [([0], [3]), ([-1], [0]), ([0, 1], [1])])
def test_edges_that_would_write_out_of_bounds_are_refused(subjects, objects):
    with pytest.raises(ValueError, match=r"outside|pair"):
        undirected_adjacency(np.array(subjects), np.array(objects), 3)


def test_a_hubs_neighbours_are_sorted_and_distinct():
    spokes = np.random.default_rng(0).integers(1, 500, 2000)
    offsets, neighbours = undirected_adjacency(np.zeros_like(spokes), spokes, 500)
    assert neighbours[: offsets[1]].tolist() == sorted(set(spokes.tolist()))
