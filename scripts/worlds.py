"""The worlds that the shipped weights are fitted and measured on: each a KB with text labelled against it."""

import argparse
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ducklink import Document, Linker
from ducklink.formats.corpus.reading import read_documents
from ducklink.kb.store import Store
from ducklink.lifecycle.upgrades import open_upgraded
from ducklink.storage.folder import Snapshot
from ducklink.storage.parts import Part
from ducklink.weights import SHIPPED


@dataclass(frozen=True)
class World:
    family: str
    """Worlds of one family share texts, a KB or a subject, so they are left out together."""
    language: str = "en"
    train: tuple[str, ...] = ("train",)
    dev: tuple[str, ...] = ("dev",)
    test: tuple[str, ...] = ("test",)
    fully_marked: bool = True
    """Whether every mention in its text is labelled, so that it can measure mention detection."""
    running_text: bool = True
    """Or else records, each of which is one mention."""
    concepts: bool = False
    """Whether its entities are kinds of things, and not individuals with proper names."""


FIRST_THREE = {
    "wiki": World(
        "wiki",
        train=("wikipedia-train", "aida-train"),
        dev=("wikipedia-dev", "aida-dev"),
        test=("aida-test", "msnbc", "aquaint", "ace2004", "wned-wiki"),
    ),
    "places": World("places", train=("lgl-train",), dev=("lgl-dev",), test=("lgl-test",)),
    "diseases": World(
        "diseases", train=("ncbi-train",), dev=("ncbi-dev",), test=("ncbi-test",), concepts=True
    ),
}
FIFTEEN = {
    "cells": World("craft", concepts=True),
    "processes": World("craft", concepts=True),
    "chemicals": World("craft", concepts=True),
    "phenotypes": World("diseases", concepts=True),
    "threats": World("threats"),
    "westeros": World("westeros", fully_marked=False),
    "apis": World("apis", fully_marked=False),
    "nouns": World("nouns", fully_marked=False, concepts=True),
    "jobs": World("jobs", fully_marked=False, running_text=False, concepts=True),
    "products": World("products", train=(), fully_marked=False, running_text=False),
    "organisations": World("organisations", fully_marked=False, running_text=False),
    "goroda": World("places", "ru"),
    "orte": World("places", "de"),
    "diagnoses": World("diagnoses", "ru", concepts=True),
    "tumours": World("tumours", "es", concepts=True),
}
WORLDS = FIFTEEN | FIRST_THREE
TRAIN, DEV, TEST = (
    {name: getattr(world, split) for name, world in FIRST_THREE.items()} for split in ("train", "dev", "test")
)
"""The corpora of the three worlds that the peers and the papers' methods are measured on."""
FAMILIES = tuple(dict.fromkeys(world.family for world in WORLDS.values()))


class Worlds:
    """The worlds' corpora, and their untrained linkers, which are built where they are missing."""

    def __init__(self, data: Path, linkers: Path) -> None:
        self.data, self.linkers = data, linkers
        self.documents = cache(self._documents)
        self.linker = cache(self._linker)

    @staticmethod
    def parser(description: str | None) -> argparse.ArgumentParser:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument(
            "--data", type=Path, required=True, help="a folder for each world: kb/ and corpora"
        )
        parser.add_argument("--linkers", type=Path, required=True, help="where built linkers are kept")
        return parser

    def corpus(self, world: str, name: str) -> Path:
        return self.data / world / f"{name}.jsonl.gz"

    def _documents(self, world: str, name: str) -> list[Document]:
        return list(read_documents([self.corpus(world, name)]))

    def _linker(self, world: str, weights: Path = SHIPPED) -> Linker:
        """With the ranker and the detector in the folder `weights`, whatever it was built with."""
        folder = self.linkers / world
        if not folder.exists():
            Linker.build(self.data / world / "kb", out=folder, language=WORLDS[world].language, threads=1)
        return Linker(with_weights(open_upgraded(folder), weights))

    def trained(self, world: str) -> Linker:
        """Trained with default settings, and kept as WORLD-trained."""
        folder, corpora = self.linkers / f"{world}-trained", (WORLDS[world].train, WORLDS[world].dev)
        if folder.exists():
            return Linker.load(folder)
        train, dev = ([self.corpus(world, name) for name in names] for names in corpora)
        return self.linker(world).train(train, dev, out=folder, threads=1)


def with_weights(snapshot: Snapshot, weights: Path) -> Store:
    roles = [role for role in ("ranker", "detector") if (weights / role).exists()]
    return Store(snapshot.with_parts(**{role: Part(weights / role) for role in roles}))
