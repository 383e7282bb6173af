"""Triples from each syntax of RDF. Nothing that a file refers to is ever fetched."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import pyoxigraph as rdf

from ducklink.errors import InputError
from ducklink.formats.files import TruncatedError, format_suffix, located, open_text
from ducklink.formats.json_text import decode_json
from ducklink.formats.kb import dumps

# Relative IRIs need a base, and one that depended on the file's place would make ids differ between machines.
RELATIVE_BASE = "http://relative.invalid/"

_TEXT_SYNTAXES = {".nq": rdf.RdfFormat.N_QUADS, ".trig": rdf.RdfFormat.TRIG}
_SCHEMA_ORG = re.compile(r"https?://(www\.)?schema\.org/?(docs/jsonldcontext\.json(ld)?)?")
# As much of schema.org's context as linking needs.
_SCHEMA_ORG_CONTEXT = {
    "@vocab": "http://schema.org/",
    "schema": "http://schema.org/",
    "id": "@id",
    "type": "@type",
    "sameAs": {"@type": "@id"},
}
_XML_RECORDS_PER_BATCH = 200


def triples(path: Path, encoding: str | None) -> Iterator[rdf.Quad]:
    """Turtle includes N-Triples, so one parser reads both."""
    head = dumps.head_of(path, encoding)
    syntax = (
        rdf.RdfFormat.RDF_XML if dumps.xml_root(head) == "RDF" else _TEXT_SYNTAXES.get(format_suffix(path))
    )
    if syntax is None:
        syntax = rdf.RdfFormat.JSON_LD if dumps.is_json(head) else rdf.RdfFormat.TURTLE
    try:
        if syntax == rdf.RdfFormat.RDF_XML:
            for batch in _xml_batches(path):
                yield from _parse(batch, syntax)
        elif syntax == rdf.RdfFormat.JSON_LD:
            yield from _parse(_self_contained_json(path, encoding), syntax)
        else:
            with open_text(path, encoding) as stream:
                yield from _parse(stream, syntax)
    except SyntaxError as error:
        if "Unexpected end" in error.msg:
            raise dumps.truncated(path, "it ends within a statement", error.lineno) from None
        line = None if syntax in (rdf.RdfFormat.RDF_XML, rdf.RdfFormat.JSON_LD) else error.lineno
        message = f"This is not valid {syntax.name} ({error.msg}). Repair it, or export it again."
        raise InputError(message, path=path, line=line) from None


def _parse(source: Any, syntax: rdf.RdfFormat) -> Iterator[rdf.Quad]:
    # Lenient about IRIs: DBpedia's hold characters that the standard forbids.
    return rdf.parse(source, syntax, base_iri=RELATIVE_BASE, lenient=True)


def _xml_batches(path: Path) -> Iterator[bytes]:
    """Small documents in UTF-8. The RDF parser alone reads no other encoding, and misses a missing end."""
    from lxml import etree

    def document(root: Any, records: list[bytes]) -> bytes:
        shell = etree.Element(root.tag, dict(root.attrib), root.nsmap)
        shell.text = ""
        start, _, end = etree.tostring(shell, encoding="utf-8").rpartition(b"</")
        return b"".join([start, *records, b"</", end])

    root, records = None, []
    try:
        for element in dumps.xml_records(path):
            root = element.getparent()
            records.append(etree.tostring(element, encoding="utf-8", with_tail=False))
            if len(records) == _XML_RECORDS_PER_BATCH:
                yield document(root, records)
                records = []
    except TruncatedError:
        if records:
            yield document(root, records)
        raise
    if records:
        yield document(root, records)


def _self_contained_json(path: Path, encoding: str | None) -> bytes:
    with open_text(path, encoding) as stream:
        text = stream.read()
    with located(str(path), within="This is not whole JSON-LD"):
        value = decode_json(text)
    return msgspec.json.encode(_with_local_contexts(value, path))


def _with_local_contexts(value: Any, path: Path, *, is_context: bool = False) -> Any:
    if isinstance(value, list):
        return [_with_local_contexts(item, path, is_context=is_context) for item in value]
    if isinstance(value, dict):
        return {
            key: _with_local_contexts(item, path, is_context=key in ("@context", "@import"))
            for key, item in value.items()
        }
    if not (is_context and isinstance(value, str)):
        return value
    if _SCHEMA_ORG.fullmatch(value):
        return _SCHEMA_ORG_CONTEXT
    message = (
        f"The JSON-LD context {value!r} is remote, and is never fetched. Paste its content into @context."
    )
    raise InputError(message, path=path)
