"""Guards for what commands write."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ducklink.errors import InputError
from ducklink.formats.files import STANDARD_INPUT


def files_read(files: Iterable[Path]) -> Iterator[Path]:
    """The files, with the other half of each that is one of a brat pair."""
    for path in files:
        yield path
        if path.suffix in (".txt", ".ann"):
            other = path.with_suffix(".ann" if path.suffix == ".txt" else ".txt")
            yield from [other] if other.exists() else []


def refuse_overwriting(out: Path, inputs: Iterable[Path], linker: Path) -> None:
    """Raise if `out` is one of the inputs under any name, or a file of the linker."""
    if not out.is_file():
        return
    if linker.resolve() in out.resolve().parents:
        raise InputError("This file is in the linker's folder. Write somewhere else.", path=out)
    written = out.stat()
    for path in files_read(inputs):
        with suppress(OSError):  # Standard input need not be a file at all.
            read = os.fstat(sys.stdin.fileno()) if str(path) == STANDARD_INPUT else path.stat()
            if os.path.samestat(read, written):
                raise InputError("This file is also an input and would be lost. Write to another.", path=out)


@contextmanager
def quiet_on_closed_pipe() -> Iterator[None]:
    """A reader such as `head` that has had enough is no error."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
