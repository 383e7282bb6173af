"""AIDA-CoNLL: one token per line, and for a mention's tokens `B` or `I`, its text, its entity and its URL."""

import re
from collections.abc import Iterable, Iterator

from ducklink.errors import InputError
from ducklink.formats.corpus.labels import spellings, title_spellings
from ducklink.records import Document, Mention

DOCUMENT_START = "-DOCSTART-"

_JAVA_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
# A line saved with other separators must not pass for one long token.
_OTHER_SEPARATOR = re.compile(r"[ ,;][BI][ ,;-]")


class _DocumentBuilder:
    """A document being read. Tokens are joined by spaces, and sentences by line breaks."""

    def __init__(self, heading: str) -> None:
        self.id = heading.removeprefix(DOCUMENT_START).strip().removeprefix("(").removesuffix(")")
        self.pieces: list[str] = []
        self.length = 0
        self.separator = ""
        self.mentions: list[Mention] = []

    def end_sentence(self) -> None:
        self.separator = "\n" if self.pieces else ""

    def add(self, token: str, tag: str, gold: tuple[str, ...]) -> None:
        continues = tag == "I" and self.mentions and self.mentions[-1].end == self.length
        self.pieces.append(self.separator + token)
        self.length += len(self.pieces[-1])
        self.separator = " "
        if continues:
            self.mentions[-1].end = self.length
        elif tag:
            self.mentions.append(Mention(self.length - len(token), self.length, gold))

    def document(self) -> Document:
        return Document("".join(self.pieces), self.mentions, self.id or None)


def read(lines: Iterable[str], source: str) -> Iterator[Document]:
    """The documents in the lines of a file, which errors call `source`."""
    builder = None
    for number, line in enumerate(lines, 1):
        token, *fields = map(str.strip, line.rstrip().split("\t"))
        if token.startswith(DOCUMENT_START):
            if builder:
                yield builder.document()
            builder = _DocumentBuilder(token)
        elif not token and not fields:
            if builder:
                builder.end_sentence()
        elif builder and _is_token_line(token, fields):
            builder.add(token, fields[0] if fields else "", _gold(fields[2:]))
        else:
            raise InputError(
                f"This is not AIDA-CoNLL. After {DOCUMENT_START}, write a token alone, or with B or I, "
                "the mention and the entity, separated by tabs.",
                path=source,
                line=number,
            )
    if builder:
        yield builder.document()


def _is_token_line(token: str, fields: list[str]) -> bool:
    if not fields:
        return not _OTHER_SEPARATOR.search(token)
    return bool(token) and fields[0] in ("B", "I") and len(fields) >= 3


def _gold(fields: list[str]) -> tuple[str, ...]:
    """The YAGO name is a Wikipedia title; the URL, page id and Freebase id may follow it."""
    if not fields or fields[0] == "--NME--":
        return ()
    title = _JAVA_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), fields[0])
    return tuple(dict.fromkeys(title_spellings(title) + (spellings(fields[1:]) or ())))
