import io

import pytest
import rdflib

from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import linked_to_json
from ducklink.formats.corpus.nif import ITS, NIF, parse_nif, write_nif
from ducklink.records import Document, Link

CONTEXT = f"""@prefix nif: <{NIF}> . @prefix its: <{ITS}> .
<http://x.test/1#char=0,10> a nif:Context ; nif:isString "😀 in Paris" .
"""
SPAN = """<http://x.test/1#char=5,10> nif:referenceContext <http://x.test/1#char=0,10> ;
  nif:beginIndex 5 ; nif:endIndex 10 ; nif:anchorOf "Paris" """


def written(*pairs):
    output = io.BytesIO()
    write_nif([linked_to_json(*pair) for pair in pairs], lambda entity: f"http://kb.test/{entity}", output)
    return output.getvalue().decode()


def test_a_request_with_text_alone_has_its_mentions_still_to_find():
    assert parse_nif(CONTEXT) == [Document("😀 in Paris", None, "http://x.test/1#char=0,10")]


def test_an_untyped_span_counts_and_a_sentence_does_not():
    sentence = SPAN.replace("#char=5,10", "#s").replace("beginIndex 5", "beginIndex 4") + "; a nif:Sentence ."
    (document,) = parse_nif(
        CONTEXT + SPAN + '; its:taIdentRef <http://dbpedia.org/resource/"P"> .' + sentence
    )
    ((start, end, gold),) = [(m.start, m.end, m.gold) for m in document.mentions]
    assert (start, end, '"P"' in gold) == (5, 10, True)


@pytest.mark.parametrize(
    ("turtle", "message"),
    [
        (CONTEXT + "<a> <b", "line 3: This is not valid Turtle"),
        ("<a> <b> <c> .", "No node has a nif:isString"),
        (CONTEXT + SPAN.replace("beginIndex 5", "beginIndex 6") + ".", "covers 'aris', not 'Paris'"),
        (CONTEXT + SPAN.replace("nif:endIndex 10 ;", "") + ".", "A span needs"),
    ],
)
def test_bad_nif_is_explained(turtle, message):
    with pytest.raises(InputError, match=message):
        parse_nif(turtle)


def test_rdflib_reads_what_is_written():
    text = 'Say "Zed"\r\nin Paris'
    links = [Link(4, 9, '"Zed"', None, None, 0.5), Link(14, 19, "Paris", 'P "1"', "Paris", 0.75)]
    graph = rdflib.Graph().parse(data=written((Document(text, id="http://x.test/1#char=0,19"), links)))
    nif, its = rdflib.Namespace(NIF), rdflib.Namespace(ITS)
    context, paris = (rdflib.URIRef(f"http://x.test/1#char={span}") for span in ("0,19", "14,19"))
    assert (str(graph.value(context, nif.isString)), graph.value(paris, nif.referenceContext)) == (
        text,
        context,
    )
    assert [graph.value(paris, name).value for name in (nif.beginIndex, its.taConfidence)] == [14, 0.75]
    assert set(map(str, graph.objects(None, its.taIdentRef))) == {
        "http://kb.test/P%20%221%22",
        "http://aksw.org/notInWiki/%22Zed%22",
    }


@pytest.mark.parametrize("identifier", [None, "same", "http://x.test/same"])
def test_documents_stay_apart_even_when_a_mention_is_the_whole_text(identifier):
    pairs = [
        (Document(name, id=identifier), [Link(0, 4, name, name, name, 1.0)]) for name in ("Rome", "Oslo")
    ]
    documents = parse_nif(written(*pairs))
    assert [(d.text, [m.gold for m in d.mentions]) for d in documents] == [
        ("Rome", [("http://kb.test/Rome",)]),
        ("Oslo", [("http://kb.test/Oslo",)]),
    ]


def marked(text, span, more=""):
    turtle = f"""@prefix nif: <{NIF}> . @prefix its: <{ITS}> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    <c> nif:isString "{text}" . <m> nif:referenceContext <c> ; its:taIdentRef <urn:own> ; {span} . {more}"""
    (document,) = parse_nif(turtle)
    return [(text[mention.start : mention.end], mention.gold) for mention in document.mentions]


@pytest.mark.parametrize(
    ("span", "more"),
    [
        ('nif:beginIndex 2 ; nif:endIndex 7 ; nif:anchorOf "A😀by."', ""),
        ('nif:beginIndex 3 ; nif:endIndex 9 ; nif:anchorOf "A😀by."', ""),
        ("nif:beginIndex 3 ; nif:endIndex 9", "<c> nif:endIndex 12 ."),
        ("nif:beginIndex 2 ; nif:endIndex 7", ""),
    ],
)
def test_the_anchors_or_the_length_tell_how_offsets_count(span, more):
    assert marked("😀 A😀by. 😀", span, more) == [("A😀by.", ("urn:own",))]


def test_what_is_the_same_as_a_label_is_a_label():
    more = "<urn:own> owl:sameAs <urn:a> . <urn:b> owl:sameAs <urn:own> ."
    assert marked("Oak", "nif:beginIndex 0 ; nif:endIndex 3", more) == [
        ("Oak", ("urn:own", "urn:a", "urn:b"))
    ]
