"""Label Studio's exports of text tasks, as JSON or JSON-MIN."""

import re
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import Any

import msgspec

from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import checked
from ducklink.formats.corpus.labels import spellings
from ducklink.formats.corpus.spans import check_span, merged, to_code_points
from ducklink.records import Document, Mention

# The classes of CoNLL, OntoNotes and Label Studio's own template say what a name is, and not which one.
_ENTITY_TYPE = re.compile(
    "PER|PERSON|ORG|ORGANI[SZ]ATION|LOC|LOCATION|MISC|GPE|NORP|FAC|PRODUCT|EVENT|WORK_OF_ART|LAW|LANGUAGE"
    "|DATE|TIME|PERCENT|MONEY|QUANTITY|ORDINAL|CARDINAL",
    re.IGNORECASE,
)
_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_ADDRESS = re.compile(r"(/data/|\w+://)\S+")
_REMEDY = "Export a project that labels a <Text>, as JSON."


class _Span(msgspec.Struct):
    start: int
    end: int
    text: str | list[str] | None = None
    """The span's words, or what was typed into a text area about them."""
    labels: list[str] = []
    choices: list[str] = []
    taxonomy: list[list[str]] = []


class _Result(msgspec.Struct):
    value: dict[str, Any] = {}
    to_name: str = ""
    meta: dict[str, Any] | None = None


class _Annotation(msgspec.Struct):
    result: list[_Result] | None = None
    was_cancelled: bool = False
    ground_truth: bool | None = None


class _Task(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[_Annotation] = []
    completions: list[_Annotation] = []
    """What annotations were called before version 1."""


def is_task(record: dict[str, Any]) -> bool:
    if "data" in record and "text" not in record:
        data = record["data"]
        return isinstance(data, dict) and (
            "text" in data or "annotations" in record or "completions" in record
        )
    if "annotation_id" not in record or "annotator" not in record:
        return False
    return "lead_time" in record or any("start" in result.value for result in _flat_results(record))


def documents(value: Any) -> list[Document]:
    """One task as a document, with the spans of its ground truth, or else of its last annotation."""
    is_flat = isinstance(value, dict) and not isinstance(value.get("data"), dict)
    task = _unflattened(value) if is_flat else checked(value, _Task, _REMEDY)
    done = [item for item in task.completions + task.annotations if not item.was_cancelled]
    best = max(reversed(done), key=lambda item: bool(item.ground_truth), default=_Annotation())
    results = [result for result in best.result or () if "start" in result.value]
    key = _text_key(task.data, results)
    text, identifier = task.data[key], value.get("id")
    mentions = _mentions(text, results) if done else None
    others = {name: item for name, item in task.data.items() if name != key}
    extra = {"data": others} if others else {}
    return [Document(text, mentions, None if identifier is None else str(identifier), extra=extra)]


def _unflattened(record: dict[str, Any]) -> _Task:
    """JSON-MIN has the data and each control's spans side by side."""
    data = {key: item for key, item in record.items() if type(item) is not list and key not in _BOOKKEEPING}
    is_done = record.get("annotation_id") not in (None, "")
    return _Task(data, [_Annotation(_flat_results(record))] if is_done else [])


def _flat_results(record: dict[str, Any]) -> list[_Result]:
    lists = (items for items in record.values() if isinstance(items, list))
    return [_Result(item) for items in lists for item in items if isinstance(item, dict)]


def _text_key(data: dict[str, Any], results: list[_Result]) -> str:
    texts = [key for key, item in data.items() if isinstance(item, str)]
    if not texts:
        raise InputError(f"The task's data holds no text. {_REMEDY}")
    key = texts[0] if len(texts) == 1 else _labelled_key({key: data[key] for key in texts}, results)
    if results and _ADDRESS.fullmatch(data[key]):
        raise InputError("The task holds the address of its text. Put the text itself in its data.")
    return key


def _labelled_key(texts: dict[str, str], results: list[_Result]) -> str:
    """A result names the tag that showed the text, which is often but not always named as its field is."""
    tags = {result.to_name for result in results}
    if len(tags) > 1:
        raise InputError(f"The task labels several texts ({', '.join(sorted(tags))}). Keep one per task.")
    quotes = [words for result in results[:3] if isinstance(words := result.value.get("text"), str)]

    def likelihood(key: str) -> tuple[bool, bool, bool, int]:
        return all(words in texts[key] for words in quotes), key in tags, key == "text", len(texts[key])

    return max(texts, key=likelihood)


def _mentions(text: str, results: list[_Result]) -> list[Mention]:
    quotes, said, labelled = [], [], []
    for result in results:
        span = checked(result.value, _Span, _REMEDY)
        # A line break in a span's words is written as a backslash and an n.
        words = span.text.replace("\\n", "\n") if isinstance(span.text, str) else None
        quotes.append((span.start, span.end, words))
        said.append(_ids(span, result.meta or {}))
        labelled.append(filterfalse(_ENTITY_TYPE.fullmatch, span.labels))
    ids: Sequence[Iterable[str]] = said if any(said) else labelled
    convert, mentions = to_code_points(text, quotes), []
    for (start, end, words), labels in zip(quotes, ids, strict=True):
        start, end = convert(start), convert(end)
        check_span(text, start, end, words)
        # A selection made with the mouse often takes in a space.
        if name := text[start:end].strip():
            start = text.index(name, start)
            mentions.append(Mention(start, start + len(name), spellings(labels)))
    return merged(mentions)


def _ids(span: _Span, meta: dict[str, Any]) -> list[str]:
    """What a control that is `perRegion`, or the region's own note, says of the span."""
    ids = span.choices + [path[-1] for path in span.taxonomy if path]
    for typed in (span.text, meta.get("text")):
        if isinstance(typed, list):
            ids += map(str, typed)
    return ids
