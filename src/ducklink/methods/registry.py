"""The methods by name. A linker folder only chooses among these; it never names code to run."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from ducklink.errors import InputError, LinkerFolderError, require_extra
from ducklink.kb.store import Store
from ducklink.ranking.decision import Method

if TYPE_CHECKING:
    from ducklink.training.job import Trainer


class _Modules(NamedTuple):
    linking: str
    """Has `load(store)`."""
    training: str
    """Has `train(job)`."""


_METHODS = {
    "hybrid": _Modules("hybrid.method", "hybrid.training"),
    "duck": _Modules("duck.method", "duck.training"),
    "feedforward": _Modules("feedforward.method", "feedforward.training"),
    "end2end": _Modules("end2end.method", "end2end.training"),
}


def load_method(store: Store) -> Method:
    name = store.snapshot.settings["method"]
    if name not in _METHODS:
        raise LinkerFolderError(f"{store.snapshot.path} uses the unknown method {name!r}. Upgrade ducklink.")
    return import_module(f"ducklink.methods.{_METHODS[name].linking}").load(store)


def find_trainer(name: str) -> "Trainer":
    if name not in _METHODS:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(_METHODS)}.")
    if name != "hybrid":
        require_extra("train", "torch", "accelerate")
    return import_module(f"ducklink.methods.{_METHODS[name].training}").train
