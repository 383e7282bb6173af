import json

import pytest

from ducklink.errors import InputError

OBO = r"""format-version: 1.2
default-namespace: anatomy

[Term]
id: X:1
name: 2-{4-methyl} hand\, left ! a comment
alt_id: X:10
def: "The \"end\" of an arm! Really." [Book:1]
synonym: "paw" RELATED [] {source="x"}
creation_date: last Tuesday
is_a: X:2 {source="y"} ! limb
relationship: part_of X:3 ! arm

[Term]
id: X:4
name: obsolete mitt
is_obsolete: true
replaced_by: X:1

[Typedef]
id: part_of
name: part of
"""


def test_terms_obsolete_terms_and_relations(read, write):
    kb = read(write("a.obo", OBO))
    assert list(kb.entities.values()) == [
        {
            "id": "X:1",
            "name": "2-{4-methyl} hand, left",
            "description": 'The "end" of an arm! Really.',
            "aliases": ["paw"],
            "popularity": None,
            "types": ["anatomy"],
            "uri": "http://purl.obolibrary.org/obo/X_1",
            "other_ids": ["X:10", "X:4"],
        }
    ]
    assert kb.edges == {("X:1", "is_a", "X:2"), ("X:1", "part_of", "X:3")}
    assert kb.relations == {"is_a": "is a", "part_of": "part of"}
    assert "obsolete terms: 1" in kb.notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (OBO.replace('"paw"', "paw"), "line 9: Expected"),
        (OBO.replace("id: X:4\n", ""), r"line 14: This \[Term\] has 0 ids"),
        (OBO[: OBO.index("Really")], "line 8: The dump is truncated"),
    ],
    ids=["no quotes", "no id", "truncated"],
)
def test_a_broken_file_is_named_with_its_line(read, write, content, message):
    with pytest.raises(InputError, match=message):
        read(write("a.obo", content))


PURL = "http://purl.obolibrary.org/obo/"
FLAT = """idspace: Y http://example.org/Y_ "Ours"
treat-xrefs-as-equivalent: UMLS

[Term]
id: X:1
name: river fever
namespace: diseases
def: "A fever." []
synonym: "Marsh ague" EXACT []
synonym: "cat" EXACT []
xref: MESH:D1 {source="a", source="MONDO:equivalentTo"}
xref: UMLS:C1 "Fever"
xref: ICD:9 {source="MONDO:relatedTo"}
property_value: skos:exactMatch http://identifiers.org/mesh/D2
is_a: X:2
relationship: RO:1 X:2

[Term]
id: X:2
name: chill
synonym: "marsh ague" RELATED []
synonym: "River fever" NARROW []
synonym: "CAT" BROAD []

[Term]
id: X:3
is_obsolete: true
replaced_by: X:4

[Term]
id: X:4
is_obsolete: true
replaced_by: X:2

[Typedef]
id: RO:1
name: causes
"""


def values(**by_predicate):
    return [{"pred": f"urn:x#{pred}", "val": val} for pred, vals in by_predicate.items() for val in vals]


def node(number, label=None, **meta):
    return {"id": f"{PURL}X_{number}", "lbl": label, "type": "CLASS", "meta": meta}


def test_an_exact_synonym_beats_an_inexact_one_and_equivalents_are_ids(read, write):
    kb = read(write("a.obo", FLAT + "[Term]\nid: Y:1\nname: yaws\n"))
    assert [kb.entities[term]["aliases"] for term in ("X:1", "X:2")] == [["Marsh ague", "cat"], ["CAT"]]
    assert set(kb.entities["X:1"]["other_ids"]) == {"MESH:D1", "MESH:D2", "UMLS:C1"}
    assert kb.entities["X:2"]["other_ids"] == ["X:3", "X:4"]
    assert kb.entities["Y:1"]["uri"] == "http://example.org/Y_1"


def test_obo_graphs_json_gives_what_the_flat_file_does(read, write):
    equivalent = {"basicPropertyValues": values(source=["MONDO:equivalentTo"])}
    nodes = [
        node(
            1,
            "river fever",
            definition={"val": "A fever."},
            synonyms=values(hasExactSynonym=["Marsh ague", "cat"]),
            xrefs=[{"val": "MESH:D1", "meta": equivalent}, {"val": "ICD:9"}],
            basicPropertyValues=values(
                hasOBONamespace=["diseases"], exactMatch=["http://identifiers.org/mesh/D2"]
            ),
        ),
        node(2, "chill", synonyms=values(hasRelatedSynonym=["marsh ague", "River fever", "CAT"])),
        node(3, deprecated=True, basicPropertyValues=values(IAO_0100001=["X:4"])),
        node(4, deprecated=True, basicPropertyValues=values(IAO_0100001=[f"{PURL}X_2"])),
        {"id": f"{PURL}RO_1", "lbl": "causes", "type": "PROPERTY"},
    ]
    restriction = {"propertyId": f"{PURL}RO_1", "fillerId": f"{PURL}X_2"}
    graph = {
        "nodes": nodes,
        "edges": [{"sub": f"{PURL}X_1", "pred": "is_a", "obj": f"{PURL}X_2"}],
        "logicalDefinitionAxioms": [{"definedClassId": f"{PURL}X_1", "restrictions": [restriction]}],
        "equivalentNodesSets": [{"nodeIds": [f"{PURL}UMLS_C1", f"{PURL}X_1"]}],
    }
    content = json.dumps({"graphs": [graph]}, indent=1)
    kbs = read(write("a.json", content)), read(write("a.obo", FLAT))
    for kb in kbs:
        kb.entities["X:1"]["other_ids"].sort()
        kb.notes = ""
    assert kbs[0] == kbs[1]
    with pytest.raises(InputError, match="not whole OBO Graphs JSON"):
        read(write("a.json", content[:-9]))
