"""The corpus formats: their names, how each is recognised, and which module reads it.

To add a format, write its module, and here give it a name, a reader and a rule that recognises it.
"""

import re
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any

from ducklink.formats.corpus import (
    bioc,
    blink,
    conll,
    jsonl,
    kilt,
    label_studio,
    plain_text,
    prodigy,
    pubtator,
)
from ducklink.records import Document


class CorpusFormat(StrEnum):
    JSONL = "jsonl"
    KILT = "kilt"
    BLINK = "blink"
    PRODIGY = "prodigy"
    LABEL_STUDIO = "label-studio"
    BIOC = "bioc"
    CONLL = "conll"
    NIF = "nif"
    PUBTATOR = "pubtator"
    BRAT = "brat"
    TABLE = "table"
    TEXT = "text"
    LINES = "lines"
    HTML = "html"
    MARKDOWN = "markdown"
    PDF = "pdf"
    DOCX = "docx"


def _read_nif(lines: Iterable[str], source: str) -> list[Document]:
    # The RDF parser takes longer to import than a short text takes to link.
    from ducklink.formats.corpus.nif import parse_nif

    return parse_nif("".join(lines), source)


LINE_READERS: dict[CorpusFormat, Callable[[Iterable[str], str], Iterable[Document]]] = {
    CorpusFormat.TEXT: plain_text.read_whole,
    CorpusFormat.LINES: plain_text.read_lines,
    CorpusFormat.CONLL: conll.read,
    CorpusFormat.PUBTATOR: pubtator.read,
    CorpusFormat.NIF: _read_nif,
}
"""Each takes the lines of a text file, and what to call the file in an error."""

RECORD_READERS: dict[CorpusFormat, Callable[[Any], list[Document]]] = {
    CorpusFormat.JSONL: lambda value: [jsonl.document_from_json(value)],
    CorpusFormat.KILT: kilt.documents,
    CorpusFormat.BLINK: blink.documents,
    CorpusFormat.PRODIGY: prodigy.documents,
    CorpusFormat.LABEL_STUDIO: label_studio.documents,
    CorpusFormat.BIOC: bioc.documents,
}
"""Each takes one decoded JSON record."""

EXTRACTED_SUFFIXES = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), CorpusFormat.HTML),
    **dict.fromkeys((".md", ".markdown"), CorpusFormat.MARKDOWN),
    ".pdf": CorpusFormat.PDF,
    ".docx": CorpusFormat.DOCX,
}
"""The formats whose text `formats.documents` extracts. They hold no labels."""

JSON_LINES_SUFFIXES = frozenset({".jsonl", ".ndjson"})
BINARY_TABLE_SUFFIXES = frozenset({".parquet", ".pq", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
_TEXT_SUFFIXES = frozenset({".txt", ".text", ".md"})
_FORMAT_BY_SUFFIX = {
    ".conll": CorpusFormat.CONLL,
    ".pubtator": CorpusFormat.PUBTATOR,
    **dict.fromkeys((".ttl", ".nt", ".nif"), CorpusFormat.NIF),
    **dict.fromkeys((".csv", ".tsv", *BINARY_TABLE_SUFFIXES), CorpusFormat.TABLE),
}
KNOWN_SUFFIXES = frozenset({".json", ".xml", *JSON_LINES_SUFFIXES, *_TEXT_SUFFIXES, *_FORMAT_BY_SUFFIX})
"""The files that are read from a folder, besides those of `EXTRACTED_SUFFIXES`."""
PROSE_SUFFIXES = frozenset({*_TEXT_SUFFIXES, *EXTRACTED_SUFFIXES})
DATA_SUFFIXES = frozenset({".json", ".xml", ".csv", ".tsv", ".ttl", ".nt", *BINARY_TABLE_SUFFIXES})
"""Formats that hold many other things than documents."""

_JSON_OPENING = re.compile(r"\s*(\{|\[\s*(\{|$))")
_JSON_RECORD = re.compile(r'\s*\{\s*"')
_TURTLE_OPENING = re.compile(r"\s*(@prefix|PREFIX)\s+\S*:\s*<")
_HTML_OPENING = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype\s+html|html)[\s>]", re.IGNORECASE)


def format_of_document(head: str, suffix: str) -> CorpusFormat | None:
    """The format of a file whose text must be extracted. A download often has no suffix, or a wrong one."""
    if head.startswith("%PDF-"):
        return CorpusFormat.PDF
    if suffix in EXTRACTED_SUFFIXES:
        return EXTRACTED_SUFFIXES[suffix]
    return CorpusFormat.HTML if suffix not in KNOWN_SUFFIXES and _HTML_OPENING.match(head) else None


def format_of_file(first_line: str, suffix: str) -> CorpusFormat | None:
    """The format of a text file, or `None` for JSON, whose records each tell their own."""
    if suffix in JSON_LINES_SUFFIXES or suffix == ".json":
        return None
    # AIDA comes as `.tsv` and PubTator as `.txt`, so the content goes before the suffix.
    if first_line.startswith(conll.DOCUMENT_START):
        return CorpusFormat.CONLL
    if pubtator.PASSAGE.match(first_line):
        return CorpusFormat.PUBTATOR
    if suffix in _FORMAT_BY_SUFFIX:
        return _FORMAT_BY_SUFFIX[suffix]
    if (_JSON_RECORD if suffix in _TEXT_SUFFIXES else _JSON_OPENING).match(first_line):
        return None
    return CorpusFormat.NIF if _TURTLE_OPENING.match(first_line) else CorpusFormat.TEXT


def format_of_record(value: Any) -> CorpusFormat:
    """The format of a decoded JSON record, by its keys."""
    if not isinstance(value, dict) or "mentions" in value:
        return CorpusFormat.JSONL
    if label_studio.is_task(value):
        return CorpusFormat.LABEL_STUDIO
    if "text" in value:
        is_task = "_task_hash" in value or ("spans" in value and "answer" in value)
        return CorpusFormat.PRODIGY if is_task else CorpusFormat.JSONL
    if "input" in value:
        return CorpusFormat.KILT
    if "context_left" in value:
        return CorpusFormat.BLINK
    return CorpusFormat.BIOC if value.keys() & {"documents", "passages", "PubTator3"} else CorpusFormat.JSONL
