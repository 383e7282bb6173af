import math

import pytest

from ducklink import Document, InputError, Mention
from ducklink.features.registry import FAMILIES

TEXAS = "From Paris we drove to Dallas, Texas."
TEXTS = [
    TEXAS,
    "Paris lies on the Seine.",
    "Marie Curie weighed Mercury and Cadmium. Curie wrote from Paris.",
]


def reasons(case, kind):
    return [reason.text for reason in case.reasons if reason.kind == kind]


@pytest.mark.parametrize("text", TEXTS)
def test_the_evidence_adds_up_to_the_log_odds_of_the_real_answers(linker, text):
    explanations = linker.explain(text)
    assert [explanation.link for explanation in explanations] == linker.link(text)
    contested = [explanation.cases for explanation in explanations if len(explanation.cases) > 1]
    assert contested
    for cases in contested:
        scores = {case.entity.id: case.score for case in cases}
        assert [case.rival for case in cases] == [cases[1].entity] + [cases[0].entity] * (len(cases) - 1)
        for case in cases:
            odds = math.log(case.score / scores[case.rival.id])
            assert sum(case.evidence.values()) == pytest.approx(odds, abs=1e-3)
            assert sum(case.inputs.values()) == pytest.approx(odds, abs=1e-3)


def test_with_given_spans_the_rankers_inputs_account_for_everything(linker):
    spans = [Mention(link.start, link.end) for link in linker.link(TEXTS[2])]
    cases = [case for explanation in linker.explain(Document(TEXTS[2], spans)) for case in explanation.cases]
    assert any(case.evidence for case in cases)
    assert {kind for case in cases for kind in case.evidence} <= set(FAMILIES)


def test_the_graph_outweighs_the_prior_and_the_reasons_are_its_edges(linker):
    [explanation] = linker.explain(TEXAS, focus=(5, 10), top_k=1)
    [case] = explanation.cases
    assert (case.entity.id, case.rival.id) == ("paris-tx", "paris-fr")
    assert case.evidence["graph"] > 0 > case.evidence["prior"]
    assert reasons(case, "graph") == [
        "Paris → located in → Texas",
        "it shares the neighbour Texas with “Dallas”",
    ]
    assert reasons(case, "context") == ["its name or description shares with the text: Texas"]


def test_a_lone_mention_gets_nothing_from_the_graph(linker):
    [explanation] = linker.explain("Paris", focus=(0, 5))
    assert any(case.evidence for case in explanation.cases)
    assert all("graph" not in case.evidence and not reasons(case, "graph") for case in explanation.cases)


def test_a_span_that_was_not_found_is_linked_among_those_that_were(linker):
    text = "Dallas, Texas, and then of"
    [explanation] = linker.explain(text, focus=(24, 26), nil=False)
    assert explanation.link == linker.link(text, spans=[(0, 6), (8, 13), (24, 26)], nil=False)[-1]
    with pytest.raises(InputError, match="outside its text"):
        linker.explain(text, focus=(24, 99))


def test_given_candidates_and_nil(linker):
    mentions = [Mention(0, 3, candidates={"new-york": 1}), Mention(4, 7, candidates={})]
    only, none = linker.explain(Document("NYC NYC", mentions))
    assert [(case.rival, reasons(case, "name")) for case in only.cases] == [
        (None, ["“NYC” is one of its aliases"])
    ]
    assert (none.link.entity, none.cases) == (None, [])
