"""Files of JSON records: one a line, or one value over many lines."""

from collections.abc import Iterable, Iterator
from typing import Any

from ducklink.formats.corpus.registry import RECORD_READERS, CorpusFormat, format_of_record
from ducklink.formats.files import located
from ducklink.formats.json_text import decode_json
from ducklink.records import Document


def read_lines(lines: Iterable[str], source: str, dialect: CorpusFormat | None) -> Iterator[Document]:
    """One record a line. Without a `dialect`, each record's keys tell its format."""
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
    return RECORD_READERS[dialect or format_of_record(value)](value)
