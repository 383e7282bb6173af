"""Prodigy's exports: a choice among entities for one span, or spans that carry a `kb_id`."""

from typing import Any

import msgspec

from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import checked
from ducklink.formats.corpus.labels import spellings
from ducklink.formats.corpus.spans import check_span, merged
from ducklink.records import Document, Mention


class _Span(msgspec.Struct):
    start: int
    end: int
    text: str | None = None
    kb_id: str | int | None = None


class _Option(msgspec.Struct):
    id: str | int


class _Task(msgspec.Struct):
    text: str
    spans: list[_Span] | None = None
    options: list[_Option] | None = None
    accept: list[str | int] = []
    answer: str = "accept"


def documents(value: Any) -> list[Document]:
    """One task as a document. A choice among options is partial, with the options as candidates."""
    task = checked(value, _Task, "A Prodigy task has `text` and `spans`.")
    identifier = next((str(value[key]) for key in ("id", "_task_hash") if key in value), None)
    extra = {key: value[key] for key in ("meta", "answer") if key in value}
    if task.answer != "accept":
        # A rejected or skipped task says nothing about which entity is right.
        return [Document(task.text, [], identifier, partial=True, extra=extra)]
    is_choice = task.options is not None or bool(task.accept)
    mentions = None if task.spans is None else _mentions(task, task.spans, is_choice)
    return [Document(task.text, mentions, identifier, partial=is_choice, extra=extra)]


def _mentions(task: _Task, spans: list[_Span], is_choice: bool) -> list[Mention]:
    for span in spans:
        check_span(task.text, span.start, span.end, span.text)
    if not is_choice:
        return merged(
            Mention(span.start, span.end, None if span.kb_id is None else spellings([str(span.kb_id)]))
            for span in spans
        )
    if len(spans) > 1:
        raise InputError(f"The choice could be about any of {len(spans)} spans. Keep one span per task.")
    offered = dict.fromkeys(spellings(str(option.id) for option in task.options or ()) or (), 1.0)
    return [
        Mention(span.start, span.end, spellings(map(str, task.accept)), offered or None) for span in spans
    ]
