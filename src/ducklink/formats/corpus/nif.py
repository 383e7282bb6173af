"""NIF 2.0 in Turtle, as GERBIL and the corpora made for it use it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import IO
from urllib.parse import quote

import pyoxigraph as rdf

from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import JsonObject
from ducklink.formats.corpus.labels import spellings
from ducklink.formats.corpus.marks import check_span, located, merged, offset
from ducklink.records import Document, Mention

NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
ITS = "http://www.w3.org/2005/11/its/rdf#"
XSD = "http://www.w3.org/2001/XMLSchema#"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_IDENTIFIER = "http://purl.org/dc/terms/identifier"
_NOT_IN_KB = "http://aksw.org/notInWiki/"
_DOCUMENT_BASE = "http://example.org/document/"
_STRUCTURE = frozenset(
    NIF + name for name in ("Context", "Title", "Section", "Paragraph", "Sentence", "Word")
)
_ILLEGAL_IN_IRI = re.compile(r"[\x00-\x20\x7f-\x9f<>\"{}|\\^`\[\]]|%(?![0-9A-Fa-f]{2})")

_Node = defaultdict[str, list[str]]
"""The values of each of a subject's properties."""


def parse_nif(turtle: str, source: str = "NIF") -> list[Document]:
    """Each context as a document whose id is its IRI. If no span is marked anywhere, mentions are `None`."""
    nodes = _nodes(turtle, source)
    texts = {iri: node[NIF + "isString"][0] for iri, node in nodes.items() if node[NIF + "isString"]}
    if not texts:
        raise InputError("No node has a nif:isString. Give each document's text in one.", path=source)
    marked = defaultdict(list)
    for iri, node in nodes.items():
        if _is_mention(node):
            with located(source, within=f"<{iri}>"):
                context, mention = _mention(node, texts)
            marked[context].append(mention)
    return [Document(text, merged(marked[iri]) if marked else None, iri) for iri, text in texts.items()]


def _nodes(turtle: str, source: str) -> dict[str, _Node]:
    nodes: defaultdict[str, _Node] = defaultdict(lambda: defaultdict(list))
    try:
        # Lenient about IRIs only: published corpora have quotes and stray percent signs in theirs.
        for quad in rdf.parse(turtle, rdf.RdfFormat.TURTLE, base_iri=_DOCUMENT_BASE, lenient=True):
            if not isinstance(quad.subject, rdf.Triple) and not isinstance(quad.object, rdf.Triple):
                nodes[quad.subject.value][quad.predicate.value].append(quad.object.value)
    except SyntaxError as error:
        message = f"This is not valid Turtle ({error.msg}). Correct it, or export it again."
        raise InputError(message, path=source, line=error.lineno) from None
    return nodes


def _is_mention(node: _Node) -> bool:
    """GERBIL's spans have no type of their own, so any string in a context counts, except its structure."""
    return bool(node[ITS + "taIdentRef"] or node[NIF + "referenceContext"]) and (
        _STRUCTURE.isdisjoint(node[_TYPE]) or bool(node[ITS + "taIdentRef"] and not node[NIF + "isString"])
    )


def _mention(node: _Node, texts: dict[str, str]) -> tuple[str, Mention]:
    context, begin, end = (node[NIF + name] for name in ("referenceContext", "beginIndex", "endIndex"))
    if not (context and begin and end and context[0] in texts):
        raise InputError(
            "A span needs nif:beginIndex, nif:endIndex and a nif:referenceContext that has a nif:isString."
        )
    mention = Mention(offset(begin[0]), offset(end[0]), spellings(node[ITS + "taIdentRef"]))
    check_span(texts[context[0]], mention.start, mention.end, next(iter(node[NIF + "anchorOf"]), None))
    return context[0], mention


