import json
from collections import Counter
from itertools import combinations

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from ducklink import Document, InputError, Link, Linker
from ducklink.cli.app import app
from ducklink.summaries import corpus, pairs
from ducklink.summaries.unknown import UnknownNames

TABLES = ("documents", "entities", "pairs", "unknown")
TEXTS = {
    "trip": "We drove from Dallas to Austin, and back to Dallas. There we met Zora Quimby.",
    "=talk": "Marie Curie spoke in Dallas and in Austin. Later she wrote to Zora Quimby.",
    "rain": "it rained",
}


@pytest.fixture
def run(linker, tmp_path):
    source = tmp_path / "in.jsonl"
    source.write_text("".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in TEXTS.items()))

    def invoke(*options, out=tmp_path / "out"):
        command = ["summarize", linker.path, source, "--out", out, *options]
        CliRunner().invoke(app, [*map(str, command)], catch_exceptions=False)
        return {name: pd.read_csv(out / f"{name}.csv", keep_default_na=False) for name in TABLES}

    return invoke


def unknown(linker, *documents, least=1):
    """The rows for documents that are each a list of unknown names."""
    names = UnknownNames(linker.store)
    for own in documents:
        text = "; ".join(own)
        names.add(text, [Link(at := text.index(name), at + len(name), name, None, None, 0.9) for name in own])
    return [row[:5] for row in names.rows(least)]


def test_the_tables_count_what_link_finds(run, linker):
    found = [[link.entity for link in links] for links in linker.link_many(TEXTS.values())]
    tables = run()
    entities = tables["entities"].set_index("entity")
    assert entities["mentions"].to_dict() == Counter(id for ids in found for id in ids)
    assert entities["documents"].to_dict() == Counter(id for ids in found for id in set(ids))
    assert entities.iloc[0][["name", "types", "uri"]].tolist() == ["Dallas", "city", "urn:ducklink:dallas"]
    graph = nx.from_pandas_edgelist(tables["pairs"], edge_attr=["weight", "jaccard"])
    assert graph["dallas"]["austin"] == {"weight": 2, "jaccard": 1}
    assert graph["marie-curie"]["austin"] == {"weight": 1, "jaccard": 0.5}
    leaders = run("--top", 1)["documents"]
    assert leaders["document"].tolist() == ["trip", "'=talk", "rain"]
    assert leaders["entity"].tolist()[::2] == ["dallas", ""]


def test_add_takes_the_unknown_names(run, linker_copy, tmp_path):
    assert run()["unknown"][["name", "mentions", "documents"]].to_numpy().tolist() == [["Zora Quimby", 2, 2]]
    edited = Linker.load(linker_copy)
    edited.add(tmp_path / "out" / "unknown.csv")
    assert edited.link(TEXTS["trip"])[-1].entity == "new:zora-quimby"
    assert unknown(edited, ["Zora Quimby"], ["Zøra-Quimby Jr"]) == [
        ("new:zora-quimby-jr", "Zøra-Quimby Jr", "", 1, 1)
    ]
    assert run("--min-count", 3)["unknown"].empty


def test_the_ways_of_writing_an_unknown_name_are_one_row(linker):
    documents = (
        ["Quimby", "Zora Quimby", "ZQ"],
        ["ZORA QUIMBY", "Vextra Ltd"],
        ["Vextra", "Vextra", "Dallas", "Dallas", "Once Only"],
    )
    assert unknown(linker, *documents, least=2) == [
        ("new:zora-quimby", "Zora Quimby", "ZQ", 4, 2),
        ("new:vextra", "Vextra", "Vextra Ltd", 3, 2),
    ]
    two_quimbys = unknown(linker, ["Zora Quimby", "Ned Quimby", "Quimby"])
    assert [row[3] for row in two_quimbys] == [1, 1, 1]


def test_no_other_table_is_lost_and_a_failed_run_changes_nothing(run, kb_folder, linker, tmp_path):
    before = (kb_folder / "entities.csv").read_bytes()
    with pytest.raises(InputError, match="no table of a summary"):
        run(out=kb_folder)
    assert (kb_folder / "entities.csv").read_bytes() == before

    def broken():
        yield Document("Lyon"), [Link(0, 4, "Lyon", "lyon", "Lyon", 1)]
        raise InputError("broken")

    run()
    files = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    with pytest.raises(InputError, match="broken"):
        corpus.summarize(linker.store, broken(), sorted(files), top=1, min_count=1)
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == files


@given(st.lists(st.lists(st.integers(0, 9), max_size=9), max_size=12))
def test_pairs_count_the_documents_that_have_both_nearby(documents):
    expected = Counter()
    for numbers in documents:
        near = ((a, b) for (i, a), (j, b) in combinations(enumerate(numbers), 2) if j - i - 1 <= 2 and a != b)
        expected.update({(min(pair), max(pair)) for pair in near})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairs, "NEARBY_LINKS", 2)
        patch.setattr(pairs, "_LEAST_PENDING", 5)
        counts = pairs.PairCounts()
        for numbers in documents:
            counts.add(numbers)
    firsts, seconds, weights = (column.tolist() for column in counts.commonest())
    assert dict(zip(zip(firsts, seconds, strict=True), weights, strict=True)) == expected
    assert weights == sorted(weights, reverse=True)
