"""Checks on where a command is about to write."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ducklink.errors import InputError
from ducklink.formats.files import STANDARD_INPUT
from ducklink.storage.atomic import is_stream, writable_target


def check_output(out: Path, inputs: Iterable[Path]) -> None:
    """Raise unless `out` can be written without loss. Call it before the work, not after.

    Args:
        out: The file to write. It may be neither a folder nor one of any linker's own files.
        inputs: The files that the command reads. `out` may be none of them, under any name.
    """
    if is_stream(out):
        return
    refuse_linker_file(out)
    if not writable_target(out).exists():
        return
    written = out.stat()
    for path in _with_brat_pairs(inputs):
        with suppress(OSError):  # Standard input need not be a file at all.
            read = os.fstat(sys.stdin.fileno()) if str(path) == STANDARD_INPUT else path.stat()
            if os.path.samestat(read, written):
                raise InputError("This file is also an input and would be lost. Write to another.", path=out)


def refuse_linker_file(out: Path) -> None:
    """Raise if `out` is, or lies within, what ducklink itself keeps in some linker's folder."""
    from ducklink.storage.folder import is_own
    from ducklink.storage.parts import MANIFEST

    target = out.resolve()
    for path in (target, *target.parents):
        if is_own(path, path.parent) and (path.parent / MANIFEST).is_file():
            raise InputError("This path belongs to a linker's folder. Write somewhere else.", path=out)


def _with_brat_pairs(files: Iterable[Path]) -> Iterator[Path]:
    for path in files:
        yield path
        if path.suffix in (".txt", ".ann"):
            yield path.with_suffix(".ann" if path.suffix == ".txt" else ".txt")


@contextmanager
def quiet_on_closed_pipe() -> Iterator[None]:
    """End the block without an error if the reader of standard output, such as `head`, closes it."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
