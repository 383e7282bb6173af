import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ducklink import Document, InputError, Linker, Mention
from tests.marking import marked
from tests.tiny_kb import ENTITIES

PIECES = [name for _, name, *_ in ENTITIES] + [
    "the",
    "of",
    "in",
    "Curie",
    "🦆",
    "e\u0301",
    "İ",
    "ß",
    "(PF)",
    "東",
]
GAPS = [" ", " ", ", ", ". ", "\r\n", "\t", "\u200b ", "\n\n", ""]
texts = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(GAPS)), max_size=12).map(
    lambda pairs: "".join(piece + gap for piece, gap in pairs)
)


@st.composite
def documents(draw):
    text = draw(texts)
    if not text or draw(st.booleans()):
        return Document(text)
    ends = st.integers(0, len(text))
    spans = draw(st.lists(st.tuples(ends, ends).filter(lambda span: span[0] != span[1]), max_size=5))
    return Document(text, [Mention(*sorted(span)) for span in spans])


def entities(linker, text, **options):
    return [link.entity for link in next(linker.link_many([marked(text)], **options))]


def assert_same(one, other):
    assert [(a.start, a.end, a.entity) for a in one] == [(b.start, b.end, b.entity) for b in other]
    assert [a.score for a in one] == pytest.approx([b.score for b in other], abs=1e-4)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("From [Paris] we drove to [Dallas], [Texas].", ["paris-tx", "dallas", "texas"]),
        ("From [Paris] we drove to [Lyon].", ["paris-fr", "lyon"]),
        ("[Paris], Texas", ["paris-tx"]),
        ("[Mercury] is in orbit near the Sun.", ["mercury-planet"]),
        ("[Mercury] is a toxic metal.", ["mercury-element"]),
        ("[Pierre Curie] spoke. Then [Curie] left.", ["pierre-curie", "pierre-curie"]),
        ("[Xqzvw Klmnop] spoke.", [None]),
    ],
)
def test_context_decides(linker, text, expected):
    assert entities(linker, text) == expected


def test_edges_alone_decide_in_a_kb_of_bare_names(tmp_path):
    names = {"a1": "Alder", "a2": "Alder", "b": "Brindle", "c": "Corvane", "n": "Northmark", "s": "Southmark"}
    edges = pl.DataFrame({"subject": ["a1", "b", "a2", "c"], "object": ["n", "n", "s", "s"]})
    table = pl.DataFrame({"id": list(names), "name": list(names.values())})
    linker = Linker.build(table, edges, out=tmp_path / "linker")
    assert entities(linker, "[Alder] and [Brindle]", nil=False) == ["a1", "b"]
    assert entities(linker, "[Alder] and [Corvane]", nil=False) == ["a2", "c"]
    assert entities(linker, "[Alder], Southmark", nil=False) == ["a2"]


def test_ties_go_to_the_lower_id(tmp_path):
    linker = Linker.build(pl.DataFrame({"id": ["m", "z"], "name": ["Twin"] * 2}), out=tmp_path / "linker")
    linker.add(pl.DataFrame({"id": ["a"], "name": ["Twin"]}))
    (link,) = linker.link("Twin", spans=[(0, 4)], nil=False, top_k=3)
    assert [option.entity for option in link.alternatives] == ["a", "m", "z"]
    (found,) = linker.link("We met Twin today.", nil=False)
    assert found.entity == "a"
    assert found.score <= 1 / 3 + 1e-4


def test_alternatives_hold_the_answer_and_are_probabilities(linker):
    (link,) = linker.link("Paris", spans=[(0, 5)], top_k=5)
    scores = [option.score for option in link.alternatives]
    assert (link.alternatives[0].entity, scores[0]) == (link.entity, link.score)
    assert scores == sorted(scores, reverse=True)
    assert 0.5 < sum(scores) <= 1
    assert linker.link("Paris", spans=[(0, 5)])[0].alternatives == ()


def test_given_candidates(linker):
    def answer(candidates):
        document = Document("Paris", [Mention(0, 5, candidates=candidates)])
        return next(linker.link_many([document], nil=False))[0].entity

    assert answer({}) is None
    assert answer({"unknown": 1}) is None
    assert answer({"lyon": 0}) == "lyon"
    assert answer({"paris-tx": 1000, "paris-fr": 1}) == "paris-tx"
    assert answer({"paris-tx": 0, "paris-fr": 0}) == answer(None) == "paris-fr"


