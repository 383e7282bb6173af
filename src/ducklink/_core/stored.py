"""Declared names on disk for named tuples of arrays, so that renaming a field cannot rename a file."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

Group = TypeVar("Group", bound=type)

_NAMES: dict[type, dict[str, str]] = {}


def stored_as(**names: str) -> Callable[[Group], Group]:
    """Declare each field's name on disk, as `field="name"`. Changing a name needs a format upgrade."""

    def declare(kind: Group) -> Group:
        if set(names) != set(fields := kind._fields):  # type: ignore[attr-defined]
            raise TypeError(f"{kind.__name__} has the fields {fields}, but declares {tuple(names)}.")
        _NAMES[kind] = names
        return kind

    return declare


def stored_names(kind: type) -> Mapping[str, str]:
    """Each field's name on disk."""
    if kind not in _NAMES:
        raise TypeError(f"{kind.__name__} has no names on disk. Declare them with @stored_as.")
    return _NAMES[kind]


def by_stored_name(group: tuple[Any, ...]) -> dict[str, Any]:
    """The values of a named tuple, by their names on disk."""
    return {name: getattr(group, field) for field, name in stored_names(type(group)).items()}
