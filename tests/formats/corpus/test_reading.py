import json

import pytest

from ducklink.errors import InputError
from ducklink.formats.corpus.labels import spellings
from ducklink.formats.corpus.reading import read_documents
from ducklink.formats.corpus.registry import CorpusFormat


def marks(document):
    """Each mention's text with its label as written."""
    return [(document.text[m.start : m.end], next(iter(m.gold), None)) for m in document.mentions]


def test_a_text_file_is_one_document_exactly_as_saved(read):
    text = "{not JSON}\r\n\r\nNew\r\nYork\u2028"
    (document,) = read("a.txt", text)
    assert (document.text, document.mentions) == (text, None)


def test_lines_keep_their_numbers(read):
    documents = read("a.txt", "one\r\n\nthree", format=CorpusFormat.LINES)
    assert [(d.id, d.text) for d in documents] == [("1", "one"), ("2", ""), ("3", "three")]


def test_a_folder_is_read_in_order_without_hidden_or_foreign_files(tmp_path):
    for name in ("b.txt", "a.md", "sub/c.txt", ".git/d.txt", ".e.txt", "f.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    assert [document.text for document in read_documents([tmp_path])] == ["a.md", "b.txt", "sub/c.txt"]


def test_a_manifest_among_prose_is_skipped_but_named_or_alone_it_is_an_error(tmp_path):
    strays = {"meta.json": '{"version": 1}', "index.csv": "file,size\na.txt,3", "map.xml": "<urlset/>"}
    for name, content in strays.items():
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=r"index\.csv"):
        list(read_documents([tmp_path]))
    (tmp_path / "a.txt").write_text("Oak")
    (tmp_path / "b.json").write_text('[{"text": "Elm"}]')
    with pytest.warns(UserWarning, match="Skipped") as warned:
        assert [document.text for document in read_documents([tmp_path])] == ["Oak", "Elm"]
    assert all(name in str(one.message) for name, one in zip(sorted(strays), warned, strict=True))
    with pytest.raises(InputError, match=r"meta\.json"):
        list(read_documents([tmp_path / "a.txt", tmp_path / "meta.json"]))


