"""The linkers, texts and files that the tables share. Each is made when it is first asked for."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from benchmarks.odd_kbs import ODD_KBS
from ducklink import Document, Linker, Mention
from ducklink.formats.corpus.jsonl import JsonObject, encode_line
from scripts.worlds import Worlds

SENTENCE = "From Paris we drove to Dallas, Texas."
LABELLED_SENTENCE = Document(SENTENCE, [Mention(5, 10, ("Paris,_Texas",)), Mention(23, 29, ("Dallas",))])
ROWS = 20_000
ODD_TITLES = {"twenty": "20 entities", "namesakes": "10,000 namesakes", "hub": "the hub"}


@dataclass(frozen=True)
class Inputs:
    worlds: Worlds
    scratch: Path
    cleanup: ExitStack
    """For what must end with the table."""

    def linker(self, name: str) -> Linker:
        """That of a world, of one of `ODD_KBS`, or `wiki-trained`."""
        if name == "wiki-trained":
            return self.worlds.trained("wiki")
        if name in ODD_KBS and not (self.worlds.linkers / name).exists():
            Linker.build(*ODD_KBS[name](), out=self.worlds.linkers / name)
        return self.worlds.linker(name)

    def copy(self, name: str) -> Linker:
        """A linker to edit."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch), name)
        return Linker.load(shutil.copytree(self.linker(name).path, folder, copy_function=os.link))

    @cached_property
    def book(self) -> Document:
        return joined(self.worlds.documents("wiki", "cweb"))

    @cached_property
    def chapter(self) -> Document:
        return joined(self.worlds.documents("wiki", "cweb")[:12])

    @cached_property
    def places(self) -> pl.DataFrame:
        """The `id`, `name` and `description` of `ROWS` random places."""
        table = pl.read_parquet(self.worlds.data / "places" / "kb" / "entities.parquet")
        return table.select("id", "name", "description").sample(ROWS, seed=0)

    @cached_property
    def rows(self) -> list[Document]:
        pairs = self.places.select("id", "name").iter_rows()
        return [Document(f"Shipped to {name}", [Mention(11, 11 + len(name), (id,))]) for id, name in pairs]

    def file(self, name: str, content: str | bytes) -> Path:
        path = Path(tempfile.mkdtemp(dir=self.scratch), name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def corpus(self, documents: Iterable[Document]) -> Path:
        return self.file("corpus.jsonl", b"".join(encode_line(as_json(document)) for document in documents))


def as_json(document: Document) -> JsonObject:
    mentions = document.mentions and [
        {"start": mention.start, "end": mention.end, "entity": mention.gold} for mention in document.mentions
    ]
    return {"text": document.text, "mentions": mentions}


def in_words(document: Document) -> str:
    return f"{round(len(document.text.split()), -3):,} words"


def joined(documents: Sequence[Document]) -> Document:
    mentions, start = [], 0
    for document in documents:
        mentions += [Mention(start + m.start, start + m.end, m.gold) for m in document.mentions]
        start += len(document.text) + 2
    return Document("\n\n".join(document.text for document in documents), mentions)
