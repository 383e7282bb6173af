"""Opening users' files, compressed or not."""

import codecs
import gzip
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TextIO

from xopen import xopen

from ducklink.errors import InputError

StrPath = str | os.PathLike[str]

STANDARD_INPUT = "-"
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKED_ENCODINGS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
    ((codecs.BOM_UTF8,), "utf-8-sig"),
)
_NOT_TEXT = "This is not text in UTF-8. Save it so, or pass its encoding, as in --encoding utf-16-le."


class TruncatedError(InputError):
    """A file that ends before its format says it should."""


class _CheckedStream(io.RawIOBase):
    """Decompressed bytes, with each codec's own exceptions turned into ours."""

    def __init__(self, stream: Any, path: StrPath) -> None:
        self._stream = stream
        self._path = path
        self._delivered = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto1(buffer)
        except EOFError as error:
            if count := self._read_last_block(buffer):
                return count
            message = "The compressed file is truncated. Download or copy it again."
            raise TruncatedError(message, path=self._path) from error
        except Exception as error:  # zlib, isal, bz2, lzma and zstd share no narrower base class.
            message = f"The file is damaged, or not compressed as its name says ({error}). Fetch it again."
            raise InputError(message, path=self._path) from error
        self._delivered += count
        return count

    def _read_last_block(self, buffer: Any) -> int:
        """The fast gzip reader drops its last block when a file breaks off. Python's own hands it over."""
        count = 0
        if Path(self._path).is_file():
            with suppress(EOFError, OSError), gzip.open(self._path) as again:
                again.seek(self._delivered)
                while chunk := again.read1(len(buffer) - count):
                    buffer[count : count + len(chunk)] = chunk
                    count += len(chunk)
        self._delivered += count
        return count


def display_name(path: StrPath) -> str:
    """What to call `path` in a message."""
    return "standard input" if os.fspath(path) == STANDARD_INPUT else os.fspath(path)


@contextmanager
def located(source: str, line: int | None = None, *, within: str = "") -> Iterator[None]:
    """Put the file, the line and the record `within` it in front of any `InputError` from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{within}: {error}" if within else str(error), path=source, line=line) from None


def listed(items: Sequence[object], most: int = 20) -> str:
    """The first `most` items for a message, and how many more there are."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def format_suffix(path: StrPath) -> str:
    """The suffix that tells the format, in lower case: `.csv` for `Places.CSV.gz`."""
    name = Path(Path(path).name.lower())
    return (name.with_suffix("") if name.suffix in COMPRESSION_SUFFIXES else name).suffix


@contextmanager
def open_binary(path: StrPath) -> Iterator["io.BufferedReader[Any]"]:
    """The bytes of a file, or of standard input for `-`, decompressed. The stream cannot seek."""
    is_piped = os.fspath(path) == STANDARD_INPUT
    try:
        stream = xopen(sys.stdin.buffer if is_piped else os.fspath(path), "rb", threads=0)
    except FileNotFoundError:
        raise InputError("There is no such file. Check the path.", path=path) from None
    except IsADirectoryError:
        raise InputError("This is a folder. Name a file in it.", path=path) from None
    closer = nullcontext() if is_piped else stream
    with closer, io.BufferedReader(_CheckedStream(stream, display_name(path)), 1 << 18) as checked:
        yield checked


def check_encoding(name: str | None) -> None:
    """Raise unless `name` is `None` or a text encoding that Python knows."""
    try:
        "".encode("utf-8" if name is None else name)
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding {name!r}. Give one such as cp1252, latin-1, shift_jis or utf-16-le."
        ) from None


def encoding_of(head: bytes, encoding: str | None) -> str:
    """What a file's byte-order mark says, or else the user's `encoding`, or else UTF-8. Never a guess."""
    marked = (name for marks, name in _MARKED_ENCODINGS if head.startswith(marks))
    return next(marked, codecs.lookup(encoding or "utf-8").name)


@contextmanager
def open_text(path: StrPath, encoding: str | None = None) -> Iterator[TextIO]:
    """Open a text file, decompressed, with its line endings as they are.

    Args:
        path: A file, or `-` for standard input.
        encoding: The encoding of a file that has no byte-order mark. UTF-8 by default.
    """
    with open_binary(path) as stream, as_text(stream, path, encoding) as text:
        yield text


@contextmanager
def as_text(stream: "io.BufferedReader[Any]", path: StrPath, encoding: str | None) -> Iterator[TextIO]:
    """`open_text`, for a `stream` that `open_binary` gave."""
    head = stream.peek(4)[:4]
    encoding = encoding_of(head, encoding)
    is_wide = encoding.startswith(("utf-16", "utf-32"))
    # UTF-16 without its mark is often valid UTF-8, with a zero byte beside each letter.
    if b"\0" in head and not is_wide:
        raise InputError(_NOT_TEXT, path=display_name(path))
    try:
        yield io.TextIOWrapper(stream, encoding, newline="")
    except UnicodeDecodeError as error:
        line = None if is_wide else _first_undecodable_line(path, encoding)
        raise InputError(_bad_byte(error, encoding), path=display_name(path), line=line) from error
    except UnicodeError as error:  # such as utf-16 for a file that does not tell its byte order
        raise InputError(_NOT_TEXT, path=display_name(path)) from error


def decoded(content: bytes, encoding: str | None) -> str:
    """The text that `open_text` would give for these bytes. An error does not name the file."""
    encoding = encoding_of(content, encoding)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(_bad_byte(error, encoding)) from error
    if "\0" in text[:4]:
        raise InputError(_NOT_TEXT)
    return text


def _bad_byte(error: UnicodeDecodeError, encoding: str) -> str:
    return (
        f"The byte 0x{error.object[error.start]:02X} is not valid {encoding.removesuffix('-sig')}. "
        "Save the file as UTF-8, or pass its encoding, as in --encoding cp1252."
    )


def _first_undecodable_line(path: StrPath, encoding: str) -> int | None:
    """Decoding runs a block ahead of the reader, so finding the line takes a second pass."""
    if not Path(path).is_file():
        return None
    with open_binary(path) as stream:
        for number, line in enumerate(stream, 1):
            try:
                line.decode(encoding)
            except UnicodeDecodeError:
                return number
    return None
