"""The errors that ducklink raises on purpose. Each message names the cause and the remedy."""

import errno
import importlib.util
import os
from collections.abc import Callable, Sequence
from os import PathLike

_EXAMPLES = 5
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class DucklinkError(Exception):
    """Anything that the user can put right."""


class InputError(DucklinkError, ValueError):
    """A file or an argument that cannot be used as it is."""

    def __init__(
        self, message: str, *, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = [str(path)] if path is not None else []
        if line is not None:
            place.append(f"line {line}")
        super().__init__(f"{', '.join(place)}: {message}" if place else message)


class LinkerFolderError(DucklinkError):
    """A folder that is not a linker, is damaged, or may not be replaced."""


class MissingExtraError(DucklinkError, ImportError):
    """An optional part of ducklink that is not installed."""


def examples(values: Sequence[str], show: Callable[[str], str] = repr) -> str:
    """The first few of `values` for a message, and how many more there are."""
    more = f" and {len(values) - _EXAMPLES:,} more" * (len(values) > _EXAMPLES)
    return ", ".join(map(show, values[:_EXAMPLES])) + more


def lack_of_room(error: BaseException | None) -> str | None:
    """The system's reason, if a full disk caused `error`. Libraries in Rust or C++ keep only that text."""
    while error is not None:
        for reason in map(os.strerror, _NO_ROOM):
            if reason in str(error):
                return reason
        error = error.__cause__ or error.__context__
    return None


def require_extra(extra: str, *modules: str) -> None:
    """Raise with the install command unless every one of `modules` can be imported."""
    if missing := [module for module in modules if importlib.util.find_spec(module) is None]:
        raise MissingExtraError(
            f"This needs {', '.join(missing)}. In a clone of ducklink, run: pip install '.[{extra}]'"
        )
