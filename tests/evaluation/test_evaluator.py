import importlib.util
import random

import pytest

from ducklink.errors import InputError
from ducklink.evaluation import evaluate, score_links
from ducklink.evaluation.comparison import compare
from ducklink.records import Document, Link, Mention
from tests.evaluation.scripted import ScriptedLinker, labelled
from tests.shared_data import DATA

REFERENCE = DATA.parent / "tools" / "score.py"

DOCUMENTS = [
    labelled("[Paris|old:paris] and [Rome|rome-ga] and [Oslo|oslo] and [Bern|bern] and [Paris|other paris]"),
    labelled("[Zed|] met [Yan|GONE] in [Rome|]"),
    labelled("Nothing here"),
]


@pytest.fixture
def scripted():
    lists = {"Paris": ["paris-tx", "paris"], "Rome": ["rome-ga", "rome"], "Oslo": ["oslo"]}
    return ScriptedLinker({"Paris": "paris", "Rome": "rome"}, lists, trained_on=("paris", "oslo"))


def test_figures_with_given_spans(scripted):
    figures = evaluate(scripted, DOCUMENTS).figures
    expected = {
        **{"mentions": 8, "in_kb": 5, "labels_outside_kb": 1, "accuracy": 40, "accuracy_nil": 50},
        **{"precision": 50, "recall": 40, "f1": 44.4, "nil_precision": 50, "nil_recall": 66.7},
        **{"candidate_recall": 80, "prior_accuracy": 40, "ece": 0.25},
        "seen": {"mentions": 3, "accuracy": 66.7},
        "unseen": {"mentions": 2, "accuracy": 0},
        "errors": {"wrong_candidate": 1, "false_nil": 1, "not_a_candidate": 1, "linked_nil": 1},
    }
    assert {key: figures[key] for key in expected} == expected


def test_macro_averages_documents_and_an_empty_one_is_perfect(scripted):
    gerbil = evaluate(scripted, DOCUMENTS).figures["gerbil"]
    # Per document, precision is 2/3, 0 and 1; recall 2/5, 0 and 1; F1 1/2, 0 and 1.
    assert gerbil["in_kb"]["macro"] == {"precision": 55.6, "recall": 46.7, "f1": 50}
    assert (gerbil["all"]["micro"]["f1"], gerbil["gs_in_kb"]["micro"]["precision"]) == (50, 40)


def test_the_linker_never_sees_a_label_nor_a_list_that_was_not_given(scripted):
    document = Document("Paris Rome", [Mention(0, 5, ("paris",), {"paris": 1}), Mention(6, 10, ("rome",))])
    for given in ("spans", "text"):
        evaluate(scripted, [document], given=given)
    figures = evaluate(scripted, [document], given="candidates").figures
    assert [asked.mentions for asked in scripted.asked] == [
        [Mention(0, 5), Mention(6, 10)],
        None,
        [Mention(0, 5, candidates={"paris": 1})],
    ]
    assert (figures["accuracy"], figures["unanswered"], figures["errors"]) == (50, 1, {"no_list": 1})


def test_raw_text_errors_have_their_own_causes(scripted):
    documents = [
        labelled("[Paris|paris], [City of Rome|rome], [Oslo|oslo], [Zed|], Paris Hilton"),
        labelled("Rome", partial=True),
    ]
    figures = evaluate(scripted, documents, given="text").figures
    assert figures["errors"] == {"boundaries": 1, "missed": 1, "spurious": 1, "unjudged": 1}
    assert (figures["precision"], figures["recall"]) == (25, 33.3)
    assert figures["gerbil"]["in_kb_weak"]["micro"]["recall"] == 66.7
    assert figures["ece"] == pytest.approx(0.75 - 1 / 3, abs=1e-4)


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([], "no document"),
        ([Document("Paris", id="d1")], "Document d1 has no marked mentions"),
        ([labelled("[Paris|]")], "No mention has a label"),
        ([labelled("[Paris|Q90]")], "such as 'Q90', .* KB, such as 'paris-tx'"),
    ],
)
def test_labels_that_allow_no_score(scripted, documents, message):
    with pytest.raises(InputError, match=message):
        evaluate(scripted, documents)


def test_comparison_lists_each_difference_and_who_is_right(scripted):
    other = ScriptedLinker({"Paris": "paris", "Rome": "rome-ga", "Zed": "zed", "Oslo": "oslo"})
    against = compare(evaluate(scripted, DOCUMENTS), evaluate(other, DOCUMENTS))
    assert [(item["text"], item["right"]) for item in against["differences"]] == [
        ("Rome", "other"),
        ("Oslo", "other"),
        ("Zed", "this"),
        ("Rome", "neither"),
    ]
    assert against["accuracy_lead"] == {"points": -40, "interval": [-40, -40]}


def random_case(generator):
    """A document and its links, both as records and as the reference scorer's JSON."""
    spans = [(start, start + 1) for start in range(12)]
    labels = [["a"], ["b"], ["a", "c"], ["GONE"], []]
    gold = {span: generator.choice(labels) for span in generator.sample(spans, generator.randrange(10))}
    said = {
        span: generator.choice([*"abc", None]) for span in generator.sample(spans, generator.randrange(12))
    }
    document = Document("x" * 12, [Mention(*span, tuple(label)) for span, label in gold.items()])
    as_json = [
        {
            "id": "",
            "text": "",
            "mentions": [{"start": s, "end": e, "entity": v} for (s, e), v in side.items()],
        }
        for side in (gold, said)
    ]
    return document, [Link(*span, "x", entity, entity, 1.0) for span, entity in said.items()], *as_json


@pytest.mark.skipif(not REFERENCE.exists(), reason="the reference scorer is absent")
@pytest.mark.parametrize("seed", range(10))
def test_agrees_with_an_independent_scorer(scripted, seed):
    spec = importlib.util.spec_from_file_location("score", REFERENCE)
    reference = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(reference)
    generator = random.Random(seed)
    documents, links, gold, said = zip(*(random_case(generator) for _ in range(15)), strict=True)
    expected = reference.score(gold, said, set("abc"))
    figures = score_links(documents, links, scripted.resolve)
    assert {key: figures[key] for key in expected} == expected


@pytest.mark.parametrize("given", ["spans", "text"])
def test_unlabelled_mentions_are_counted_and_change_no_figure(scripted, given):
    first = labelled(
        "[Rome|?] [Paris|old:paris], [Rome|rome-ga], [Oslo|oslo], [Bern|bern], [Paris|other paris]"
    )
    more = [labelled("[Paris|?] and Rome"), first, *DOCUMENTS[1:], labelled("[Zed|?]", partial=True)]
    expected = evaluate(scripted, DOCUMENTS, given=given).figures
    assert evaluate(scripted, more, given=given).figures == {**expected, "unlabelled": 3}


def test_a_link_on_a_rejected_span_is_spurious(scripted):
    document = Document("Paris Rome", [Mention(0, 5, ("paris",)), Mention(6, 10, rejected=True)])
    figures = evaluate(scripted, [document], given="text").figures
    assert (figures["mentions"], figures["unlabelled"], figures["errors"]) == (1, 0, {"spurious": 1})
