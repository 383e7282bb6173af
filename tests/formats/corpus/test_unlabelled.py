"""Every format tells a missing label from the label NIL."""

import json

import pytest

from ducklink.formats.corpus.reading import read_documents

SPAN = {"start": 0, "end": 4}
NIF = """@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .
<c> nif:isString "Lyon" . <m> nif:referenceContext <c> ; nif:beginIndex 0 ; nif:endIndex 4 {} ."""
NIF_NIL = "; <http://www.w3.org/2005/11/its/rdf#taIdentRef> <http://aksw.org/notInWiki/Lyon>"


def own(**label):
    return {"text": "Lyon", "mentions": [SPAN | label]}


def prodigy(span=None, **task):
    return {"text": "Lyon", "answer": "accept", "spans": [SPAN | (span or {})], **task}


def bioc(infons):
    annotation = {"infons": infons, "locations": [{"offset": 0, "length": 4}]}
    return {"passages": [{"offset": 0, "text": "Lyon", "annotations": [annotation]}]}


@pytest.mark.parametrize(
    ("record", "gold"),
    [
        (own(), None),
        (own(entity=" "), None),
        (own(entity=None), ()),
        (own(entity=[]), ()),
        (own(entity=0), ("0",)),
        (prodigy({"label": "GPE"}), None),
        (prodigy({"kb_id": None}), None),
        (prodigy({"kb_id": "NIL"}), ()),
        (prodigy(options=[{"id": "a"}], accept=[]), None),
        (bioc({"type": "Gene"}), None),
        (bioc({"identifier": "-"}), ()),
        (bioc({"NCBI Gene identifier": "12345"}), ("12345",)),
        ({"input": "[START_ENT] Lyon [END_ENT]"}, None),
        ({"context_left": "", "mention": "Lyon", "context_right": ""}, None),
        ({"context_left": "", "mention": "Lyon", "context_right": "", "label_id": -1}, ()),
    ],
)
def test_json_formats(read, record, gold):
    (document,) = read("a.jsonl", json.dumps(record))
    assert [mention.gold for mention in document.mentions] == [gold]


@pytest.mark.parametrize(
    ("name", "content", "gold"),
    [
        ("a.txt", "1|t|Lyon\n1\t0\t4\tLyon\tCity\n", None),
        ("a.txt", "1|t|Lyon\n1\t0\t4\tLyon\tCity\t-1\n", ()),
        ("a.txt", "1|t|Lyon\n1\t0\t4\tLyon\tCity\n1\t0\t4\tLyon\tPlace\t7\n", ("7",)),
        ("a.ttl", NIF.format(""), None),
        ("a.ttl", NIF.format(NIF_NIL), ()),
    ],
)
def test_text_formats(read, name, content, gold):
    (document,) = read(name, content)
    assert [mention.gold for mention in document.mentions] == [gold]


def test_a_table(read):
    documents = read(
        "a.csv", "city,label\nLyon,\nLyon, \nLyon,NIL\n", name_column="city", label_column="label"
    )
    assert [document.mentions[0].gold for document in documents] == [None, None, ()]


def test_brat(tmp_path):
    (tmp_path / "a.txt").write_text("Lyon")
    (tmp_path / "a.ann").write_text("T1\tCity 0 4\tLyon\n")
    assert next(read_documents([tmp_path])).mentions[0].is_unlabelled


def test_a_rejected_span_is_not_unlabelled(read):
    (mention,) = read("a.jsonl", json.dumps(own(reject=True)))[0].mentions
    assert (mention.rejected, mention.is_unlabelled) == (True, False)
