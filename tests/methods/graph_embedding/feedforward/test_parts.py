import networkx as nx
import numpy as np
import pytest

from ducklink import Linker
from ducklink._core.arrays import Array, group_lists
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.embeddings.vectors import unit
from ducklink.methods.graph_embedding.feedforward.doc2vec import Doc2Vec, Doc2VecSettings, train_doc2vec
from ducklink.methods.graph_embedding.feedforward.negatives import Negatives, NegativeSettings, pagerank
from ducklink.methods.graph_embedding.vectors import EntityVectors, entity_links


def test_pagerank_agrees_with_networkx() -> None:
    graph = nx.gnp_random_graph(40, 0.05, seed=1, directed=True)
    subjects, objects = np.array(graph.edges).T
    expected = nx.pagerank(graph, tol=1e-12, max_iter=500)
    assert pagerank(group_lists(subjects, objects, 40)) == pytest.approx([*expected.values()], abs=1e-4)


def draw(
    linker: Linker, span: str, gold: str, graph: EntityVectors | None = None, **settings: object
) -> list[str]:
    store = linker.store
    lemmas, random = TokenisedBatch([span], store).terms, np.random.default_rng(0)
    rows = Negatives(store, graph).draw(lemmas, store.find([gold]), NegativeSettings(**settings), random)
    return store.values("id", rows)


def test_negatives_share_a_lemma_and_are_never_the_entity(linker: Linker) -> None:
    assert sorted(draw(linker, "Curies stones", "marie-curie", sampler="random")) == [
        "kidney-stone",
        "pierre-curie",
    ]
    assert len(draw(linker, "Curies stones", "marie-curie", sampler="random", count=1)) == 1
    assert draw(linker, "nothing", "marie-curie") == []


def test_the_closest_go_by_shared_lemmas_times_pagerank_over_length(linker: Linker) -> None:
    store, graph = linker.store, nx.MultiDiGraph()
    graph.add_nodes_from(range(store.rows))
    graph.add_edges_from(zip(*entity_links(store), strict=True))
    ranks = nx.pagerank(graph)
    shares = {"texas": 1, "new-york": 2 / 3, "kidney-stone": 1 / 2, "who": 1 / 3}
    expected = sorted(shares, key=lambda id: -shares[id] * ranks[store.row(id)])
    assert draw(linker, "world stone new york texas", "007") == expected


def test_the_closest_leave_out_what_lies_beside_the_entity_in_the_graph(linker: Linker) -> None:
    table = np.eye(linker.store.rows, dtype=np.int8)
    table[linker.store.row("paris-fr")] = table[linker.store.row("lyon")]
    assert draw(linker, "Paris", "lyon", EntityVectors(table, np.zeros_like)) == ["paris-tx"]


def topical(count: int, seed: int) -> tuple[list[str], Array]:
    random = np.random.default_rng(seed)
    topics = random.integers(8, size=count)
    return [" ".join(f"w{topic}x{word}" for word in random.integers(60, size=20)) for topic in topics], topics


@pytest.fixture(scope="module")
def model() -> Doc2Vec:
    return train_doc2vec(topical(400, 0)[0], Doc2VecSettings(dim=16, epochs=20), seed=0, threads=1)


def test_inference_agrees_with_gensim(model: Doc2Vec) -> None:
    from gensim.models import doc2vec

    # One thread and the same seed train the same weights, as words are numbered by count and first sight.
    documents = [doc2vec.TaggedDocument(text.split(), [n]) for n, text in enumerate(topical(400, 0)[0])]
    peer = doc2vec.Doc2Vec(documents, dm=0, vector_size=16, epochs=20, min_count=1, seed=0, workers=1)
    texts, _ = topical(20, 1)
    theirs = unit(np.array([peer.infer_vector(text.split()) for text in texts]))
    assert (model.infer_texts(texts) * theirs).sum(axis=1).min() > 0.97


def test_inference_depends_on_the_known_words_alone(model: Doc2Vec) -> None:
    texts, _ = topical(3, 2)
    vectors = model.infer_texts([*texts, texts[0].upper() + " unheard", "unheard"])
    assert np.array_equal(vectors[0], vectors[3])
    assert np.array_equal(vectors[1], model.infer_texts([texts[1]])[0])
    assert not vectors[4].any()
