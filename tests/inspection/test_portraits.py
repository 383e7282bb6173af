import numpy as np
import pytest

from ducklink import Linker
from ducklink.inspection.connections import Connections
from ducklink.inspection.edges import list_edges
from tests.tiny_kb import EDGES, ENTITIES


def test_edges_both_ways_are_the_tables(linker):
    for id, *_ in ENTITIES:
        portrait = linker.portrait(id)
        assert sorted(e.object.id for e in portrait.edges_from) == sorted(b for a, _, b in EDGES if a == id)
        assert sorted(e.subject.id for e in portrait.edges_to) == sorted(a for a, _, b in EDGES if b == id)
    few = linker.portrait("texas", count=1)
    assert (len(few.edges_to), few.edges_to_count, len(few.nearest_by_text)) == (1, 3, 1)


def test_every_edge_is_reached_once_however_the_list_is_cut(linker):
    for id, direction, end in (("texas", "to", 2), ("texas", "from", 0), ("mercury-planet", "from", 0)):
        row, count = linker.store.row(id), sum(edge[end] == id for edge in EDGES)
        parts = [list_edges(linker.store, row, direction, offset, 1) for offset in range(count + 1)]
        assert {total for _, total in parts} == {count}
        listed = [(edge.subject.id, edge.object.id) for edges, _ in parts for edge in edges]
        assert sorted(listed) == sorted((edge[0], edge[2]) for edge in EDGES if edge[end] == id)
    objects = [edge.object for edge in linker.portrait("mercury-planet").edges_from]
    assert {other.id: other.in_kb for other in objects} == {"outside:sun": False, "venus": True}


def test_neighbours_are_the_nearest_by_cosine(linker):
    vectors = linker.store.take("text_vectors", np.arange(len(linker))).astype(float)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    portrait = linker.portrait("venus", count=2)
    cosines = np.sort(vectors @ vectors[linker.store.row("venus")])[::-1]
    assert [other.similarity for other in portrait.nearest_by_text] == pytest.approx(cosines[1:3], abs=1e-5)
    assert portrait.nearest_by_text[0].entity.id == portrait.nearest_by_graph[0].entity.id == "mercury-planet"
    assert linker.portrait("007").nearest_by_graph == []


def test_edits_show(linker_copy):
    linker = Linker.load(linker_copy)
    edge = {"subject": "waco", "relation": "lies_in", "object": "texas"}
    linker.add({"entities": [{"id": "waco", "name": "Waco"}], "edges": [edge]})
    linker.remove("austin")
    portrait = linker.portrait("texas", count=50)
    assert "Waco → lies_in → Texas" in map(str, portrait.edges_to)
    assert "austin" not in repr(portrait)


def test_a_subgraph_joins_its_entities_through_shared_neighbours(linker):
    rows = linker.store.find(["dallas", "paris-tx", "lyon", "france", "007", "lyon"]).tolist()
    graph = Connections(linker.store).subgraph(rows)
    assert (len(graph.entities), [connector.id for connector in graph.connectors]) == (5, ["texas"])
    assert sorted(map(str, graph.edges)) == [
        "Dallas → located in → Texas",
        "Lyon → country → France",
        "Paris → located in → Texas",
    ]


def test_of_two_edges_to_one_object_the_named_one_is_shown(linker_copy):
    linker = Linker.load(linker_copy)
    relations = {"venus": [None], "lyon": ["visits", None], "texas": [None]}
    linker.add([{"subject": "007", "relation": r, "object": id} for id in relations for r in relations[id]])
    ties, row = Connections(linker.store), linker.store.row
    assert [ties.edge(row(id), row("007")).relation for id in relations] == ["links to", "visits", "links to"]
    assert ties.edge(row("007"), row("dallas")) is None
