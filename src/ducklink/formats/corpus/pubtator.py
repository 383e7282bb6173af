"""PubTator: `id|t|title`, `id|a|abstract`, then one tab-separated line per mention."""

import re
from collections.abc import Iterable, Iterator

from ducklink.errors import InputError
from ducklink.formats.corpus.labels import concept_spellings
from ducklink.formats.corpus.spans import check_span, merged, offset
from ducklink.formats.files import located
from ducklink.records import Document, Mention

PASSAGE = re.compile(r"([^|\s]+)\|([ta])\|(.*)")


def read(lines: Iterable[str], source: str) -> Iterator[Document]:
    """The documents in the lines of a file, which errors call `source`. Relations are skipped."""
    identifier, text = None, ""
    mentions: list[Mention] = []
    for number, line in enumerate(lines, 1):
        passage = PASSAGE.fullmatch(line.rstrip("\r\n"))
        if passage and passage[2] == "t":
            if identifier is not None:
                yield Document(text, merged(mentions), identifier)
            identifier, text, mentions = passage[1], passage[3], []
        elif passage and passage[1] == identifier:
            text += " " + passage[3]
        elif line.strip():
            with located(source, number):
                mentions += _mentions(line.rstrip().split("\t"), identifier, text)
    if identifier is not None:
        yield Document(text, merged(mentions), identifier)


def _mentions(fields: list[str], identifier: str | None, text: str) -> list[Mention]:
    if len(fields) < 4 or fields[0] != identifier:
        raise InputError(
            "This is not PubTator. After `id|t|title` and `id|a|abstract`, write the same id, start, end, "
            "mention, type and concept, separated by tabs."
        )
    if fields[1][:1].isalpha():
        return []  # A relation between two concepts, such as `CID`.
    start, end = offset(fields[1]), offset(fields[2])
    check_span(text, start, end, fields[3])
    return [Mention(start, end, concept_spellings(fields[5]) if len(fields) > 5 else None)]
