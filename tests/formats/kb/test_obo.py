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
