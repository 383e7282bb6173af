import gzip
import json

import pytest
import rdflib

from ducklink.errors import InputError

E = "http://example.org/"
SUBCLASS = "http://www.w3.org/2000/01/rdf-schema#subClassOf"
PREFIXES = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix dbo: <http://dbpedia.org/ontology/> . @prefix dbr: <http://dbpedia.org/resource/> .
@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix schema: <http://schema.org/> .
"""
ONTOLOGY = f"""{PREFIXES}
:onto a owl:Ontology ; rdfs:label "Parts" .
:partOf a owl:ObjectProperty ; rdfs:label "part of" .
:hand a owl:Class ; skos:prefLabel "hand"@en, "main"@fr ; rdfs:label "manus" ; skos:altLabel "paw"@en-GB ;
    rdfs:comment "A remark." ; skos:definition "The end of an arm."@en ;
    rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :partOf ; owl:someValuesFrom :UpperLimb ] .
:fist xl:prefLabel :label ; owl:equivalentClass [ owl:intersectionOf ( :hand
    [ a owl:Restriction ; owl:onProperty :state ; owl:hasValue :closed ] ) ] .
:label a xl:Label ; xl:literalForm "fist"@en .
:UpperLimb a owl:Class .
:old rdfs:label "old hand" ; owl:deprecated true ; dct:isReplacedBy :hand .
:pied rdfs:label "pied"@fr .
"""


@pytest.mark.parametrize(
    ("syntax", "name"), [("turtle", "a.ttl"), ("nt", "a"), ("xml", "a.owl"), ("json-ld", "a.json")]
)
def test_an_ontology_in_each_syntax(read, write, syntax, name):
    kb = read(write(name, rdflib.Graph().parse(data=ONTOLOGY, format="turtle").serialize(format=syntax)))
    assert kb.names == {E + "hand": "hand", E + "fist": "fist", E + "UpperLimb": "Upper Limb"}
    hand = kb.entities[E + "hand"]
    assert (hand["description"], hand["aliases"]) == ("The end of an arm.", ["manus", "paw"])
    assert (hand["uri"], hand["other_ids"]) == (E + "hand", [E + "old"])
    assert kb.edges == {
        (E + "hand", E + "partOf", E + "UpperLimb"),
        (E + "fist", SUBCLASS, E + "hand"),
        (E + "fist", E + "state", E + "closed"),
    }
    assert kb.relations[E + "partOf"] == "part of"
    assert "labelled in 'fr'" in kb.notes


def test_n_triples_are_recognised_when_they_start_with_a_blank_node(read, write):
    assert read(write("a", '_:x <http://schema.org/name> "Ada" .\n')).names == {"_:1": "Ada"}


def test_language(read, write):
    assert read(write("a.ttl", ONTOLOGY), language="fr").names[E + "hand"] == "main"


def test_the_files_of_dbpedia_are_one_graph(read, write, tmp_path):
    write("db/labels.ttl", PREFIXES + 'dbr:Ely rdfs:label "Ely"@en . dbr:Ely_City rdfs:label "Ely City"@en .')
    write("db/abstracts.ttl", PREFIXES + 'dbr:Caf%C3%A9_Uno dbo:abstract "A place."@en .')
    write("db/anchors.ttl", PREFIXES + 'dbr:Ely dbo:wikiPageWikiLinkText "town"@en .\n' * 2)
    write(
        "db/links.ttl",
        PREFIXES
        + "dbr:Ely a dbo:Town ; dbo:wikiPageWikiLink dbr:Fen . dbr:Ely_City dbo:wikiPageRedirects dbr:Ely ."
        "<http://dbpedia.org/resource/Eli_(disambiguation)> dbo:wikiPageDisambiguates dbr:Ely .",
    )
    kb, ely = read(tmp_path / "db"), "http://dbpedia.org/resource/Ely"
    assert sorted(kb.names.values()) == ["Café Uno", "Ely"]
    assert (kb.entities[ely]["aliases"], kb.entities[ely]["types"]) == (["Ely City"], ["Town"])
    assert set(kb.entities[ely]["other_ids"]) == {"Ely", "Ely_City", ely + "_City"}
    assert kb.aliases == [(ely, "Eli", None), (ely, "town", 2)]
    assert kb.edges == {(ely, None, "http://dbpedia.org/resource/Fen")}


def test_wikidata_has_the_ids_of_its_json_dump(read, write):
    content = """wd:Q1 rdfs:label "Ely"@en ; wdt:P31 wd:Q7 ; wdt:P214 "123" .
        wd:Q1 <http://www.wikidata.org/prop/P31> :s .
        wd:Q5 owl:sameAs wd:Q1 . wd:P31 rdfs:label "instance of"@en .
        <https://en.wikipedia.org/wiki/Ely,_Fenland> schema:about wd:Q1 ; schema:name "Ely, Fenland"@en ."""
    kb = read(write("a.ttl", PREFIXES + content))
    assert (kb.names, kb.edges, kb.relations) == (
        {"Q1": "Ely"},
        {("Q1", "P31", "Q7")},
        {"P31": "instance of"},
    )
    assert (kb.entities["Q1"]["types"], kb.entities["Q1"]["other_ids"]) == (["Q7"], ["Ely,_Fenland", "Q5"])


