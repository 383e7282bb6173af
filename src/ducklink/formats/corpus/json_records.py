"""Files of JSON records: ducklink's own, KILT, BLINK, Prodigy and BioC, told apart by their keys."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ducklink.formats.corpus import bioc, blink, kilt, prodigy
from ducklink.formats.corpus.jsonl import decode_json, document_from_json
from ducklink.formats.corpus.marks import located
from ducklink.formats.corpus.options import CorpusFormat
from ducklink.records import Document

DIALECTS: dict[CorpusFormat, Callable[[Any], list[Document]]] = {
    CorpusFormat.JSONL: lambda value: [document_from_json(value)],
    CorpusFormat.KILT: kilt.documents,
    CorpusFormat.BLINK: blink.documents,
    CorpusFormat.PRODIGY: prodigy.documents,
    CorpusFormat.BIOC: bioc.documents,
}


def read_lines(lines: Iterable[str], source: str, dialect: CorpusFormat | None) -> Iterator[Document]:
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            with located(source, number):
                # Joining files that each begin with a byte-order mark leaves marks at later lines.
                documents = _documents(decode_json(line.removeprefix("\ufeff")), dialect)
            yield from documents


def read_whole(text: str, source: str, dialect: CorpusFormat | None) -> Iterator[Document]:
    """One JSON value over many lines: a record, or an array of them."""
    with located(source):
        value = decode_json(text)
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        with located(source, within=f"Record {number}" if isinstance(value, list) else ""):
            documents = _documents(record, dialect)
        yield from documents


def _documents(value: Any, dialect: CorpusFormat | None) -> list[Document]:
    return DIALECTS[dialect or _dialect(value)](value)


def _dialect(value: Any) -> CorpusFormat:
    if not isinstance(value, dict) or "mentions" in value:
        return CorpusFormat.JSONL
    if "text" in value:
        is_task = "_task_hash" in value or ("spans" in value and "answer" in value)
        return CorpusFormat.PRODIGY if is_task else CorpusFormat.JSONL
    if "input" in value:
        return CorpusFormat.KILT
    if "context_left" in value:
        return CorpusFormat.BLINK
    return CorpusFormat.BIOC if value.keys() & {"documents", "passages", "PubTator3"} else CorpusFormat.JSONL
