"""Opening users' files, compressed or not, and writing files that appear whole or not at all."""

import codecs
import gzip
import io
import os
import secrets
import sys
from collections.abc import Iterator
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
)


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
            if count := self._salvage(buffer):
                return count
            message = "The compressed file is truncated. Download or copy it again."
            raise TruncatedError(message, path=self._path) from error
        except Exception as error:  # zlib, isal, bz2, lzma and zstd share no narrower base class.
            message = f"The file is damaged, or not compressed as its name says ({error}). Fetch it again."
            raise InputError(message, path=self._path) from error
        self._delivered += count
        return count

    def _salvage(self, buffer: Any) -> int:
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


@contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    """A file as UTF-8, or as what its byte-order mark says. Line endings stay as they are."""
    with open_binary(path) as stream:
        head = stream.peek(4)
        encoding = next((name for marks, name in _MARKED_ENCODINGS if head.startswith(marks)), "utf-8-sig")
        try:
            yield io.TextIOWrapper(stream, encoding, newline="")
        except UnicodeDecodeError as error:
            raise InputError(
                f"The byte 0x{error.object[error.start]:02X} is not valid {error.encoding.upper()}. "
                "Save the file as UTF-8.",
                path=display_name(path),
                line=_first_undecodable_line(path) if encoding == "utf-8-sig" else None,
            ) from error


def _first_undecodable_line(path: StrPath) -> int | None:
    """Decoding runs a block ahead of the reader, so finding the line takes a second pass."""
    if not Path(path).is_file():
        return None
    with open_binary(path) as stream:
        for number, line in enumerate(stream, 1):
            try:
                line.decode()
            except UnicodeDecodeError:
                return number
    return None


@contextmanager
def atomic_output(path: StrPath) -> Iterator[Path]:
    """A scratch path to write to, which replaces `path` if the block succeeds and vanishes if not.

    The scratch name ends as `path` does, so writers that go by the suffix work. A device or a named pipe
    cannot be replaced and is handed out itself.
    """
    if is_stream(path):
        yield Path(path)
        return
    target = writable_target(path)
    scratch = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        yield scratch
        replace_durably(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)


def is_stream(path: StrPath) -> bool:
    """Whether `path` is a device or a pipe, such as /dev/stdout."""
    return Path(path).is_char_device() or Path(path).is_fifo()


def writable_target(path: StrPath) -> Path:
    """The file that writing to `path` means, behind any symbolic link, with its folder made."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError("This is a folder. Name a file to write.", path=path)
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def replace_durably(scratch: Path, target: Path) -> None:
    """Rename, with the data on disk first, so that a power cut cannot leave `target` empty."""
    with scratch.open("r+b") as file:
        os.fsync(file.fileno())
    scratch.replace(target)
