"""Linked documents gathered on disk as they come, so that a killed run can be taken up again."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from glob import escape
from pathlib import Path

import msgspec

from ducklink._core import progress
from ducklink.errors import DucklinkError, InputError
from ducklink.formats.corpus.jsonl import JsonObject, encode_line


@dataclass(frozen=True)
class Journal:
    """A JSON Lines file that only grows, and can be read any number of times."""

    path: Path

    def recover(self) -> int:
        """Cut off whatever a kill left half written, and count the records before it."""
        records = size = 0
        with self.path.open("a+b") as file:
            file.seek(0)
            for line in file:
                if not _is_whole(line):
                    break
                records, size = records + 1, size + len(line)
            file.truncate(size)
        return records

    def extend(self, records: Iterable[JsonObject]) -> None:
        with self.path.open("ab") as file, progress.task("Documents linked") as advance:
            for record in records:
                file.write(encode_line(record))
                advance(1)

    def __iter__(self) -> Iterator[JsonObject]:
        with self.path.open("rb") as file:
            yield from map(msgspec.json.decode, file)


def _is_whole(line: bytes) -> bool:
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except msgspec.DecodeError:
        return False
    return line.endswith(b"\n")


@contextmanager
def journal_for(target: Path, job: str | None) -> Iterator[Journal]:
    """The journal beside `target`, holding what an interrupted run of the same `job` left.

    `job` is 16 hex digits that stand for all that the output depends on, or `None` if that is unknown.
    """
    path = target.with_name(f"{target.name}.{job or '0' * 16}.partial")
    with _sole_writer(target):
        for stale in target.parent.glob(f"{escape(target.name)}.{'[0-9a-f]' * 16}.partial"):
            if stale != path or job is None:
                stale.unlink()
        keep = False
        try:
            yield Journal(path)
        except BaseException as error:
            # Bad input must be changed before the next run, which makes that another job.
            keep = job is not None and not isinstance(error, DucklinkError)
            raise
        finally:
            if not keep:
                path.unlink(missing_ok=True)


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