def write_nif(records: Iterable[JsonObject], uri_of: Callable[[str], str], output: IO[bytes]) -> None:
    """Write linked documents, as `linked_to_json` gives them. `uri_of` gives the IRI of an entity id."""
    taken: set[str] = set()
    triples = (
        triple
        for number, record in enumerate(records, 1)
        for triple in _triples(record, *_claim_iris(record, number, taken), uri_of)
    )
    rdf.serialize(triples, output, rdf.RdfFormat.TURTLE, prefixes={"nif": NIF, "itsrdf": ITS, "xsd": XSD})


def _claim_iris(record: JsonObject, number: int, taken: set[str]) -> tuple[rdf.NamedNode, str]:
    """A document's node and the base of its spans' IRIs: from its id if that is an IRI still free."""
    numbered, identifier = f"{_DOCUMENT_BASE}{number}", record.get("id")
    context = _iri(identifier) if isinstance(identifier, str) else None
    if context is None or context.value in taken:
        return rdf.NamedNode(f"{numbered}#char=0,{len(record['text'])}"), numbered
    base = context.value.partition("#")[0]
    is_free = base not in taken
    taken.update((context.value, base))
    return context, base if is_free else numbered


def _triples(
    record: JsonObject, context: rdf.NamedNode, base: str, uri_of: Callable[[str], str]
) -> Iterator[rdf.Triple]:
    text, identifier = record["text"], record.get("id")
    if identifier not in (None, context.value):
        yield rdf.Triple(context, rdf.NamedNode(_IDENTIFIER), rdf.Literal(str(identifier)))
    yield from _string(context, "Context", 0, len(text))
    yield rdf.Triple(context, rdf.NamedNode(NIF + "isString"), rdf.Literal(text))
    for mention in record["mentions"]:
        span = _span_iri(context, base, mention["start"], mention["end"])
        yield from _string(span, "Phrase", mention["start"], mention["end"])
        yield rdf.Triple(span, rdf.NamedNode(NIF + "anchorOf"), rdf.Literal(mention["text"]))
        yield rdf.Triple(span, rdf.NamedNode(NIF + "referenceContext"), context)
        yield rdf.Triple(span, rdf.NamedNode(ITS + "taIdentRef"), _entity_iri(mention, uri_of))
        yield rdf.Triple(span, rdf.NamedNode(ITS + "taConfidence"), rdf.Literal(float(mention["score"])))


def _span_iri(context: rdf.NamedNode, base: str, start: int, end: int) -> rdf.NamedNode:
    span = rdf.NamedNode(f"{base}#char={start},{end}")
    # A mention that is the whole text would otherwise be the same node as its context.
    return rdf.NamedNode(f"{base}#offset_{start}_{end}") if span == context else span


def _string(node: rdf.NamedNode, kind: str, start: int, end: int) -> Iterator[rdf.Triple]:
    for name in (kind, "String", "RFC5147String", "OffsetBasedString"):
        yield rdf.Triple(node, rdf.NamedNode(_TYPE), rdf.NamedNode(NIF + name))
    for name, index in (("beginIndex", start), ("endIndex", end)):
        value = rdf.Literal(str(index), datatype=rdf.NamedNode(XSD + "nonNegativeInteger"))
        yield rdf.Triple(node, rdf.NamedNode(NIF + name), value)


def _entity_iri(mention: JsonObject, uri_of: Callable[[str], str]) -> rdf.NamedNode:
    if mention["entity"] is None:
        return rdf.NamedNode(_NOT_IN_KB + quote(mention["text"].replace(" ", "_"), safe=""))
    uri = uri_of(mention["entity"])
    if (node := _iri(uri)) is None:
        raise InputError(
            f"The uri {uri!r} of {mention['entity']} is not an absolute IRI. Correct it in the KB."
        )
    return node


def _iri(text: str) -> rdf.NamedNode | None:
    try:
        return rdf.NamedNode(_ILLEGAL_IN_IRI.sub(lambda illegal: quote(illegal[0]), text))
    except ValueError:
        return None
