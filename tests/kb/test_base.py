from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ducklink import Linker
from ducklink._core.arrays import owners_of
from ducklink.embeddings.vectors import QuantisedVectors, unit
from ducklink.graph.adjacency import undirected_adjacency
from ducklink.kb import base, rows
from ducklink.kb import neighbours as ties
from ducklink.kb.rows import sorted_edges


@pytest.mark.parametrize("names", [["!!!"], ["1984", "?", *(f"Lyon {n}" for n in range(18))]])
def test_a_few_bare_names_build_link_and_take_edits(names: list[str], tmp_path: Path) -> None:
    linker = Linker.build([{"id": name, "name": name} for name in names], out=tmp_path / "linker")
    linker.add([{"id": "new", "name": "Dallas"}])
    for _ in range(2):
        for name, id in [*((name, name) for name in names if name[0].isalnum()), ("Dallas", "new")]:
            assert linker.link(name, spans=[(0, len(name))], nil=False)[0].entity == id
        assert linker.link("!!! and some other thing ?", spans=[(0, 3), (8, 24)])[0].text == "!!!"
        assert [linker.entity(name).name for name in names] == names
        linker.compact()


def test_chunks_and_threads_do_not_change_the_text_side(
    linker: Linker, kb_folder: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(base, "_PROFILED_AT_ONCE", 3)
    monkeypatch.setattr(rows, "_BATCH", 2)
    monkeypatch.setattr(ties, "_ROWS_AT_ONCE", 4)
    pieced = Linker.build(kb_folder, out=tmp_path / "linker", threads=3).store.base.part.path
    for file in linker.store.base.part.path.iterdir():
        assert file.name == "graph_vectors.npy" or (pieced / file.name).read_bytes() == file.read_bytes(), (
            file.name
        )


def test_rows_of_no_entity_are_counted_in_the_report(tmp_path: Path) -> None:
    tables = {
        "entities": [{"id": "a", "name": "A", "other_ids": "old"}],
        "aliases": [{"entity": entity, "alias": "x"} for entity in ("old", "b", "c")],
        "edges": [{"subject": subject, "object": "far"} for subject in ("a", "old", "d")],
    }
    report = Linker.build(tables, out=tmp_path / "linker").report
    assert "1 alias, 1 edge," in report
    assert "2 aliases were left out: their entity is not in the KB (such as 'b')" in report
    assert "1 edge was left out" in report


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-4, 9), st.integers(-1, 3))))
def test_edges_come_out_sorted_and_once_each(triples: list[tuple[int, int, int]]) -> None:
    subjects, objects, relations = np.array(triples, np.int32).reshape(-1, 3).T
    edges = sorted_edges([(subjects, objects, relations)], 6)
    assert list(zip(owners_of(edges.offsets), edges.objects, edges.relations, strict=True)) == sorted(
        {*triples}
    )


def test_nodes_outside_the_walked_core_land_in_their_own_community(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(ties, "WALKED", 60)
    random, community = np.random.default_rng(0), np.arange(200) % 4
    subjects = np.repeat(np.arange(200), 4)
    objects = 4 * random.integers(0, 15, len(subjects)) + community[subjects]
    graph = undirected_adjacency(subjects, objects, 200)
    degrees = np.diff(graph.offsets)

    vectors = ties.walk_core(graph, seed=0, threads=1)
    assert vectors.any(axis=1).sum() <= 60
    ties.spread(vectors, graph, ties.specificity(degrees, 200))

    directions = QuantisedVectors.of(vectors).to_float()
    assert (directions @ directions[:4].T).argmax(axis=1).tolist() == community.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_an_entity_keeps_the_neighbours_nearest_in_subject(
    seed: int, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(ties, "_ROWS_AT_ONCE", 64)
    random = np.random.default_rng(seed)
    graph = undirected_adjacency(random.zipf(1.3, 3000) % 190, random.integers(190, size=3000), 200)
    subjects = ties.subjects_of(random.integers(-127, 128, (200, 64)).astype(np.int8))
    cosines = subjects.to_float() @ subjects.to_float().T

    nearest = ties.nearest_neighbours(graph, subjects, threads=2)

    expected = [
        sorted(every.tolist(), key=lambda other: -cosines[node, other])
        for node, every in enumerate(np.split(graph.values, graph.offsets[1:-1]))
    ]
    assert max(map(len, expected)) > ties.MAX_NEIGHBOURS
    kept = [own.tolist() for own in np.split(nearest.values, nearest.offsets[1:-1])]
    assert kept == [own[: ties.MAX_NEIGHBOURS] for own in expected]
    walked = ties.walked_graph(nearest)
    steps = {(node, other) for node, own in enumerate(expected) for other in own[: ties.WALKED_NEIGHBOURS]}
    assert {*zip(owners_of(walked.offsets), walked.values, strict=True)} == steps | {s[::-1] for s in steps}


def test_dense_search_finds_most_of_what_exact_search_does(linker: Linker, tmp_path: Path) -> None:
    random = np.random.default_rng(0)
    words = sorted(word[1:] for word in linker.store.encoder.tokenizer.get_vocab() if word[1:].isalpha())[
        ::40
    ]
    names = [" ".join(random.choice(words, 2)) for _ in range(3050)]
    entities = pl.DataFrame({"name": names[50:]}).with_row_index("id")
    store = Linker.build(entities, out=tmp_path / "linker").store
    queries = unit(store.encoder.encode(names[:50]))

    exact = np.argsort(-queries @ QuantisedVectors.of(store.base.part["name_vectors"]).to_float().T)[:, :5]
    found = store.name_search.search(queries, 5, probes=12)
    assert np.mean([np.isin(*pair).mean() for pair in zip(exact, found, strict=True)]) > 0.9
