"""KILT's entity linking tasks: one mention per record, between two markers."""

from typing import Any

import msgspec

from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import checked
from ducklink.formats.corpus.labels import title_spellings
from ducklink.formats.corpus.spans import join_around
from ducklink.records import Document, Mention

_START, _END = "[START_ENT]", "[END_ENT]"


class _Page(msgspec.Struct):
    wikipedia_id: str | int | None = None
    title: str | None = None


class _Answer(msgspec.Struct):
    answer: str | None = None
    provenance: list[_Page] = []


class _Record(msgspec.Struct):
    input: str
    id: str | int | None = None
    output: list[_Answer] = []


def documents(value: Any) -> list[Document]:
    """One record as a partial document with one mention, without the markers."""
    record = checked(value, _Record, "A KILT record has `input`, and `output` if it is labelled.")
    left, _, rest = record.input.partition(_START)
    mention, closed, right = rest.partition(_END)
    if not closed or _START in rest:
        raise InputError(f"`input` must hold one mention between {_START} and {_END}. Mark it.")
    text, start, end = join_around(left, mention.strip(), right)
    identifier = None if record.id is None else str(record.id)
    return [Document(text, [Mention(start, end, _gold(record.output))], identifier, partial=True)]


def _gold(answers: list[_Answer]) -> tuple[str, ...] | None:
    pages = [page for answer in answers for page in answer.provenance]
    titles = [answer.answer for answer in answers] + [page.title for page in pages]
    labels = [spelling for title in titles if title for spelling in title_spellings(title)]
    labels += [str(page.wikipedia_id) for page in pages if page.wikipedia_id]
    return tuple(dict.fromkeys(labels)) or None
