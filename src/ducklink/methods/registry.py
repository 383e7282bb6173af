"""The methods by name. A linker folder only chooses among these; it never names code to run."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from ducklink.errors import InputError, LinkerFolderError, require_extra
from ducklink.kb.store import Store
from ducklink.ranking.decision import Method

if TYPE_CHECKING:
    from ducklink.training.job import Trainer


class _Entry(NamedTuple):
    linking: str
    """Has `load(store)`."""
    training: str
    """Has `train(job)`."""
    roles: tuple[str, ...]
    """The parts that it may read, besides those of every linker."""


_METHODS = {
    "hybrid": _Entry("hybrid.method", "hybrid.training", ("biencoder", "precedents")),
    "duck": _Entry("duck.method", "duck.training", ("biencoder", "duck_decision")),
    "feedforward": _Entry(
        "graph_embedding.feedforward.method",
        "graph_embedding.feedforward.training",
        ("feedforward", "doc2vec", "walk_vectors"),
    ),
    "end2end": _Entry(
        "graph_embedding.end2end.method",
        "graph_embedding.end2end.training",
        ("end2end", "word2vec", "ganea_vectors", "walk_vectors"),
    ),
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


def foreign_roles(name: str) -> set[str]:
    """The parts that only other methods read."""
    return {role for entry in _METHODS.values() for role in entry.roles} - set(_METHODS[name].roles)
