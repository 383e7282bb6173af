import json

import polars as pl
import pytest

from ducklink.errors import InputError

ADA = {"type": "node", "id": "0", "labels": ["Person", "Chef"], "properties": {"id": "p", "name": "Ada"}}
PIES = {"type": "node", "id": "1", "labels": ["Book"], "properties": {"id": 0, "title": "Pies"}}
WROTE = {"type": "relationship", "id": "0", "label": "WROTE", "start": {"id": "0"}, "end": {"id": "1"}}
BROWSER = [
    {
        "a": {"identity": 0, "labels": ADA["labels"], "properties": ADA["properties"]},
        "r": {"identity": 0, "start": 0, "end": 1, "type": "WROTE", "properties": {}},
        "b": {"identity": 1, "labels": PIES["labels"], "properties": PIES["properties"]},
    }
]
APOC = """_id,_labels,id,name,title,_start,_end,_type
0,:Person:Chef,p,Ada,,,,
1,:Book,0,,Pies,,,
,,,,,0,1,WROTE
"""
EDGES = ":START_ID,role,:END_ID,:TYPE\np,author,0,WROTE\n"
EXPORTS = {
    "APOC's CSV": {"all.csv": APOC},
    "with a title": {"all.csv": "My graph\n\n" + APOC.replace(",", ";")},
    "JSON_LINES": {"all.json": "\n".join(map(json.dumps, [WROTE, ADA, PIES]))},
    "ARRAY_JSON": {"all.json": json.dumps([ADA, PIES, WROTE])},
    "JSON": {"all.json": json.dumps({"nodes": [ADA, PIES], "rels": [WROTE]}, indent=1)},
    "JSON_ID_AS_KEYS": {"all.json": json.dumps({"nodes": {"0": ADA, "1": PIES}, "rels": {"0": WROTE}})},
    "a query": {"rows.json": "\n".join([json.dumps({"a": ADA, "r": WROTE, "b": PIES})] * 2)},
    "the Browser": {"records.json": json.dumps(BROWSER, indent=2)},
    "admin": {
        "people.csv": "People\n\ncode:id, name:string, :IGNORE, :IGNORE, :LABEL\np,Ada,x,y,Person;Chef\n",
        "books.csv": ":ID,title,:LABEL\n0,Pies,Book\n",
        "relations.csv": EDGES,
    },
    "admin, headers apart": {
        "nodes-header.csv": "code:ID(Thing){id-type:string}|name|:LABEL\n",
        "nodes-part1.csv": "p|Ada|Person;Chef\n",
        "nodes-part2.csv": "0|Pies|Book\n",
        "wrote_header.csv": ":START_ID(Thing),:END_ID(Thing),:TYPE",
        "wrote.csv": "p,0,WROTE\n",
    },
}


@pytest.mark.parametrize("export", EXPORTS)
def test_every_export_gives_the_same_graph_under_the_nodes_own_ids(read, write, export):
    paths = [write(f"graph/{name}", content) for name, content in EXPORTS[export].items()]
    kb = read(paths[0].parent)
    assert (kb.names, kb.edges) == ({"p": "Ada", "0": "Pies"}, {("p", "WROTE", "0")})
    assert kb.entities["p"]["types"] == ["Person", "Chef"]
    assert "not used" not in kb.notes


def test_properties_are_columns(read, write, tmp_path):
    nodes = {"code:ID": ["p"], "full:string": ["Ada"], "nicks:string[]": ["A;Addy"], "popularity:int": [7]}
    pl.DataFrame(nodes).write_parquet(tmp_path / "nodes.parquet")
    kb = read(tmp_path / "nodes.parquet", columns={"id": "code:ID", "name": "full", "aliases": "nicks"})
    assert [kb.entities["p"][key] for key in ("name", "aliases", "popularity")] == ["Ada", ["A", "Addy"], 7]
    kb = read(write("all.csv", APOC), columns={"id": "_id"})
    assert (kb.names, kb.edges) == ({"0": "Ada", "1": "Pies"}, {("0", "WROTE", "1")})


def test_nodes_that_share_an_id_stay_apart(read, write):
    kb = read(
        write("people.csv", "id:ID(Person),name\n1,Ada\n"),
        write("books.csv", "id:ID(Book),name\n1,Pies\n"),
        write("wrote.csv", ":START_ID(Person),:END_ID(Book)\n1,1\n"),
    )
    assert (kb.names, kb.edges) == ({"Person:1": "Ada", "Book:1": "Pies"}, {("Person:1", None, "Book:1")})
    kb = read(write("all.csv", "_id,_labels,id,name\n0,:Town,t,Ely\n1,:Town,t,Ash\n"))
    assert kb.names == {"0": "Ely", "1": "Ash"}


def test_a_repeated_node_is_an_error_with_its_line(read, write):
    with pytest.raises(InputError, match=r"nodes\.csv, line 3: Duplicate id '1'"):
        read(write("nodes.csv", ":ID,name\n1,Ada\n1,Bea\n"))