def test_a_wrong_path_is_an_error_before_anything_is_read(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_documents([__file__, tmp_path / "absent.txt"])
    with pytest.raises(InputError, match="holds no"):
        read_documents([tmp_path])


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_holds_documents(read, indent):
    documents = read("a.json", json.dumps([{"text": "a"}, {"text": "b"}], indent=indent))
    assert [document.text for document in documents] == ["a", "b"]


@pytest.mark.parametrize(
    ("label", "kb_id"),
    [
        ("http://dbpedia.org/resource/S%C3%A3o_Paulo", "São_Paulo"),
        ("http://dbpedia.org/resource/AC/DC", "AC/DC"),
        ("http://de.dbpedia.org/resource/Köln", "https://de.wikipedia.org/wiki/Köln"),
        ("http://en.wikipedia.org/wiki/New_York", "New York"),
        ("https://www.wikidata.org/wiki/Q90", "Q90"),
        ("Q90", "http://www.wikidata.org/entity/Q90"),
        ("D003924", "MESH:D003924"),
        ("MESH:C566123", "C566123"),
        ("http://purl.obolibrary.org/obo/HP_0000118", "HP:0000118"),
        ("https://sws.geonames.org/2988507/", "2988507"),
    ],
)
def test_a_label_meets_the_usual_spellings_of_its_id(label, kb_id):
    assert spellings([label])[0] == label
    assert kb_id in spellings([label])


def test_the_ways_to_say_nil():
    assert spellings(["", "-1", "NIL", "--NME--", "NIL_otherLink", "http://aksw.org/notInWiki/X"]) == ()
    assert spellings(["NILE"]) == ("NILE",)


AIDA = """-DOCSTART- (1 Trip)
Sao\tB\tSao Paulo\tS\\u00e3o_Paulo\thttp://en.wikipedia.org/wiki/São_Paulo\t390875\t/m/022pfm
Paulo\tI\tSao Paulo\tS\\u00e3o_Paulo\thttp://en.wikipedia.org/wiki/São_Paulo\t390875\t/m/022pfm
Zed\tB\tZed\t--NME--
"

Home

-DOCSTART- (2testa Empty)
Nothing
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_aida_conll(read, newline):
    first, second = read("a.tsv", AIDA.replace("\n", newline))
    assert (first.id, first.text) == ("1 Trip", 'Sao Paulo Zed "\nHome')
    assert marks(first) == [("Sao Paulo", "São_Paulo"), ("Zed", None)]
    assert (second.text, second.mentions) == ("Nothing", [])


PUBTATOR = """11|t|Gout and flu.
11|a|Eye and ear pain.
11\t0\t4\tGout\tDisease\t D006073
11\t9\t12\tflu\tDisease\t-1
11\t14\t30\tEye and ear pain\tComposite\tD058447|D004433\teye pain|ear pain
11\tCID\tD000001\tD006073

12|t|No abstract.
12|a|
"""


def test_pubtator(read):
    first, second = read("a.txt", PUBTATOR)
    assert marks(first) == [("Gout", "D006073"), ("flu", None), ("Eye and ear pain", "D058447")]
    assert "MESH:D004433" in first.mentions[2].gold
    assert (second.id, second.mentions) == ("12", [])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", PUBTATOR.replace("9\t12", "8\t11"), "line 4: The span 8:11 covers ' fl', not 'flu'"),
        ("a.txt", PUBTATOR.replace("11\t0", "13\t0"), "line 3: This is not PubTator"),
        ("a.conll", "-DOCSTART- -X- O\nEU\tNNP\tB-ORG\n", "line 2: This is not AIDA-CoNLL"),
        ("a.tsv", AIDA.replace("\t", ";"), "line 2: This is not AIDA-CoNLL"),
        ("a.jsonl", '{"input": "Who wrote it?"}', r"line 1: .*\[START_ENT\]"),
        ("a.xml", "<collection><document>", "broken or truncated"),
        ("a.xml", "<html/>", "not a BioC"),
    ],
)
def test_a_broken_corpus_is_an_error_with_its_place(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_brat_takes_normalisations_before_notes(tmp_path):
    (tmp_path / "a.txt").write_bytes("Köln\r\nand North and South Carolina".encode())
    (tmp_path / "a.ann").write_text(
        "T2\tPlace 10 15;26 34\tNorth Carolina\n#1\tAnnotatorNotes T2\t4482348\t\nA1\tSure T2\n"
        "T1\tPlace 0 4\tKöln\nN1\tReference T1 Wikidata:Q365\tCologne\n#2\tAnnotatorNotes T1\tcheck this\n"
        "T3\tCity 0 4\tKöln\nR1\tNear Arg1:T1 Arg2:T2\n",
        encoding="utf-8",
    )
    for path in (tmp_path, tmp_path / "a.txt", tmp_path / "a.ann"):
        (document,) = read_documents([path])
        assert marks(document) == [("Köln", "Wikidata:Q365"), ("North and South Carolina", "4482348")]
        assert "Q365" in document.mentions[0].gold


def test_kilt_and_blink_mark_one_mention(read):
    answer = {"answer": "New York", "provenance": [{"wikipedia_id": "8210131"}]}
    kilt = {"id": "k", "input": "To [START_ENT] NY [END_ENT] today", "output": [answer]}
    blink = {"context_left": "To", "mention": "NY", "context_right": "today", "label_title": "New York"}
    documents = read("a.jsonl", f"{json.dumps(kilt)}\n{json.dumps({**blink, 'label_id': 8210131})}")
    assert len(documents) == 2
    for document in documents:
        assert (document.text, document.partial) == ("To NY today", True)
        assert marks(document) == [("NY", "New York")]
        assert {"New_York", "8210131"} <= set(document.mentions[0].gold)


def test_prodigy_takes_only_accepted_answers(read):
    options = [{"id": "a"}, {"id": "b"}, {"id": "NIL_otherLink"}]
    task = {"text": "Emerson won", "spans": [{"start": 0, "end": 7}], "options": options, "answer": "accept"}
    tasks = [
        {**task, "accept": ["b"]},
        {**task, "accept": ["NIL_otherLink"]},
        {**task, "accept": ["b"], "answer": "reject"},
        {"text": "Emerson", "spans": [{"start": 0, "end": 7, "kb_id": "a"}], "answer": "accept"},
    ]
    documents = read("a.jsonl", "\n".join(map(json.dumps, tasks)))
    assert [*map(marks, documents)] == [[("Emerson", "b")], [("Emerson", None)], [], [("Emerson", "a")]]
    assert list(documents[0].mentions[0].candidates) == ["a", "b"]


BIOC_XML = """<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><document><id>5</id>
<passage><offset>0</offset><text>Title</text></passage>
<passage><offset>6</offset><sentence><offset>6</offset><text>Ménière or gout</text>
<annotation><infon key="MESH">D006073</infon><location offset="{}" length="4"/><text>gout</text></annotation>
</sentence></passage></document></collection>"""


@pytest.mark.parametrize("offset", [17, 19], ids=["characters", "bytes"])
def test_bioc_xml_with_either_kind_of_offset(read, offset):
    (document,) = read("a.xml", BIOC_XML.format(offset).encode("latin-1"))
    assert (document.id, document.text) == ("5", "Title Ménière or gout")
    assert marks(document) == [("gout", "D006073")]


@pytest.mark.parametrize("indent", [None, 2])
def test_bioc_json(read, indent):
    annotation = {"infons": {"identifier": "MESH:D006073"}, "locations": [{"offset": 10**12, "length": 4}]}
    passages = [
        {"offset": 0, "text": "Title"},
        {"offset": 10**12, "text": "Gout", "annotations": [annotation]},
    ]
    (document,) = read(
        "a.json", json.dumps({"documents": [{"id": "5", "passages": passages}]}, indent=indent)
    )
    assert (document.text, marks(document)) == ("Title\nGout", [("Gout", "MESH:D006073")])


def test_an_external_xml_entity_is_never_read(read, tmp_path):
    (tmp_path / "other.txt").write_text("elsewhere")
    doctype = f'<!DOCTYPE collection [<!ENTITY x SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    body = "<document><passage><offset>0</offset><text>&x;</text></passage></document>"
    with pytest.raises(InputError, match="undefined entity"):
        read("a.xml", f"{doctype}<collection>{body}</collection>")


def test_bioc_offsets_in_bytes_among_characters_of_every_width(read):
    words = ["Zürich", "東京", "😀x", "Oslo", "Ménière"]
    text = " ".join(words)
    places = [{"offset": text.encode().index(word.encode()), "length": len(word.encode())} for word in words]
    annotations = [{"text": word, "locations": [place]} for word, place in zip(words, places, strict=True)]
    passage = {"offset": 0, "text": text, "annotations": annotations}
    (document,) = read("a.json", json.dumps({"passages": [passage]}))
    assert [text[mention.start : mention.end] for mention in document.mentions] == words
