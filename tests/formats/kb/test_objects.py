import networkx as nx
import pandas as pd
import polars as pl
import pytest

from ducklink.errors import InputError

FRAME = pl.DataFrame({"id": [1, 2], "name": ["Ada", "Bob"], "aliases": [["Countess"], None]})


@pytest.mark.parametrize(
    "source",
    [
        FRAME,
        FRAME.lazy(),
        FRAME.to_arrow(),
        FRAME.to_dicts(),
        {"entities": FRAME},
        FRAME.to_pandas().set_index("id"),
        pd.DataFrame(
            {"id": [1, "2"], "name": pd.Categorical(["Ada", "Bob"]), "aliases": [["Countess"], float("nan")]}
        ),
    ],
    ids=lambda source: type(source).__name__,
)
def test_every_kind_of_frame_gives_the_same_entities(read, source):
    found = [(e["id"], e["name"], e["aliases"]) for e in read(source).entities.values()]
    assert found == [("1", "Ada", ["Countess"]), ("2", "Bob", [])]


def test_a_graph_gives_its_nodes_and_edges(read):
    graph = nx.MultiDiGraph()
    graph.add_node(1, name="Ada", aliases={"Countess"})
    graph.add_edge(1, "Bob", relation="knows")
    graph.add_edge(1, "Bob")
    kb = read(graph)
    assert (kb.names, kb.entities["1"]["aliases"]) == ({"1": "Ada", "Bob": "Bob"}, ["Countess"])
    assert kb.edges == {("1", "knows", "Bob"), ("1", None, "Bob")}


@pytest.mark.parametrize(
    ("source", "message"), [(3, "source 1 is a int"), ({"nodes": FRAME}, "the key 'nodes'")]
)
def test_other_objects_are_refused(read, source, message):
    with pytest.raises(InputError, match=message):
        read(source)
