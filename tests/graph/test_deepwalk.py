import tracemalloc

import numpy as np
import pytest
from gensim.models import Word2Vec
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from ducklink.errors import InputError
from ducklink.graph.adjacency import undirected_adjacency
from ducklink.graph.deepwalk import WalkSettings, deepwalk
from ducklink.graph.walks import Walker

GROUPS = np.arange(400) % 8
SMALL = WalkSettings(dim=20, walks=5)


@pytest.fixture(scope="module")
def planted():
    chance = np.where(GROUPS[:, None] == GROUPS, 0.08, 0.005)
    return undirected_adjacency(*np.nonzero(np.random.default_rng(0).random(chance.shape) < chance), 400)


def accuracy(vectors):
    return cross_val_score(KNeighborsClassifier(metric="cosine"), vectors, GROUPS).mean()


@pytest.mark.parametrize("threads", [1, 3])
def test_communities_are_recovered_as_well_as_by_gensim(planted, threads):
    walker = Walker(planted, SMALL.length)
    walks = walker.walk(np.tile(walker.starts, SMALL.walks), key=0).tolist()
    reference = Word2Vec(walks, vector_size=SMALL.dim, sg=1, sample=0, epochs=1, min_count=1, workers=1)
    floor = max(0.85, accuracy(reference.wv[range(400)]) - 0.03)

    assert accuracy(deepwalk(planted, SMALL, seed=0, threads=threads)) > floor


def test_a_seed_and_one_thread_fix_the_result(planted):
    first, again, other = (deepwalk(planted, SMALL, seed=seed, threads=1) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize("edges", [[], [(1, 2)], [(1, leaf) for leaf in range(2, 30)]])
@pytest.mark.parametrize("settings", [SMALL, WalkSettings(dim=3, walks=300, window=100, hub_damping=1)])
def test_degenerate_graphs_give_bounded_vectors_and_isolated_nodes_zeros(edges, settings):
    graph = undirected_adjacency(*np.array(edges, np.int32).reshape(-1, 2).T, 30)

    vectors = deepwalk(graph, settings, seed=0, threads=1)

    assert (vectors.shape, vectors.dtype) == ((30, settings.dim), np.float32)
    assert np.array_equal(vectors.any(axis=1), np.diff(graph.offsets) > 0)
    assert np.abs(vectors).max() < 100


def test_memory_does_not_grow_with_the_number_of_walks(planted):
    settings = WalkSettings(dim=8, walks=100, window=1)
    deepwalk(planted, SMALL, seed=0, threads=1)  # compiles
    tracemalloc.start()
    deepwalk(planted, settings, seed=0, threads=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    all_walks = 400 * settings.walks * settings.length * 4
    assert peak < all_walks / 5


@pytest.mark.parametrize("wrong", [{"dim": 0}, {"length": 1}, {"window": 2**70}, {"hub_damping": np.nan}])
def test_impossible_settings_are_refused_by_name(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        WalkSettings(**wrong)
