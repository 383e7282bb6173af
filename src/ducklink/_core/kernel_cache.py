"""Where compiled kernels are kept between runs.

numba's own cache fails at import if no folder is writable, and fails a call if the disk is full. It also
unpickles whatever lies in its folder, so that folder must be one that no other user can write to.
"""

import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

from ducklink._core.kernel_digest import digest


class KernelCache:
    """One function's cache, with the interface that numba's dispatcher expects.

    It is read from every folder of `cache_folders` and written to the first, if that can be written.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        self._folders = cache_folders(Path(function.__code__.co_filename).absolute().parent)
        self.cache_path = str(self._folders[0])

    def load_overload(self, signature: Any, context: Any) -> Any:
        for folder in self._folders:
            with suppress(OSError):
                if (compiled := self._in(folder).load_overload(signature, context)) is not None:
                    return compiled
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            self._in(self._folders[0]).save_overload(signature, compiled)

    def _in(self, folder: Path) -> caching.FunctionCache:
        stamp = digest(self._function), self._options

        class Locator(caching.InTreeCacheLocator):
            @classmethod
            def from_function(cls, function: Any, file: str) -> Any:
                return cls(function, file)

            def get_cache_path(self) -> str:
                return str(folder)

            def get_source_stamp(self) -> Any:
                return stamp

            def get_disambiguator(self) -> str:
                return "kernel"  # Not its line, which any edit above it moves.

        class Implementation(caching.CompileResultCacheImpl):
            _locator_classes = [Locator]  # noqa: RUF012

        class Cache(caching.FunctionCache):
            _impl_class = Implementation

        return Cache(self._function)


@cache
def cache_folders(sources: Path) -> list[Path]:
    """The folders that may hold the kernels of the modules in `sources`, the one to write to first.

    `__pycache__` is as trusted as the bytecode that Python runs from it. Even where it is read-only it may
    hold kernels, from when an image was built.
    """
    installed, name = (
        sources / "__pycache__",
        caching.InTreeCacheLocator.get_suitable_cache_subpath(sources / "_"),
    )
    configured = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    if configured and (chosen := private_folder(Path(configured))):
        return [chosen / name]
    if _is_writable(installed):
        return [installed]
    spare = next(filter(None, map(private_folder, _spare_places())), None)
    return [spare / name, installed] if spare else [installed]


def _spare_places() -> Iterator[Path]:
    with suppress(RuntimeError):  # The user has no home.
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with suppress(OSError):
        yield Path(tempfile.gettempdir())


def private_folder(parent: Path) -> Path | None:
    """This user's own folder in `parent`, or None if it cannot be made or another user could change it."""
    user = os.geteuid() if os.name == "posix" else 0
    try:
        parent.mkdir(0o700, parents=True, exist_ok=True)
        folder = parent.resolve() / f"ducklink-kernels-{user}"
        folder.mkdir(0o700, exist_ok=True)
        # On Windows, the home and the temporary folder are the user's own.
        private = os.name != "posix" or _is_private(folder, user)
    except OSError:
        return None
    return folder if private and _is_writable(folder) else None


def _is_private(folder: Path, user: int) -> bool:
    def guards_its_entries(state: os.stat_result) -> bool:
        # In a sticky folder such as /tmp, only an entry's owner can replace it.
        shared = state.st_mode & (stat.S_IWGRP | stat.S_IWOTH) and not state.st_mode & stat.S_ISVTX
        return state.st_uid in (user, 0) and not shared

    own = folder.lstat()
    closed = (
        stat.S_ISDIR(own.st_mode) and own.st_uid == user and not own.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    )
    return closed and all(guards_its_entries(parent.stat()) for parent in folder.parents)


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
    return folder.is_dir() and os.access(folder, os.W_OK | os.X_OK, effective_ids=os.name == "posix")