def test_schema_org_needs_no_network_and_no_ids(read, write):
    person = {
        "@context": "https://schema.org",
        "@type": "Person",
        "name": "Ada",
        "worksFor": {"@id": "#mill", "name": "Mill"},
    }
    kb = read(write("a.jsonld", json.dumps(person)))
    assert (kb.names, kb.edges) == (
        {"_:1": "Ada", "#mill": "Mill"},
        {("_:1", "http://schema.org/worksFor", "#mill")},
    )


def test_any_other_context_is_not_loaded(read, write):
    context = write("context.json", '{"@context": {"name": "http://schema.org/name"}}')
    with pytest.raises(InputError, match="never fetched"):
        read(write("a.jsonld", json.dumps({"@context": context.as_uri(), "name": "Ada"})))


XML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE rdf:RDF [<!ENTITY rdfs 'http://www.w3.org/2000/01/rdf-schema#'>]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:rdfs="&rdfs;" xml:base="http://example.org/">
<rdf:Description rdf:about="a"><rdfs:label>Café</rdfs:label></rdf:Description>
</rdf:RDF>""".encode("latin-1")


def test_rdf_xml_keeps_its_encoding_entities_and_base(read, write):
    assert read(write("a.rdf", XML)).names == {E + "a": "Café"}


TURTLE = PREFIXES + ':a rdfs:label "Café" .\n' + "".join(f":a :b :c{number} .\n" for number in range(9000))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.rdf", XML[:-10]),
        ("a.ttl", TURTLE[:-3]),
        ("a.ttl.gz", gzip.compress(TURTLE.encode(), mtime=0)[:-20]),
    ],
    ids=["xml", "turtle", "gzip"],
)
def test_a_truncated_file_is_an_error_unless_allowed(read, write, name, content):
    with pytest.raises(InputError, match=r"truncated.*--allow-truncated"):
        read(write(name, content))
    assert read(write(name, content), allow_truncated=True).names == {E + "a": "Café"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<a> <b> <c> .\n<a> b .\n<a> <b> <c> .\n", "line 2: This is not valid Turtle"),
        (b'<a> <b> "\xe9" .', "UTF-8"),
    ],
)
def test_bad_turtle_is_an_error(read, write, content, message):
    with pytest.raises(InputError, match=message):
        read(write("a.ttl", content))


def test_subproperties_are_followed_wherever_they_are_declared(read, write):
    data = write("a.ttl", f'{PREFIXES} :a :title "Ash" ; :pet "Ashy" ; :gloss "A tree." ; :age 3 .')
    schema = """:pet rdfs:subPropertyOf :nick ; rdfs:label "pet name" .
    :nick rdfs:subPropertyOf skos:altLabel .
    :title rdfs:subPropertyOf rdfs:label, :title . skos:definition owl:equivalentProperty :gloss ."""
    kb = read(data, write("b.ttl", PREFIXES + schema))
    assert [(e["name"], e["aliases"], e["description"]) for e in kb.entities.values()] == [
        ("Ash", ["Ashy"], "A tree.")
    ]
    assert f"unless --columns maps them: {E}age." in kb.notes


@pytest.mark.parametrize("spelling", [E + "{}", f"<{E}{{}}>", ":{}", "{}"])
def test_columns_map_predicates(read, write, spelling):
    turtle = """:a rdfs:label "A1" ; :p1 "Ash"@en, "Frêne"@fr ; :p2 "t1" ; :p3 12 ; :p4 :b ; :p5 "tree" .
    :b :p1 "Wood" ; :p2 "t2" ; :p6 "Copse" ."""
    ours = ("name", "id", "popularity", "edges.in", "types", "aliases")
    columns = {name: spelling.format(f"p{number}") for number, name in enumerate(ours, 1)}
    kb = read(path := write("a.ttl", PREFIXES + turtle), columns=columns)
    assert list(kb.entities["t1"].values()) == ["t1", "Ash", None, ["A1"], 12, ["tree"], E + "a", []]
    assert (kb.entities["t2"]["aliases"], kb.edges) == (["Copse"], {("t1", "in", "t2")})
    with pytest.raises(InputError, match="'skos:p1' that --columns names"):
        read(path, columns={"name": "skos:p1"})


def test_a_mesh_record_is_one_entity(read, write):
    turtle = """@prefix v: <http://id.nlm.nih.gov/mesh/vocab#> .
    @prefix m: <http://id.nlm.nih.gov/mesh/2024/> .
    m:D000001 a v:TopicalDescriptor ; rdfs:label "River Fever"@en ; v:preferredConcept m:M1 ; v:concept m:M2 ;
        v:treeNumber m:C01 ; v:broaderDescriptor m:D000002 ; v:allowableQualifier m:Q1 .
    m:M1 rdfs:label "River Fever"@en ; v:scopeNote "Wet."@en ; v:term m:T1 ; v:narrowerConcept m:M2 .
    m:M2 rdfs:label "Brook Fever"@en ; v:scopeNote "Damp."@en .
    m:T1 v:prefLabel "Marsh Ague"@en ; v:altLabel "Ague, Marsh"@en .
    m:C01 a v:TreeNumber ; rdfs:label "C01"@en . m:Q1 a v:Qualifier ; rdfs:label "blood"@en .
    m:D000001Q1 a v:AllowedDescriptorQualifierPair ; rdfs:label "River Fever/blood"@en .
    m:D000003 rdfs:label "Gone"@en ; v:active false ."""
    kb = read(write("mesh.ttl", PREFIXES + turtle))
    (record,) = kb.entities.values()
    assert (record["description"], record["other_ids"]) == ("Wet.", ["MESH:D000001"])
    assert record["aliases"] == ["Ague, Marsh", "Brook Fever", "Marsh Ague"]
    assert len(kb.edges) == 1


@pytest.mark.parametrize("base", ["http://purl.obolibrary.org/obo/", E])
@pytest.mark.parametrize("replacement", ['"EX:1"', '"EX_1"', '"{}EX_1"', "o:EX_1"])
def test_a_replacement_may_be_text(read, write, base, replacement):
    turtle = f"""@prefix o: <{base}> . o:EX_1 rdfs:label "Parus major"@zxx .
    o:EX_2 owl:deprecated true ; <http://purl.obolibrary.org/obo/IAO_0100001> {replacement.format(base)} ."""
    (entity,) = read(write("a.ttl", PREFIXES + turtle)).entities.values()
    assert f"{base}EX_2" in entity["other_ids"]


def test_an_exact_synonym_beats_a_related_one(read, write):
    turtle = """@prefix o: <http://www.geneontology.org/formats/oboInOwl#> .
    :a rdfs:label "a" ; o:hasExactSynonym "ague" .
    :b rdfs:label "b" ; o:hasRelatedSynonym "ague", "chill" ."""
    entities = read(write("a.ttl", PREFIXES + turtle)).entities.values()
    assert [entity["aliases"] for entity in entities] == [["ague"], ["chill"]]
