"""BLINK's training and benchmark files: one mention per record, between its two contexts."""

from typing import Any

import msgspec

from ducklink.formats.corpus.jsonl import checked
from ducklink.formats.corpus.labels import spellings, title_spellings
from ducklink.formats.corpus.spans import join_around
from ducklink.records import Document, Mention


class _Record(msgspec.Struct):
    context_left: str
    mention: str
    context_right: str
    id: str | int | None = None
    query_id: str | int | None = None
    label_id: str | int | None = None
    label_title: str | None = None
    page_id: str | int | None = msgspec.field(name="Wikipedia_ID", default=None)
    page_url: str | None = msgspec.field(name="Wikipedia_URL", default=None)
    page_title: str | None = msgspec.field(name="Wikipedia_title", default=None)


def documents(value: Any) -> list[Document]:
    """One record as a partial document with one mention."""
    record = checked(value, _Record, "A BLINK record has `context_left`, `mention` and `context_right`.")
    text, start, end = join_around(record.context_left, record.mention, record.context_right)
    title = record.page_title or record.label_title
    ids = (str(label) for label in (record.page_url, record.page_id, record.label_id) if label is not None)
    gold = spellings(ids)
    if title:
        gold = tuple(dict.fromkeys(title_spellings(title) + (gold or ())))
    identifier = next((str(item) for item in (record.id, record.query_id) if item is not None), None)
    return [Document(text, [Mention(start, end, gold)], identifier, partial=True)]
