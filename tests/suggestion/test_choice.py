from ducklink.records import Document, Link, Mention
from ducklink.suggestion.choice import choose


def linked(*scored, given=True):
    """A document of these (name, score) pairs, with its links."""
    text, links = "", []
    for name, score in scored:
        links.append(Link(len(text), len(text) + len(name), name, "id", name, score))
        text += name + " "
    return Document(text, [Mention(link.start, link.end) for link in links] if given else None), links


def test_a_frequent_doubt_comes_before_a_rare_one_and_a_name_is_picked_once():
    corpus = [linked(("Oslo", 0.99), ("Rome", 0.5), ("Paris", 0.7)), linked(("PARIS", 0.6), ("Paris", 0.7))]
    picks = choose(corpus, 10)
    assert [(pick.link.text.lower(), pick.occurrences) for pick in picks] == [
        ("paris", 3),
        ("rome", 1),
        ("oslo", 1),
    ]
    assert all(corpus[pick.position][1][pick.place] is pick.link for pick in picks)
    assert choose(corpus, 2) == picks[:2]


def test_in_raw_text_a_span_that_is_surely_no_link_is_not_in_doubt():
    [pick] = choose([linked(("Best", 0.11), ("Paris", 0.5), given=False)], 1)
    assert pick.link.text == "Paris"