def test_types_restrict_the_answer(linker):
    assert entities(linker, "[Mercury] is a toxic metal.", types="planet", nil=False) == ["mercury-planet"]
    with pytest.raises(InputError, match="No entity has the type 'moon'"):
        linker.link("", types="moon")


def test_nothing_to_link(linker):
    assert linker.link("") == linker.link(" \n") == linker.link("Paris", spans=[]) == []
    assert list(linker.link_many([])) == []
    assert linker.link("...", spans=[(0, 3)])[0].entity is None


@pytest.mark.parametrize("span", [(0, 9), (-1, 2), (2, 2), (3, 1)])
def test_a_span_outside_its_text_is_refused(linker, span):
    with pytest.raises(InputError, match="outside its text of 5 characters"):
        linker.link("Paris", spans=[span])


@pytest.mark.parametrize(
    "spans", [(0, 5), [(0, 5, "LOC")], ["Paris"], [(0.5, 4.5)], [("0", "5")], [(0, None)]]
)
def test_what_is_no_span_is_refused(linker, spans):
    with pytest.raises(InputError, match=r"The span .* is not"):
        linker.link("Paris", spans=spans)


@pytest.mark.parametrize("spans", [[[0, 5]], np.array([[0, 5]]), np.array([[0.0, 5.0]])])
def test_spans_may_come_from_lists_and_arrays(linker, spans):
    assert linker.link("Paris", spans=spans) == linker.link("Paris", spans=[(0, 5)])


def test_one_id_is_not_taken_for_its_characters(linker):
    with pytest.raises(InputError, match="Put this one in a list"):
        linker.resolve("007")


def test_training_refuses_a_negative_seed(linker, tmp_path):
    with pytest.raises(InputError, match="seed is -1"):
        linker.train([marked("[Paris|paris-fr]")], out=tmp_path / "trained", seed=-1)


@given(st.lists(documents(), max_size=5))
def test_a_document_gets_the_same_links_alone_or_in_any_batch(linker, batch):
    for document, links in zip(batch, linker.link_many(batch), strict=True):
        assert_same(links, next(linker.link_many([document])))
        assert all(
            link.text == document.text[link.start : link.end] and 0 <= link.score <= 1 for link in links
        )
        if document.mentions is not None:
            assert [(a.start, a.end) for a in links] == [(m.start, m.end) for m in document.mentions]


def test_threads_and_a_book_change_nothing(linker):
    rng = np.random.default_rng(0)
    batch = [" and ".join(rng.choice(PIECES, size)) + "." for size in [*rng.integers(1, 400, 150), 20_000]]
    alone = [linker.link(text) for text in batch]
    assert len(alone[-1]) > 5_000
    with ThreadPoolExecutor(4) as pool:
        for others in (pool.map(linker.link, batch), linker.link_many(batch, threads=3)):
            for one, other in zip(alone, others, strict=True):
                assert_same(one, other)


def test_a_linker_travels_to_another_process_by_its_path(linker):
    assert len(pickle.dumps(linker)) < 1000
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert_same(pool.apply(linker.link, ["Dallas, Texas"]), linker.link("Dallas, Texas"))


def test_linking_imports_nothing_heavy(linker):
    program = (
        "import sys; from ducklink import Linker; Linker.load(sys.argv[1]).link('Dallas, Texas');"
        "print(*sorted({'torch', 'polars', 'transformers', 'huggingface_hub'} & set(sys.modules)))"
    )
    result = subprocess.run(
        [sys.executable, "-c", program, linker.path], capture_output=True, text=True, check=True
    )
    assert result.stdout.strip() == ""


def test_entities_are_looked_up_by_id_or_iri(linker):
    bond = linker.entity("007")
    assert (bond.name, bond.types, bond.uri) == ("James Bond", ("character",), "urn:ducklink:007")
    assert linker.resolve([bond.uri, "7"]) == ["007", None]


def test_a_whole_number_is_the_id_that_it_spells(tmp_path):
    rows = [{"id": id, "name": name} for id, name in enumerate(["Lyon", "Dallas", "Austin"], 1)]
    numbered = Linker.build(rows, out=tmp_path / "numbered", threads=1)

    assert numbered.entity(2).name == "Dallas"
    assert numbered.resolve(np.array([3, 4])) == ["3", None]
    assert numbered.remove(1, [2]).removed == 2
    for wrong in (None, 3.0, True, b"3"):
        with pytest.raises(InputError, match="Give a str or a whole number"):
            numbered.remove(wrong)
    with pytest.raises(InputError, match="Put this one in a list"):
        numbered.resolve(3)
