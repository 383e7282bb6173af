import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from ducklink import Document, InputError, Link, Mention
from ducklink.matching import matcher
from ducklink.matching.readings import Readings
from ducklink.pipeline import Pipeline
from ducklink.records import Alternative

ADDED = ["entity", "name", "score", "status", "candidate", "candidate_name", "candidate_score"]
TABLE = pa.table(
    {
        "city": ["Paris", "Paris", None, " ", "#N/A", "Qwzx Vbnm", "zurich", "John Curie"],
        "area": ["Texas", "France", "Texas", None, None, None, None, None],
        "count": pa.array(range(8), pa.int8()),
        "day": [datetime.date(2024, 3, day) for day in range(1, 9)],
    }
)
ENTITIES = ["paris-tx", "paris-fr", None, None, None, None, "zurich", None]


def rows(linker, *names, **options):
    return linker.match(pl.DataFrame({"cell": names}), "cell", **options).to_dicts()


def test_a_frame_comes_back_in_its_own_kind_with_its_rows_and_types(linker):
    index = pd.Index([5, 5, 3, 2, 1, 0, 9, 8], name="key")
    for frame in (
        TABLE,
        pl.from_arrow(TABLE),
        TABLE.to_pandas().astype({"city": "category"}).set_index(index),
    ):
        matched = linker.match(frame, "city", context=["area"])
        assert type(matched) is type(frame)
        own = matched.select(TABLE.column_names) if frame is TABLE else matched[TABLE.column_names]
        assert own.equals(frame)
        added = pa.table(matched).select(ADDED).to_pydict()
        assert added["entity"] == ENTITIES
        assert added["status"][2:6] == ["none"] * 4
        assert len(frame.columns) == 4


def test_scores_sort_failures_last_and_every_row_shows_its_candidate(linker):
    matched = linker.match(pl.from_arrow(TABLE), "city", context="area").sort("score", descending=True)
    assert matched["entity"].is_null().to_list() == [False] * 3 + [True] * 5
    [curie] = matched.filter(city="John Curie").to_dicts()
    assert (curie["score"], curie["candidate"][-5:], curie["candidate_score"] > 0) == (0, "curie", True)


def test_the_status_follows_the_score(linker):
    [alone], [dallas] = rows(linker, "Mercury"), rows(linker, "Dallas")
    assert (alone["status"], alone["candidate"][:7]) == ("review", "mercury")
    assert dallas["score"] == pytest.approx(linker.link("Dallas", spans=[(0, 6)])[0].score, abs=1e-5)
    for least, status, entity in ((dallas["score"] - 0.01, "match", "dallas"), (1, "review", None)):
        [row] = rows(linker, "Dallas", min_score=least)
        assert (row["status"], row["entity"], row["candidate"]) == (status, entity, "dallas")


def test_a_toss_up_with_nil_is_shown_but_not_joined(linker, monkeypatch):
    def row(*scores):
        listed = tuple(map(Alternative, ("lyon", "dallas"), ("Lyon", "Dallas"), scores))
        link = Link(0, 4, "Lyon", "lyon", "Lyon", scores[0], listed)
        monkeypatch.setattr(Pipeline, "link", lambda *_: [[link]])
        [found] = rows(linker, "Lyon")
        return found["entity"], found["status"], found["candidate"]

    assert row(0.52) == (None, "review", "lyon")
    assert row(0.6) == row(0.52, 0.4) == ("lyon", "review", "lyon")


def test_a_qualifier_in_the_cell_is_context_unless_it_is_part_of_a_name(linker):
    found = rows(
        linker, "Paris, Texas", "Paris (France)", "Calculus, Renal", "Curie, Marie", "Mercury (element)"
    )
    expected = ["paris-tx", "paris-fr", "kidney-stone", "marie-curie", "mercury-element"]
    assert [row["entity"] for row in found] == expected


def test_a_cell_that_names_two_entities_is_never_a_sure_match(linker):
    both, qualified = rows(
        linker, "Marie Curie and Pierre Curie", "New York City, United States", min_score=0.01
    )
    assert (both["status"], qualified["status"]) == ("review", "match")
    cells = "Marie Curie and Pierre Curie", "the physicist Marie Curie of Paris"
    links = [Link(0, len(cell), cell, "marie-curie", "Marie Curie", 0.99) for cell in cells]
    readings = Readings(linker.store, [Document(cell) for cell in cells], links)
    assert [names_one for _, names_one in readings.choose([])] == [False, True]


def test_context_that_the_description_holds_never_counts_against_the_only_candidate(linker):
    def link(*scores):
        listed = tuple(
            Alternative(id, id, score) for id, score in zip(("lyon", "dallas"), scores, strict=False)
        )
        return Link(0, 5, "Lyonn", "lyon", "lyon", scores[0], listed)

    def chosen(context, in_context, alone):
        readings = Readings(linker.store, [Document(f"Lyonn, {context}", [Mention(0, 5)])], [in_context])
        return readings.choose([alone for _ in readings.others])[0][0].score

    assert chosen("paid, France", link(0.6), link(0.95)) == 0.95
    assert chosen("France", link(0.6), link(0.5)) == 0.6
    assert chosen("Texas", link(0.6), link(0.95)) == 0.6
    assert chosen("France", link(0.6, 0.3), link(0.95)) == 0.6


def test_types_fields_and_the_users_own_names(linker):
    frame = pd.DataFrame({"name": ["Mercury", pd.NA], "input_name": [1, 2], 7: [0.5, None]}, dtype=object)
    matched = linker.match(frame, "name", types="planet", fields=["types", "uri"])
    assert list(matched) == ["input_input_name", "input_name", 7, *ADDED, "uri", "types"]
    assert (matched["uri"][0], list(matched["types"][0])) == ("urn:ducklink:mercury-planet", ["planet"])
    assert list(linker.match(frame[:0], "name"))[3:] == ADDED


def test_a_repeated_row_is_linked_once_and_what_is_remembered_is_bounded(linker, monkeypatch):
    asked, link = [], Pipeline.link
    monkeypatch.setattr(
        Pipeline, "link", lambda self, some, options: asked.extend(some) or link(self, some, options)
    )
    names = ["Lyon", "Dallas", "Austin"] * 2000
    expected = [name.lower() for name in names]
    assert ([row["entity"] for row in rows(linker, *names, threads=1)], len(asked)) == (expected, 3)
    monkeypatch.setattr(matcher, "_REMEMBERED_ROWS", 2)
    assert [row["entity"] for row in rows(linker, *names, threads=2)] == expected
    assert len(asked) > 6


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda linker: linker.match(TABLE, "town"), "no column 'town', only 'city', 'area'"),
        (lambda linker: linker.match(TABLE, "city", context="state"), "no column 'state'"),
        (lambda linker: linker.match(pl.from_arrow(TABLE).lazy(), "city"), "Collect a lazy frame"),
        (lambda linker: linker.match(["Paris"], "city"), "not a list"),
        (lambda linker: linker.match(pd.DataFrame([[1, 2]], columns=["a", "a"]), "a"), "one name"),
        (lambda linker: linker.match(TABLE, "city", fields="url"), "Choose from uri, types"),
        (lambda linker: linker.link_many(TABLE.to_pandas()), "call match"),
    ],
)
def test_a_wrong_call_is_named(linker, call, cause):
    with pytest.raises(InputError, match=cause):
        call(linker)
