"""Write a file or a folder so that it appears whole or not at all."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ducklink.errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_output(path: StrPath) -> Iterator[Path]:
    """Yield a scratch file, which replaces `path` if the block succeeds and is deleted if not.

    The scratch name ends as `path` does, so writers that go by the suffix work. A device or a named pipe
    cannot be replaced and is yielded itself.
    """
    if is_stream(path):
        yield Path(path)
        return
    target = writable_target(path)
    scratch = _scratch_beside(target)
    try:
        create_like(scratch, target)
        yield scratch
        publish(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(target: Path) -> Iterator[Path]:
    """Like `atomic_output`, for a folder. `target` must be absent or empty."""
    scratch = _scratch_beside(target)
    try:
        scratch.mkdir(parents=True)
        _copy_permissions(target, scratch, plus=stat.S_IRWXU)
        yield scratch
        publish(scratch, target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def is_stream(path: StrPath) -> bool:
    """Whether `path` is a device or a pipe, such as /dev/stdout."""
    return Path(path).is_char_device() or Path(path).is_fifo()


def writable_target(path: StrPath) -> Path:
    """The file that writing to `path` means, behind any symbolic link. Its folder is made if missing."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError("This is a folder. Name a file to write.", path=path)
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def create_like(scratch: Path, target: Path) -> None:
    """Create `scratch` if it is missing, readable by no one who cannot read `target`."""
    scratch.touch(0o600 if target.exists() else 0o666)
    _copy_permissions(target, scratch, plus=stat.S_IRUSR | stat.S_IWUSR)


def publish(scratch: Path, target: Path) -> None:
    """Make a finished `scratch` the new `target`, with the mode, owner and group of the old one."""
    _copy_permissions(target, scratch)
    replace_durably(scratch, target)


def replace_durably(scratch: Path, target: Path) -> None:
    """Rename, with the data on disk first, so that a power cut cannot leave `target` empty."""
    flush(scratch)
    scratch.replace(target)
    sync(target.parent)


def flush(path: Path) -> None:
    """Put a file, or a folder with all that it holds, on disk."""
    for each in (*path.rglob("*"), path):
        sync(each)


def sync(path: Path) -> None:
    """Put one file, or the list of a folder's entries, on disk."""
    # A folder that may be written but not listed cannot be opened, and neither can any folder on Windows.
    if path.is_dir() and (os.name != "posix" or not os.access(path, os.R_OK)):
        return
    descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _scratch_beside(target: Path) -> Path:
    return target.with_name(f".{secrets.token_hex(4)}.{target.name}")


def _copy_permissions(source: Path, path: Path, *, plus: int = 0) -> None:
    if source.exists():
        from ducklink.storage.permissions import Permissions  # It imports numpy, which `--help` does without.

        state = source.stat()
        mode = stat.S_IMODE(state.st_mode) | plus
        Permissions(mode, mode, state.st_uid, state.st_gid).apply(path)
