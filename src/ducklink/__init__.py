"""Link text to your own knowledge graph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ducklink._core.host import undoing_import_effects
from ducklink.errors import DucklinkError, InputError
from ducklink.records import Alternative, Document, Entity, Link, Mention

if TYPE_CHECKING:
    from ducklink.linker import Linker
    from ducklink.storage.verification import verify

__all__ = [
    "Alternative",
    "Document",
    "DucklinkError",
    "Entity",
    "InputError",
    "Link",
    "Linker",
    "Mention",
    "verify",
]


def __getattr__(name: str) -> Any:
    # numba takes most of a second to import, which `ducklink --help` should not wait for.
    if name == "Linker":
        with undoing_import_effects():
            return import_module("ducklink.linker").Linker
    if name == "verify":
        return import_module("ducklink.storage.verification").verify
    raise AttributeError(f"module 'ducklink' has no attribute {name!r}")
