import json
from xml.sax.saxutils import escape

import pytest

from ducklink.errors import InputError
from ducklink.formats.corpus.reading import read_documents
from ducklink.formats.kb import spill


def page(title, text, namespace=0, redirect=None):
    flag = f'<redirect title="{redirect}"/>' if redirect else ""
    revision = f"<revision><text>{escape(text)}</text></revision>"
    return f"<page><title>{title}</title><ns>{namespace}</ns>{flag}{revision}</page>\n"


def dump(*pages, language="en"):
    return (
        '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n'
        f"<siteinfo><base>https://{language}.wikipedia.org/wiki/Main</base>"
        f'<namespaces><namespace key="14">Kategorie</namespace></namespaces></siteinfo>\n'
        f"{''.join(pages)}</mediawiki>"
    )


PAGES = [
    page("Ely", "{{Infobox|river=[[Great Ouse]]}}\n'''Ely''' is on the [[ouse|river]]."
         "<ref>[[Book]]</ref>\n== Fen ==\nThe [[Great_Ouse#Course|river]] "
         "and [[Mercury]] and [[fen]]s.[[Kategorie:Towns]]"),
    page("Great Ouse", "A 🌊 river past [[Ely]]."),
    page("Ouse", "#REDIRECT [[The Ouse]]", redirect="The Ouse"),
    page("The Ouse", "#REDIRECT [[Great Ouse]]", redirect="Great Ouse"),
    page("Mercury", "May mean:\n* [[Q1]], near [[Ely]]\n{{disambiguation|geo}}"),
    page("Q1", "A tower."),
    page("Talk:Ely", "[[Ely]]", namespace=1),
]  # fmt: skip


@pytest.mark.parametrize("range_rows", [3, 1000])
def test_articles_redirects_anchors_and_links(read, write, monkeypatch, range_rows):
    monkeypatch.setattr(spill, "RANGE_ROWS", range_rows)
    kb = read(write("part1.xml", dump(*PAGES[:2])), write("part2.xml", dump(*PAGES[2:])))
    assert kb.names == {"Ely": "Ely", "Great_Ouse": "Great Ouse", "wikipedia:Q1": "Q1"}
    assert kb.entities["Ely"]["description"] == "Ely is on the river."
    river = kb.entities["Great_Ouse"]
    assert (river["aliases"], river["other_ids"]) == (["The Ouse", "Ouse"], ["Ouse", "The_Ouse"])
    assert (river["popularity"], river["uri"]) == (3, "https://en.wikipedia.org/wiki/Great_Ouse")
    assert kb.aliases == [
        ("Ely", "Ely", 1),
        ("Fen", "fens", 1),
        ("Great_Ouse", "Great Ouse", 1),
        ("Great_Ouse", "river", 2),
        ("wikipedia:Q1", "Mercury", 0),
    ]
    assert kb.edges == {("Ely", None, "Great_Ouse"), ("Ely", None, "Fen"), ("Great_Ouse", None, "Ely")}


def test_the_links_become_a_partial_corpus(read, write, tmp_path):
    read(write("dump.xml", dump(*PAGES)), links_corpus=tmp_path / "links.jsonl.gz")
    documents = list(read_documents([tmp_path / "links.jsonl.gz"]))
    assert all(document.partial for document in documents)
    assert [[(d.text[m.start : m.end], *m.gold) for m in d.mentions] for d in documents] == [
        [("river", "Great_Ouse"), ("river", "Great_Ouse"), ("fens", "Fen")],
        [("Ely", "Ely")],
    ]


def test_wikidata_joins_by_the_sitelink_in_the_language_of_the_dump(read, write):
    item = {
        "type": "item",
        "id": "Q1",
        "labels": {"de": {"value": "Ouse"}},
        "sitelinks": {"dewiki": {"title": "Great Ouse"}},
    }
    kb = read(write("dump.xml", dump(*PAGES, language="de")), write("items.json", json.dumps(item)))
    assert kb.names == {"Ely": "Ely", "Q1": "Great Ouse", "wikipedia:Q1": "Q1"}
    assert kb.entities["Q1"]["other_ids"] == ["Great_Ouse", "Ouse", "The_Ouse"]


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_the_xml_declaration_is_honoured(read, write, encoding):
    content = f'<?xml version="1.0" encoding="{encoding}"?>\n' + dump(page("Café", "x"))
    assert read(write("dump.xml", content.encode(encoding))).names == {"Café": "Café"}


def test_a_truncated_dump_is_an_error_unless_allowed(read, write):
    path = write("dump.xml", dump(*PAGES[:2])[:-40])
    with pytest.raises(InputError, match=r"truncated.*--allow-truncated"):
        read(path)
    assert set(read(path, allow_truncated=True).entities) == {"Ely"}


def test_an_external_entity_is_not_loaded(read, write):
    outside = write("outside.txt", "from another file")
    content = f'<!DOCTYPE mediawiki [<!ENTITY x SYSTEM "{outside.as_uri()}">]>\n' + dump(page("A&x;", "x"))
    with pytest.raises(InputError, match="External entities are never loaded"):
        read(write("dump.xml", content), allow_truncated=True)


def test_kilt_knowledge_source(read, write, tmp_path):
    anchor = {"text": "the year", "href": "1984", "paragraph_id": 1, "start": 3, "end": 11}
    pages = [
        {
            "wikipedia_id": "1984",
            "wikipedia_title": "Big Ben",
            "text": ["Big Ben\n", "In the year it rang.\n", "Section::::Later.\n", "More.\n"],
            "anchors": [anchor],
            "wikidata_info": {"wikidata_id": "Q9"},
        },
        {"wikipedia_id": 5, "wikipedia_title": "1984", "text": ["1984\n"]},
    ]
    kb = read(write("source.json", "\n".join(map(json.dumps, pages))), links_corpus=tmp_path / "links.jsonl")
    assert [(e["id"], e["description"], e["other_ids"]) for e in kb.entities.values()] == [
        ("1984", "In the year it rang.", ["Big_Ben", "Q9"]),
        ("5", None, []),
    ]
    assert (kb.aliases, kb.edges) == ([("5", "the year", 1)], {("1984", None, "5")})
    (document,) = read_documents([tmp_path / "links.jsonl"])
    assert [(document.text[m.start : m.end], m.gold) for m in document.mentions] == [("the year", ("5",))]


@pytest.mark.parametrize(
    ("main_page", "uri"),
    [
        ("https://example.org/w/index.php?title=Main/Page", "https://example.org/w/index.php?title=Ely"),
        ("https://example.org/wiki/index.php/Main_Page", "https://example.org/wiki/index.php/Ely"),
        ("http://example.org:8080/wiki/Project:Home/en", "http://example.org:8080/wiki/Ely"),
    ],
)
def test_a_page_s_address_has_the_shape_of_the_main_page_s(read, write, main_page, uri):
    xml = dump(page("Ely", "A town.")).replace("https://en.wikipedia.org/wiki/Main", main_page)
    assert read(write("a.xml", xml)).entities["Ely"]["uri"] == uri
