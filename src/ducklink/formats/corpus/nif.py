"""NIF 2.0 in Turtle, as GERBIL and the corpora made for it use it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import IO
from urllib.parse import quote

import pyoxigraph as rdf

from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import JsonObject
from ducklink.formats.corpus.labels import spellings
from ducklink.formats.corpus.spans import check_span, merged, offset, to_code_points
from ducklink.formats.files import located
from ducklink.records import Document, Mention

NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
ITS = "http://www.w3.org/2005/11/its/rdf#"
XSD = "http://www.w3.org/2001/XMLSchema#"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_LABEL = ITS + "taIdentRef"
_SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
_IDENTIFIER = "http://purl.org/dc/terms/identifier"
_NOT_IN_KB = "http://aksw.org/notInWiki/"
_DOCUMENT_BASE = "http://example.org/document/"
_STRUCTURE = frozenset(
    NIF + name for name in ("Context", "Title", "Section", "Paragraph", "Sentence", "Word")
)
_ILLEGAL_IN_IRI = re.compile(r"[\x00-\x20\x7f-\x9f<>\"{}|\\^`\[\]]|%(?![0-9A-Fa-f]{2})")
_INCOMPLETE = "A span needs nif:beginIndex, nif:endIndex and a nif:referenceContext that has a nif:isString."

_FIELDS = {
    NIF + "isString": "text",
    NIF + "referenceContext": "context",
    NIF + "beginIndex": "begin",
    NIF + "endIndex": "end",
    NIF + "anchorOf": "anchor",
}
_term = cache(rdf.NamedNode)
"""A term of the vocabulary. Making a node checks its IRI, which costs more than writing it."""


@dataclass(slots=True)
class _Node:
    """What is read of one subject. Of each of the `_FIELDS`, the first value counts."""

    text: str | None = None
    context: str | None = None
    begin: str | None = None
    end: str | None = None
    anchor: str | None = None
    labels: list[str] = field(default_factory=list)
    is_structure: bool = False

    def note(self, predicate: str, value: str) -> None:
        if name := _FIELDS.get(predicate):
            if getattr(self, name) is None:
                setattr(self, name, value)
        elif predicate == _TYPE:
            self.is_structure |= value in _STRUCTURE
        elif predicate == _LABEL:
            self.labels.append(value)

    @property
    def is_mention(self) -> bool:
        """GERBIL's spans have no type of their own, so any string in a context counts, but its structure."""
        if self.is_structure:
            return bool(self.labels) and self.text is None
        return bool(self.labels) or self.context is not None


def parse_nif(turtle: str, source: str = "NIF") -> list[Document]:
    """Each context as a document whose id is its IRI. If no span is marked anywhere, mentions are `None`."""
    nodes, same = _nodes(turtle, source)
    marked: dict[str, dict[str, _Node]] = {iri: {} for iri, node in nodes.items() if node.text is not None}
    if not marked:
        raise InputError("No node has a nif:isString. Give each document's text in one.", path=source)
    for iri, node in nodes.items():
        if node.is_mention:
            if node.begin is None or node.end is None or node.context not in marked:
                raise InputError(f"<{iri}>: {_INCOMPLETE}", path=source)
            if same:
                node.labels += [other for label in node.labels for other in same.get(label, ())]
            marked[node.context][iri] = node
    has_spans = any(marked.values())
    return [
        Document(nodes[iri].text or "", _mentions(nodes[iri], spans, source) if has_spans else None, iri)
        for iri, spans in marked.items()
    ]


def _nodes(turtle: str, source: str) -> tuple[dict[str, _Node], dict[str, list[str]]]:
    """The subjects, and for each IRI those that are said to be the same."""
    nodes: defaultdict[str, _Node] = defaultdict(_Node)
    same = defaultdict(list)
    try:
        # Lenient about IRIs only: published corpora have quotes and stray percent signs in theirs.
        for quad in rdf.parse(turtle, rdf.RdfFormat.TURTLE, base_iri=_DOCUMENT_BASE, lenient=True):
            subject, value = quad.subject, quad.object
            if isinstance(subject, rdf.Triple) or isinstance(value, rdf.Triple):
                continue
            if (predicate := quad.predicate.value) == _SAME_AS:
                same[subject.value].append(value.value)
                same[value.value].append(subject.value)
            else:
                nodes[subject.value].note(predicate, value.value)
    except SyntaxError as error:
        message = f"This is not valid Turtle ({error.msg}). Correct it, or export it again."
        raise InputError(message, path=source, line=error.lineno) from None
    return nodes, same


def _mentions(context: _Node, spans: dict[str, _Node], source: str) -> list[Mention]:
    text, mentions = context.text or "", []
    convert = to_code_points(text, _quotes(context, *spans.values()))
    for iri, node in spans.items():
        with located(source, within=f"<{iri}>"):
            start, end = convert(offset(node.begin or "")), convert(offset(node.end or ""))
            check_span(text, start, end, node.anchor)
        mentions.append(Mention(start, end, spellings(node.labels)))
    return merged(mentions)


def _quotes(*nodes: _Node) -> list[tuple[int, int, str | None]]:
    """The offsets and words of strings. Those of the whole context also show how its writer counts."""
    quotes = []
    for node in nodes:
        with suppress(ValueError):
            quotes.append((int(node.begin or 0), int(node.end or ""), node.text or node.anchor))
    return quotes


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
        yield rdf.Triple(context, _term(_IDENTIFIER), rdf.Literal(str(identifier)))
    yield from _string(context, "Context", 0, len(text))
    yield rdf.Triple(context, _term(NIF + "isString"), rdf.Literal(text))
    for mention in record["mentions"]:
        span = _span_iri(context, base, mention["start"], mention["end"])
        yield from _string(span, "Phrase", mention["start"], mention["end"])
        yield rdf.Triple(span, _term(NIF + "anchorOf"), rdf.Literal(mention["text"]))
        yield rdf.Triple(span, _term(NIF + "referenceContext"), context)
        yield rdf.Triple(span, _term(_LABEL), _entity_iri(mention, uri_of))
        yield rdf.Triple(span, _term(ITS + "taConfidence"), rdf.Literal(float(mention["score"])))


def _span_iri(context: rdf.NamedNode, base: str, start: int, end: int) -> rdf.NamedNode:
    span = rdf.NamedNode(f"{base}#char={start},{end}")
    # A mention that is the whole text would otherwise be the same node as its context.
    return rdf.NamedNode(f"{base}#offset_{start}_{end}") if span == context else span


def _string(node: rdf.NamedNode, kind: str, start: int, end: int) -> Iterator[rdf.Triple]:
    for name in (kind, "String", "RFC5147String", "OffsetBasedString"):
        yield rdf.Triple(node, _term(_TYPE), _term(NIF + name))
    for name, index in (("beginIndex", start), ("endIndex", end)):
        value = rdf.Literal(str(index), datatype=_term(XSD + "nonNegativeInteger"))
        yield rdf.Triple(node, _term(NIF + name), value)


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
