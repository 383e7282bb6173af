"""ducklink through its public interface."""

from pathlib import Path

from benchmarks.peers.exchange import Answers, Inputs, Link, Text, read_json
from ducklink import Document, Linker, Mention


def build(inputs: Inputs, folder: Path) -> None:
    """From the KB each time, so that the trained linker's time is the whole of it, as for the peers."""
    sources = read_json(inputs.folder / "sources.json")
    linker = Linker.build(sources["kb"], out=folder / "built", threads=1)
    if inputs.trained:
        linker.train(sources["train"], sources["dev"], out=folder / "trained", threads=1)


def load(folder: Path) -> Link:
    linker = Linker.load(folder)

    def link(texts: list[Text]) -> Answers:
        documents = (Document(text.text, [Mention(*span) for span in text.spans]) for text in texts)
        return [[one.entity for one in links] for links in linker.link_many(documents, nil=False, threads=1)]

    return link


def load_for_raw_text(folder: Path) -> Link:
    """It finds the spans itself, so each answer is a start, an end and an entity."""
    linker = Linker.load(folder)

    def link(texts: list[Text]) -> Answers:
        found = linker.link_many((text.text for text in texts), threads=1)
        return [[(one.start, one.end, one.entity) for one in links] for links in found]

    return link
