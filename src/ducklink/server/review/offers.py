"""The mentions of a corpus that the page offers for review, best first."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import JsonObject, unlabelled_to_json
from ducklink.formats.corpus.options import CorpusOptions
from ducklink.formats.corpus.reading import read_documents
from ducklink.linker import Linker
from ducklink.records import Document, Mention

_MOST_OFFERS = 2_000
_LONGEST_TEXT, _PASSAGE_MARGIN = 50_000, 5_000
"""Every decision sends and links its whole text, so of a longer one only a passage is offered."""
_SOURCE = "ducklink_source"


@dataclass(frozen=True)
class Offer:
    """A span to decide. The document has `mentions` only if the corpus gives them."""

    document: JsonObject
    start: int
    end: int
    occurrences: int


class Offers:
    """Holds the corpus, and ranks it once for each version of the linker. To be used from one event loop."""

    def __init__(self, paths: Sequence[str], reading: CorpusOptions, threads: int) -> None:
        self.corpus = list(read_documents(paths, reading))
        if not self.corpus:
            raise InputError("There is no document to review here. Check the file.", path=paths[0])
        self._threads = threads
        self._ranking = asyncio.Lock()
        self._version: str | None = None
        self._ranked: list[tuple[Document, Mention]] = []

    async def part(self, linker: Linker, offset: int, limit: int) -> tuple[list[Offer], int]:
        """Some of the offers, and how many there are in all."""
        async with self._ranking:
            if self._version != linker.version:
                self._ranked, self._version = await asyncio.to_thread(self._rank, linker), linker.version
            return [_offer(*pick) for pick in self._ranked[offset : offset + limit]], len(self._ranked)

    def _rank(self, linker: Linker) -> list[tuple[Document, Mention]]:
        tagged = (replace(document, extra={_SOURCE: document}) for document in self.corpus)
        suggested = linker.suggest(tagged, count=_MOST_OFFERS, threads=self._threads)
        picks = [(d.extra[_SOURCE], mention) for d in suggested for mention in d.mentions or ()]
        return sorted(picks, key=lambda pick: pick[1].extra["rank"])


def _offer(document: Document, pick: Mention) -> Offer:
    first, last = _passage(document.text, pick)
    given = [
        Mention(m.start - first, m.end - first, candidates=m.candidates)
        for m in document.mentions or ()
        if first <= m.start and m.end <= last
    ]
    record = unlabelled_to_json(Document(document.text[first:last], given, document.id))
    if document.mentions is None:
        del record["mentions"]
    return Offer(record, pick.start - first, pick.end - first, pick.extra["occurrences"])


def _passage(text: str, pick: Mention) -> tuple[int, int]:
    """All of a text, or of a long one the words around the mention."""
    if len(text) <= _LONGEST_TEXT:
        return 0, len(text)
    first, last = max(pick.start - _PASSAGE_MARGIN, 0), min(pick.end + _PASSAGE_MARGIN, len(text))
    if first > 0:
        first = max(text.find(" ", first, pick.start) + 1, first)
    if last < len(text) and (space := text.rfind(" ", pick.end, last)) >= 0:
        last = space
    return first, last
