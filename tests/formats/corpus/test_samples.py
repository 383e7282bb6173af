"""Files from each format's real producers, against parsers that share no code with ours."""

import json
import re

import rdflib
from bioc import biocjson, biocxml, brat, pubtator

from ducklink.formats.corpus.nif import ITS, NIF
from ducklink.formats.corpus.reading import read_documents
from tests.shared_data import DATA, needs_data

pytestmark = needs_data
SAMPLES = DATA / "formats"


def mentions(path):
    return [(d, m, d.text[m.start : m.end]) for d in read_documents([path]) for m in d.mentions]


def records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def first_id(field):
    return re.split(r"[|+]", field.strip())[0]


def test_pubtator():
    path = SAMPLES / "pubtator/NCBIdevelopset_corpus.txt"
    expected = pubtator.loads(path.read_text(encoding="utf-8"))
    assert sorted((d.id, m.start, text, m.gold[0]) for d, m, text in mentions(path)) == sorted(
        (d.pmid, a.start, a.text, first_id(a.id)) for d in expected for a in d.annotations
    )


def test_bioc_as_json_and_as_xml(tmp_path):
    path = SAMPLES / "bioc/NCBIdevset-example.json"
    collection = biocjson.loads(path.read_text(encoding="utf-8"))
    (tmp_path / "a.xml").write_text(biocxml.dumps(collection), encoding="utf-8")
    expected = [
        (d.id, a.total_span.offset, a.text, first_id(a.infons["cui"]))
        for d in collection.documents
        for passage in d.passages
        for a in passage.annotations
    ]
    for saved in (path, tmp_path / "a.xml"):
        assert sorted((d.id, m.start, text, m.gold[0]) for d, m, text in mentions(saved)) == sorted(expected)


def test_brat():
    paths = sorted((SAMPLES / "brat").glob("*.ann"))
    assert paths
    for path in paths:
        expected = brat.loads_ann(path.read_text(encoding="utf-8"))
        found = mentions(path)
        assert {(m.start, text) for _, m, text in found} == {
            (entity.total_span[0], entity.text) for entity in expected.entities
        }
        assert {label for _, m, _ in found for label in m.gold or ()} == {
            note.text.strip() for note in expected.notes
        }


def test_nif():
    path = SAMPLES / "nif/RSS-500_wd.test.ttl"
    graph, nif = rdflib.Graph().parse(path), rdflib.Namespace(NIF)
    expected = {
        (str(context), graph.value(span, nif.beginIndex).value, str(graph.value(span, nif.anchorOf)))
        for span, context in graph.subject_objects(nif.referenceContext)
    }
    linked = {
        str(iri) for iri in graph.objects(None, rdflib.URIRef(ITS + "taIdentRef")) if "notInWiki" not in iri
    }
    assert {(d.id, m.start, text) for d, m, text in mentions(path)} == expected
    assert {label for _, m, _ in mentions(path) for label in m.gold if "://" in label} == linked


def test_aida_conll():
    path = SAMPLES / "conll-aida/AIDA_example.tsv"
    rows = re.findall(r"\tB\t([^\t]+)\t(\S+)", path.read_text(encoding="utf-8"))
    assert [(text, next(iter(m.gold), "--NME--")) for _, m, text in mentions(path)] == [
        (text, json.loads(f'"{label}"')) for text, label in rows
    ]


def test_kilt():
    for path in (SAMPLES / "kilt").glob("*.jsonl"):
        assert [(d.id, text, m.gold and m.gold[:1]) for d, m, text in mentions(path)] == [
            (r["id"], r["meta"]["mention"], tuple(a["answer"] for a in r.get("output", [])) or None)
            for r in records(path)
        ]


def test_prodigy():
    path = SAMPLES / "prodigy/emerson_annotated_text.jsonl"
    assert [(text, m.gold[0]) for _, m, text in mentions(path)] == [
        (record["spans"][0]["text"], record["accept"][0]) for record in records(path)
    ]
