"""The labelled corpora of the three worlds, and the linkers built from their knowledge bases."""

import argparse
from functools import cache
from pathlib import Path

from ducklink import Document, Linker
from ducklink.formats.corpus.reading import read_documents

TRAIN = {"wiki": ("wikipedia-train", "aida-train"), "places": ("lgl-train",), "diseases": ("ncbi-train",)}
DEV = {"wiki": ("wikipedia-dev", "aida-dev"), "places": ("lgl-dev",), "diseases": ("ncbi-dev",)}
TEST = {
    "wiki": ("aida-test", "msnbc", "aquaint", "ace2004", "wned-wiki"),
    "places": ("lgl-test",),
    "diseases": ("ncbi-test",),
}


class Worlds:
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

    def _linker(self, world: str) -> Linker:
        folder = self.linkers / world
        return Linker.load(folder) if folder.exists() else Linker.build(self.data / world / "kb", out=folder)
