import io
import zipfile

import pytest

from ducklink.errors import InputError


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.owl",
            "# Mine\nPrefix(:=<http://example.org/>)\nOntology()",
            "OWL functional syntax.*robot convert",
        ),
        ("a.owl", "Prefix: : <http://example.org/>\nOntology: <urn:a>", "Manchester syntax.*Turtle"),
        ("a.owl", '<?xml version="1.0"?>\n<Ontology xmlns="urn:a"></Ontology>', "OWL/XML.*Turtle"),
        ("desc.xml", '<!DOCTYPE a SYSTEM "b">\n<DescriptorRecordSet a="b">', "MeSH XML.*mesh.nt.gz"),
        ("a.xml", '<graphml xmlns="urn:a">', "GraphML.*read_graphml"),
        ("a.json", '{"head": {"vars": ["item"]}, "results": {}}', "SPARQL result.*CSV"),
        ("a.db", b"SQLite format 3\0", "SQLite.*CSV"),
        ("a.tar.gz", b"", "archive.*Unpack"),
    ],
)
def test_a_format_that_is_not_read_is_named_alone_and_in_a_folder(read, write, name, content, message):
    path = write(f"kb/{name}", content)
    for source in (path, path.parent):
        with pytest.raises(InputError, match=f"{name}: This is .*{message}"):
            read(source)


@pytest.mark.parametrize("name", ["kb.zip", "kb.xlsx"])
def test_a_zip_bomb_is_refused(read, write, name):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("entities.csv", bytes(33 << 20))
    with pytest.raises(InputError, match="limit of 200 times its size"):
        read(write(name, stream.getvalue()))
