"""BioC, as JSON or XML. A document's passages are joined into one text."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any
from xml.etree import ElementTree

import msgspec

from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import checked
from ducklink.formats.corpus.labels import concept_spellings
from ducklink.formats.corpus.spans import check_span, merged, offset, same_words
from ducklink.formats.documents.extraction import NoTextError
from ducklink.formats.files import located
from ducklink.records import Document, Mention

# BioC leaves the key of the concept id to each corpus.
_ID_KEY = re.compile(
    r"(.*[ _-])?identifier|cui|mesh|omim|concept[ _]?id|ncbi (gene|taxonomy)|kb_id|entity", re.IGNORECASE
)
# Gaps between passages are filled so that offsets stay the file's, but not without bound.
_WIDEST_GAP = 1000


class _Location(msgspec.Struct):
    offset: int
    length: int


class _Annotation(msgspec.Struct):
    locations: list[_Location] = []
    text: str | None = None
    infons: dict[str, Any] = {}


class _Passage(msgspec.Struct, dict=True):
    offset: int
    text: str | None = None
    annotations: list[_Annotation] = []
    sentences: list["_Passage"] = []

    @cached_property
    def utf8(self) -> bytes:
        return (self.text or "").encode()

    def characters_before(self, byte: int) -> int:
        return byte - bisect_right(self._later_bytes, byte)

    @cached_property
    def _later_bytes(self) -> list[int]:
        """Where `utf8` holds a byte that is not the first of its character."""
        return [found.start() for found in re.finditer(rb"[\x80-\xbf]", self.utf8)]


class _Document(msgspec.Struct):
    passages: list[_Passage]
    id: str | int = ""
    annotations: list[_Annotation] = []


def documents(value: Any) -> list[Document]:
    """The documents of a JSON collection, or of one JSON document."""
    items = value.get("documents", value.get("PubTator3", [value])) if isinstance(value, dict) else value
    parsed = checked(items, list[_Document], "A BioC document has `passages`, each with an `offset`.")
    return [_document(item) for item in parsed]


def read_xml(stream: IO[bytes], source: str) -> Iterator[Document]:
    """The documents of an XML collection. No DTD or external entity is ever fetched."""
    try:
        events = ElementTree.iterparse(stream, ("start", "end"))
        _, root = next(events)
        if root.tag != "collection":
            message = (
                "This XML is not a BioC <collection>. For the text between its tags, pass --format html."
            )
            raise NoTextError(message, path=source)
        with located(source):
            for event, element in events:
                if event == "end" and element.tag == "document":
                    passages = [_xml_passage(passage) for passage in element.iterfind("passage")]
                    yield _document(
                        _Document(passages, element.findtext("id", ""), _xml_annotations(element))
                    )
                    root.clear()
    except ElementTree.ParseError as error:
        raise InputError(f"The XML is broken or truncated ({error}). Export it again.", path=source) from None


def _xml_passage(element: ElementTree.Element) -> _Passage:
    sentences = [_xml_passage(sentence) for sentence in element.iterfind("sentence")]
    start = offset(element.findtext("offset", ""))
    return _Passage(start, element.findtext("text"), _xml_annotations(element), sentences)


def _xml_annotations(parent: ElementTree.Element) -> list[_Annotation]:
    return [
        _Annotation(
            [
                _Location(offset(place.get("offset", "")), offset(place.get("length", "")))
                for place in element.iterfind("location")
            ],
            element.findtext("text"),
            {infon.get("key", ""): infon.text for infon in element.iterfind("infon")},
        )
        for element in parent.iterfind("annotation")
    ]


def _document(parsed: _Document) -> Document:
    units = [unit for passage in parsed.passages for unit in (passage, *passage.sentences)]
    written = [unit for p in parsed.passages for unit in ([p] if p.text else p.sentences) if unit.text]
    written.sort(key=lambda unit: unit.offset)
    text, starts = _joined(written)
    offsets = [unit.offset for unit in written]
    mentions = []
    for annotation in parsed.annotations + [item for unit in units for item in unit.annotations]:
        if not annotation.locations:
            continue  # It is about the whole document, as an index term is, and marks no mention.
        index = bisect_right(offsets, min(place.offset for place in annotation.locations)) - 1
        with located(f"document {parsed.id}"):
            if index < 0:
                raise InputError("An annotation lies before the first passage. Correct its offset.")
            start, end = (starts[index] + edge for edge in _span_within(written[index], annotation))
            check_span(text, start, end, annotation.text if len(annotation.locations) == 1 else None)
        mentions.append(Mention(start, end, _gold(annotation)))
    return Document(text, merged(mentions), str(parsed.id) or None)


def _joined(units: list[_Passage]) -> tuple[str, list[int]]:
    pieces, starts, length = [], [], 0
    for unit in units:
        gap = unit.offset - length
        padding = " " * gap if 0 <= gap <= _WIDEST_GAP else "\n"
        pieces.append(padding + (unit.text or ""))
        starts.append(length + len(padding))
        length += len(pieces[-1])
    return "".join(pieces), starts


def _span_within(unit: _Passage, annotation: _Annotation) -> tuple[int, int]:
    """Some writers count characters and some UTF-8 bytes; the annotation's own text tells which."""
    text = unit.text or ""
    start = min(place.offset for place in annotation.locations) - unit.offset
    end = max(place.offset + place.length for place in annotation.locations) - unit.offset
    if annotation.text is None or text[start:end] == annotation.text:
        return start, end
    before, inside = unit.characters_before(start), unit.utf8[start:end].decode(errors="ignore")
    return (before, before + len(inside)) if same_words(inside, annotation.text) else (start, end)


def _gold(annotation: _Annotation) -> tuple[str, ...] | None:
    ids = [str(value) for key, value in annotation.infons.items() if _ID_KEY.fullmatch(key) and value]
    return concept_spellings("|".join(ids))
