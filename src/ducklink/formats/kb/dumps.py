"""What the readers of dumps share: streaming lines and XML, and what to do when a dump breaks off."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO, TypeVar

import msgspec

from ducklink._core import progress
from ducklink.errors import InputError
from ducklink.formats.files import TruncatedError, encoding_of, open_binary, open_text
from ducklink.formats.json_text import TOO_DEEP
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.spill import Spill

Record = TypeVar("Record")

_HEAD_BYTES = 1 << 16
_XML_CHUNK_BYTES = 1 << 18
_XML_PROLOG = r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+"
_XML_ROOT = re.compile(_XML_PROLOG + r"<(?:[\w.-]+:)?([\w.-]+)(?:\s|>\s*<[\w:.-]+[\s>])", re.DOTALL)


@contextmanager
def reading(path: Path, spill: Spill, options: SourceOptions) -> Iterator[progress.Advance]:
    """Show progress through a dump. With `allow_truncated`, a dump that breaks off is only noted."""
    try:
        with progress.task(f"Reading {path.name}") as advance:
            yield advance
    except TruncatedError as error:
        if not options.allow_truncated:
            raise TruncatedError(f"{error} To keep what it holds, pass --allow-truncated.") from error
        spill.note(f"{path.name} is truncated, and was read up to where it breaks off.")


def head_of(path: Path, encoding: str | None = None) -> str:
    """The start of a file, only to recognise its format. Its reader reports what is wrong with it."""
    head = b""
    with suppress(TruncatedError), open_binary(path) as stream:
        while len(head) < _HEAD_BYTES and (chunk := stream.read1(_HEAD_BYTES)):
            head += chunk
    return head.decode(encoding_of(head, encoding), "replace")


def xml_root(head: str) -> str | None:
    """The name of the root element, without its prefix, if this is the start of XML."""
    match = _XML_ROOT.match(head)
    return match[1] if match else None


def is_json(head: str) -> bool:
    """Whether this is the start of a JSON object, or of an array of them."""
    return bool(re.match(r"[\s\[]*\{", head))


def truncated(path: Path, sign: str, line: int | None = None) -> TruncatedError:
    return TruncatedError(f"The dump is truncated: {sign}. Download it again.", path=path, line=line)


def byte_lines(path: Path, encoding: str | None) -> Iterator[bytes]:
    """Lines in UTF-8, which spares a JSON parser the cost of decoding what it will skip."""
    with open_binary(path) as stream:
        if encoding_of(stream.peek(4), encoding).startswith("utf-8"):
            yield stream.readline().removeprefix(codecs.BOM_UTF8)
            yield from stream
            return
    with open_text(path, encoding) as text:
        yield from map(str.encode, text)


def line_blocks(stream: TextIO, characters: int) -> Iterator[list[str]]:
    """Like `readlines`, but the lines before the end of a truncated file are not lost with it."""
    block: list[str] = []
    size = 0
    try:
        for line in stream:
            block.append(line)
            if (size := size + len(line)) >= characters:
                yield block
                block, size = [], 0
    except TruncatedError:
        if block:
            yield block
        raise
    if block:
        yield block


def decode_line(decoder: msgspec.json.Decoder[Record], line: bytes, path: Path, number: int) -> Record:
    """The record on a line, which may end with the comma of a JSON array."""
    end = len(line)
    while end and line[end - 1] in b"\r\n\t ,":
        end -= 1
    try:
        return decoder.decode(memoryview(line)[:end])
    except RecursionError:
        raise InputError(TOO_DEEP, path=path, line=number) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if not line.endswith(b"\n") and not isinstance(error, msgspec.ValidationError):
            raise truncated(path, "it ends within a record", number) from None
        remedy = "Remove the line, or download it again"
        if isinstance(error, UnicodeDecodeError) or "UTF-8" in str(error):
            remedy = "Save the file as UTF-8, or pass its --encoding"
        message = f"This is not a whole record of the dump ({error}). {remedy}."
        raise InputError(message, path=path, line=number) from None


def xml_records(path: Path) -> Iterator[Any]:
    """Each child of the root element, freed once the next is asked for. External entities are an error."""
    from lxml import etree

    parser = etree.XMLPullParser(
        resolve_entities="internal", load_dtd=False, no_network=True, remove_comments=True, remove_pis=True
    )

    def finished() -> Iterator[Any]:
        for _, element in parser.read_events():
            parent = element.getparent()
            if parent is not None and parent.getparent() is None:
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del parent[0]

    with open_binary(path) as stream:
        while chunk := stream.read1(_XML_CHUNK_BYTES):
            try:
                parser.feed(chunk)
            except etree.XMLSyntaxError as error:
                raise _broken_xml(error.msg, path, error.lineno) from None
            # The parser recovers from an entity that it may not load, by leaving its text out.
            for problem in parser.feed_error_log.filter_from_errors():
                raise _broken_xml(problem.message, path, problem.line)
            yield from finished()
    try:
        parser.close()
    except etree.XMLSyntaxError as error:
        raise truncated(path, "the XML is not closed", error.lineno) from None
    yield from finished()


def _broken_xml(cause: str, path: Path, line: int | None) -> InputError:
    remedy = (
        "External entities are never loaded; write their text in" if "Entity" in cause else "Export it again"
    )
    return InputError(f"The XML is broken ({cause.strip()}). {remedy}.", path=path, line=line)
