"""Show what a linker finds by putting it in square brackets."""

from pathlib import Path

from ducklink import Linker
from tests.marking import marked as document


def build(names: str, out: Path) -> Linker:
    """A KB of bare names, separated by semicolons. Each name is its own id."""
    return Linker.build([{"id": name, "name": name} for name in names.split(";")], out=out, threads=1)


def found(linker: Linker, marked: str) -> str:
    """The same text, with brackets around what the linker finds in it."""
    text = document(marked).text
    for link in reversed(linker.link(text)):
        text = f"{text[: link.start]}[{link.text}]{text[link.end :]}"
    return text
