import pytest

from ducklink.records import Alternative, Document, Link, Mention
from ducklink.suggestion.choice import Name, choose
from ducklink.suggestion.names import names_of


def linked(*scored, given=True):
    """A document with its links, from (name, score) or (name, score, entity)."""
    text, links = "", []
    for name, score, entity, *_ in ((*one, "id") for one in scored):
        answer = Alternative(entity, entity, score)
        links.append(Link(len(text), len(text) + len(name), name, entity, entity, score, (answer,)))
        text += name + " "
    return Document(text, [Mention(link.start, link.end) for link in links] if given else None), links


def caseless(texts):
    return [Name(text.lower(), labelled_nil=False) for text in texts]


def test_a_frequent_doubt_comes_before_a_rare_one_and_a_name_is_picked_once():
    corpus = [linked(("Oslo", 0.99), ("Rome", 0.5), ("Paris", 0.7)), linked(("PARIS", 0.6), ("Paris", 0.7))]
    picks = choose(corpus, caseless, 10)
    assert [(pick.link.text, pick.occurrences) for pick in picks] == [("Paris", 3), ("Rome", 1), ("Oslo", 1)]
    assert all(corpus[pick.position][1][pick.place] is pick.link for pick in picks)
    assert choose(corpus, caseless, 2) == picks[:2]


def test_a_name_in_many_documents_comes_before_one_that_a_single_document_repeats():
    corpus = [linked(*[("Rome", 0.5)] * 4), *[linked(("Oslo", 0.5))] * 3]
    assert [pick.link.text for pick in choose(corpus, caseless, 2)] == ["Oslo", "Rome"]


def test_the_pick_is_the_most_doubtful_mention_of_the_usual_answer():
    corpus = [
        linked(("Paris", score, id)) for score, id in [(0.9, "fr"), (0.2, "tx"), (0.6, "fr"), (0.8, "fr")]
    ]
    [pick] = choose(corpus, caseless, 1)
    assert (pick.position, pick.occurrences) == (2, 4)


def test_in_raw_text_the_pick_is_the_surest_mention_of_its_name():
    corpus = [linked(("Paris", score), given=False) for score in (0.4, 0.7, 0.2)]
    assert [pick.position for pick in choose(corpus, caseless, 1)] == [1]


def test_in_raw_text_a_span_that_is_surely_no_link_is_not_in_doubt():
    [pick] = choose([linked(("Best", 0.11), ("Paris", 0.5), given=False)], caseless, 1)
    assert pick.link.text == "Paris"


def test_a_sure_nil_is_in_doubt_until_it_is_labelled(linker, tmp_path):
    text = "From Zorbville to Paris."
    corpus = [Document(text, [Mention(5, 14), Mention(18, 23)])]
    trained = linker.train(
        [Document(text, [Mention(5, 14, ()), Mention(18, 23, ("paris-fr",))])],
        out=tmp_path / "new",
        threads=1,
    )
    picked = [
        [m.start for d in one.suggest(corpus, count=1) for m in d.mentions] for one in (linker, trained)
    ]
    assert picked == [[5], [18]]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("kidney stones", "Kidney-Stone", True),
        ("Zürich", "ZURICH", True),
        ("C", "C++", False),
        ("type 1", "type 2", False),
        ("🦆", "&", False),
    ],
)
def test_forms_of_one_name_share_a_key(linker, one, other, same):
    first, second = names_of(linker.store, [one, other])
    assert (first.key == second.key) == same
