"""The errors that ducklink raises on purpose. Each message names the cause and the remedy."""

import importlib.util
from os import PathLike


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


def require_extra(extra: str, *modules: str) -> None:
    """Raise with the install command unless every one of `modules` can be imported."""
    if missing := [module for module in modules if importlib.util.find_spec(module) is None]:
        raise MissingExtraError(
            f"This needs {', '.join(missing)}. In a clone of ducklink, run: pip install '.[{extra}]'"
        )
