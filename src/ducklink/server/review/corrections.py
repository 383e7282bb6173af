"""The file of decisions: labelled documents in JSON Lines, as `train` reads them.

A writer names the lines that it replaces by their revision, a hash of the line. So several tabs, workers and
servers can share a file, and none overwrites a decision that it has not seen.
"""

import hashlib
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ducklink.errors import DucklinkError, InputError
from ducklink.formats.corpus.jsonl import JsonObject, document_from_json, encode_line
from ducklink.formats.files import located
from ducklink.formats.json_text import decode_json
from ducklink.records import Document
from ducklink.storage.atomic import atomic_output, is_stream, writable_target

_LOCK_SECONDS = 20


class ConflictError(DucklinkError):
    """The file has changed since the writer read it."""


class CorrectionsFileError(DucklinkError):
    """The file cannot be read or written."""


@dataclass(frozen=True)
class Entry:
    """One line of the file."""

    line: bytes
    revision: str
    record: JsonObject
    document: Document

    @classmethod
    def parse(cls, line: bytes) -> "Entry":
        record = decode_json(line)
        revision = hashlib.blake2b(line, digest_size=12).hexdigest()
        return cls(line, revision, record, document_from_json(record))

    @property
    def is_empty(self) -> bool:
        """Whether it holds no decision. Training on it makes a linker forget the text's earlier labels."""
        return self.document.partial and not self.document.mentions


class CorrectionsFile:
    """Safe to use from any number of threads and processes."""

    def __init__(self, path: Path) -> None:
        """Create the file if it is missing. One that is broken or cannot be written is an error at once."""
        if is_stream(path):
            raise InputError("Corrections cannot be kept in a pipe or a device. Name a file.", path=path)
        self.path = writable_target(path)
        self._parsed: dict[bytes, Entry] = {}
        with self._locked():
            self.path.open("ab").close()
            self.entries()

    def entries(self) -> list[Entry]:
        try:
            lines = self.path.read_bytes().removeprefix(BOM_UTF8).splitlines()
        except FileNotFoundError:
            lines = []
        entries = []
        for number, line in enumerate(lines, 1):
            if line.strip():
                with located(str(self.path), number):
                    entries.append(self._parsed.get(line) or Entry.parse(line))
        self._parsed = {entry.line: entry for entry in entries}
        return entries

    def replace(self, revisions: Collection[str], records: Sequence[JsonObject]) -> list[Entry]:
        """Put `records` in place of the lines with these revisions. They are on disk when this returns.

        A record takes the place of the line with its text, and keeps that line's other fields.

        Raises:
            ConflictError: If one of those lines is gone, or a record's text is in the file unbeknown.
        """
        with self._locked():
            entries = self.entries()
            replaced = {entry.document.text: entry for entry in entries if entry.revision in revisions}
            unseen = {entry.document.text for entry in entries} - replaced.keys()
            if {*revisions} - {e.revision for e in entries} or any(r["text"] in unseen for r in records):
                raise ConflictError("The corrections have changed since they were read. Read them again.")
            new = {record["text"]: _merged(replaced.get(record["text"]), record) for record in records}
            unplaced = dict(new)
            kept = [unplaced.pop(e.document.text, None) if e.revision in revisions else e for e in entries]
            with atomic_output(self.path) as scratch, scratch.open("wb") as output:
                output.writelines(entry.line + b"\n" for entry in (*kept, *unplaced.values()) if entry)
        return list(new.values())

    @contextmanager
    def _locked(self) -> Iterator[None]:
        lock = self.path.with_name(f".{self.path.name}.lock")
        try:
            with FileLock(lock, timeout=_LOCK_SECONDS):
                try:
                    yield
                finally:
                    with suppress(OSError):
                        lock.unlink()
        except OSError as error:
            raise CorrectionsFileError(
                f"{self.path} could not be written ({error.strerror or 'another program has locked it'}), "
                "and is unchanged. Check its folder's permissions and free space."
            ) from error


def _merged(old: Entry | None, record: JsonObject) -> Entry:
    return Entry.parse(encode_line({**(old.record if old else {}), **record}).rstrip())
