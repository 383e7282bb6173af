import pytest
from pynif import NIFCollection

TEXT = '🦆 "From" Paris\nwe drove to Dallas, Texas, with Zxqvw.'
CONTEXT = "http://example.org/7"


def linked(client, spans, headers):
    collection = NIFCollection(uri="http://example.org/collection")
    context = collection.add_context(uri=CONTEXT, mention=TEXT)
    for start, end in spans:
        context.add_phrase(beginIndex=start, endIndex=end)
    reply = client.post("/nif", content=collection.dumps(format="turtle").encode(), headers=headers)
    assert reply.headers["content-type"] == "application/x-turtle; charset=utf-8"
    [answer] = NIFCollection.loads(reply.text, format="turtle").contexts
    assert (str(answer.uri), answer.mention) == (CONTEXT, TEXT)
    return sorted((phrase.beginIndex, phrase.endIndex, phrase.taIdentRef) for phrase in answer.phrases)


def test_raw_text_with_no_content_type_as_elevant_sends_it(client, linker):
    links = [(link.start, link.end, f"urn:ducklink:{link.entity}") for link in linker.link(TEXT)]
    assert links
    assert linked(client, [], {}) == links


def test_given_spans_as_gerbil_sends_them(client):
    spans = [(TEXT.index(name), TEXT.index(name) + len(name)) for name in ("Dallas", "Zxqvw")]
    dallas, unknown = linked(client, spans, {"content-type": "application/x-turtle;charset=UTF-8"})
    assert dallas == (*spans[0], "urn:ducklink:dallas")
    assert (unknown[:2], "/notInWiki/" in unknown[2]) == (spans[1], True)


@pytest.mark.parametrize(("body", "cause"), [("<a> <b> .", "not valid Turtle"), ("", "nif:isString")])
def test_bad_turtle_is_named(client, body, cause):
    reply = client.post("/nif", content=body)
    assert (reply.status_code, cause in reply.json()["detail"]) == (400, True)
