"""Linked documents gathered on disk as they come, so that an interrupted run can resume."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from glob import escape
from itertools import chain
from pathlib import Path

import msgspec

from ducklink._core import progress
from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import JsonObject, encode_line
from ducklink.records import Document
from ducklink.storage.atomic import create_like

_DIGEST_BYTES = 16


@dataclass(frozen=True)
class JsonLinesFile:
    """The records of a file, which can be iterated any number of times."""

    path: Path

    def __iter__(self) -> Iterator[JsonObject]:
        with self.path.open("rb") as file:
            yield from map(msgspec.json.decode, file)


class Journal:
    """The output records so far, as JSON Lines, and in a second file a digest of each one's input document.

    A record is reused only for the very document that it answers, so the input may change between runs.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.digests = path.with_name(f".{path.name}.inputs")
        self.count = 0
        """How many records are known to answer this run's documents."""

    def resume(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Keep the records that answer the first of `documents`, and return the documents that remain."""
        remaining = iter(documents)
        size = 0
        with self.path.open("r+b") as records, self.digests.open("r+b") as digests:
            for line in records:
                if not _is_whole(line) or (document := next(remaining, None)) is None:
                    break
                if digests.read(_DIGEST_BYTES) != _digest(document):
                    remaining = chain([document], remaining)
                    break
                self.count, size = self.count + 1, size + len(line)
            records.truncate(size)
            digests.truncate(self.count * _DIGEST_BYTES)
        return remaining

    def extend(self, answers: Iterable[tuple[Document, JsonObject]]) -> None:
        """Append the output record of each input document."""
        with (
            self.path.open("ab") as records,
            self.digests.open("ab", buffering=0) as digests,  # never behind the records after a kill
            progress.task("Documents linked") as advance,
        ):
            for document, record in answers:
                digests.write(_digest(document))
                records.write(encode_line(record))
                self.count += 1
                advance(1)

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)
        self.digests.unlink(missing_ok=True)


def _digest(document: Document) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(document), digest_size=_DIGEST_BYTES).digest()


def _is_whole(line: bytes) -> bool:
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except msgspec.DecodeError:
        return False
    return line.endswith(b"\n")


@contextmanager
def journal_for(target: Path, settings: object) -> Iterator[Journal]:
    """The journal beside `target`. It outlives the block only if that fails after some work was done.

    Args:
        target: The output file. One run at a time may write it.
        settings: All that the output depends on besides the documents. A journal that was left by a run
            with other settings is deleted.
    """
    key = hashlib.blake2b(ascii(settings).encode(), digest_size=8).hexdigest()
    journal = Journal(target.with_name(f"{target.name}.{key}.partial"))
    with _sole_writer(target):
        for stale in target.parent.glob(f"{escape(target.name)}.{'[0-9a-f]' * 16}.partial"):
            if stale != journal.path:
                Journal(stale).delete()
        create_like(journal.path, target)
        create_like(journal.digests, target)
        try:
            yield journal
        except BaseException:
            if not (journal.path.exists() and journal.path.stat().st_size):
                journal.delete()
            raise
        journal.delete()


@contextmanager
def _sole_writer(target: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    path = target.with_name(f".{target.name}.lock")
    lock = FileLock(path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            "Another run is writing this file. Wait, or choose another --out.", path=target
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove a file that is open.
            path.unlink()
        lock.release()
