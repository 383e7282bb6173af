"""Labelled text rewritten to show what the corpora lack: other scripts, loose case, lone sentences."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from string import ascii_letters

import numpy as np
import regex

from ducklink.kb.store import Store
from ducklink.records import Document, Mention

_SENTENCE_END = re.compile(r"(?<=[a-z]{4}[.?!]) (?=[A-Z])|\n")
_CYRILLIC = "абцдефгхижклмнопщрстувшчыз"
_ALPHABETS = {
    "Cyrillic": str.maketrans(ascii_letters, _CYRILLIC + _CYRILLIC.upper()),
    "Hebrew": str.maketrans(ascii_letters, 2 * "אבצדעפגהיךכלמנוףקרסטץםשחןז"),
}

Respelling = Callable[[str, str], Sequence[str]]
"""From a mention's entity and text to pieces of new text. The first, third and so on are mentions of it."""


def rewritten(document: Document, respell: Respelling, between: Callable[[str], str] = str) -> Document:
    text, mentions, done = "", [], 0
    for mention in sorted(document.mentions or (), key=lambda m: m.start):
        if mention.start >= done and mention.gold:
            text += between(document.text[done : mention.start])
            for number, piece in enumerate(
                respell(mention.gold[0], document.text[mention.start : mention.end])
            ):
                if piece and number % 2 == 0:
                    mentions.append(Mention(len(text), len(text) + len(piece), mention.gold))
                text += piece
            done = mention.end
    return Document(text + between(document.text[done:]), mentions)


def sentences(documents: Sequence[Document]) -> Iterator[Document]:
    """Each sentence as a document of its own, which gives no help from the rest of the text."""
    for document in documents:
        cuts = [0, *(end.end() for end in _SENTENCE_END.finditer(document.text)), len(document.text)]
        for start, end in pairwise(cuts):
            inside = [m for m in document.mentions or () if start <= m.start and m.end <= end]
            moved = [replace(m, start=m.start - start, end=m.end - start) for m in inside]
            yield Document(document.text[start:end], moved)


def careless(document: Document, rng: np.random.Generator) -> Document:
    """Half of the mentions lose their capitals."""
    return rewritten(document, lambda _, name: [name.lower() if rng.random() < 0.5 else name])


def abbreviated(document: Document) -> Document:
    """A name of several words is followed by its initials in brackets, and from then on replaced by them."""
    defined: dict[str, str] = {}

    def respell(entity: str, name: str) -> list[str]:
        if entity in defined:
            return [defined[entity]]
        if not re.fullmatch(r"[A-Za-z]+( [A-Za-z]+)+", name):
            return [name]
        defined[entity] = "".join(word[0] for word in name.upper().split())
        return [name, " (", defined[entity], ")"]

    return rewritten(document, respell)


def encipher(text: str, script: str) -> str:
    """The text in a language that neither the lexicon nor the encoder knows."""

    def ideographs(word: re.Match[str]) -> str:
        halves = word[0].lower()[:3], word[0].lower()[3:]
        return "".join(chr(0x4E00 + zlib.crc32(half.encode()) % 12_000) for half in halves if half)

    if script == "Han":
        return re.sub(r"[A-Za-z]+", ideographs, text).replace(" ", "")
    return text.translate(_ALPHABETS[script])


def with_foreign_names(store: Store, documents: Sequence[Document], script: str) -> list[Document]:
    """Enciphered text in which each entity has the name that the KB lists for it in that script, if any."""

    @cache
    def foreign_name(entity: str) -> str:
        row = int(store.find([entity])[0])
        aliases = store.entity(row).aliases if row >= 0 else ()
        return next((name for name in aliases if regex.fullmatch(rf"[\p{{{script}}} -]{{2,}}", name)), "")

    def respell(entity: str, name: str) -> list[str]:
        return [foreign_name(entity)] if foreign_name(entity) else ["", encipher(name, script)]

    return [rewritten(document, respell, lambda text: encipher(text, script)) for document in documents]
