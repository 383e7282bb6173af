"""ducklink's own format: one JSON object per document, the same shape in and out."""

import sys
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeVar

import msgspec

from ducklink.errors import InputError
from ducklink.formats.corpus.spans import check_span
from ducklink.records import Document, Link, Mention

JsonObject = dict[str, Any]
Shape = TypeVar("Shape")

_Weight = Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max)]
_DOCUMENT_FIELDS = frozenset({"text", "mentions"})
# These do not pass through. They include an earlier run's answer, so that relinking leaves nothing stale.
_MENTION_FIELDS = frozenset({"start", "end", "text", "entity", "candidates", "name", "score", "alternatives"})
_EXAMPLE = '{"id": "1", "text": "In Paris", "mentions": [{"start": 3, "end": 8}]}'


class _Mention(msgspec.Struct):
    start: int
    end: int
    text: str | None = None
    entity: str | int | list[str | int | None] | None = ""
    reject: bool | None = None
    candidates: dict[str, _Weight] | None = None


class _Document(msgspec.Struct):
    text: str
    id: str | int | None = None
    mentions: list[_Mention] | None = None
    partial: bool | None = None


def checked(value: Any, shape: type[Shape], remedy: str) -> Shape:
    """Decoded JSON as the struct `shape`, or an error that names the field at fault."""
    try:
        # Not strict, because data frames write the offset 3 as 3.0.
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{error}. {remedy}") from None


def document_from_json(value: Any) -> Document:
    """The document that one decoded JSON object describes."""
    parsed = checked(value, _Document, f"A document looks like {_EXAMPLE}.")
    mentions = None
    if parsed.mentions is not None:
        pairs = zip(parsed.mentions, value["mentions"], strict=True)
        mentions = [_mention(parsed.text, mention, fields) for mention, fields in pairs]
    return Document(
        parsed.text,
        mentions,
        None if parsed.id is None else str(parsed.id),
        bool(parsed.partial),
        # `id` stays among them so that a number comes back as a number.
        {key: item for key, item in value.items() if key not in _DOCUMENT_FIELDS},
    )


def _mention(text: str, parsed: _Mention, fields: Mapping[str, Any]) -> Mention:
    check_span(text, parsed.start, parsed.end, parsed.text)
    extra = {key: item for key, item in fields.items() if key not in _MENTION_FIELDS}
    return Mention(parsed.start, parsed.end, _gold(parsed), parsed.candidates, extra, bool(parsed.reject))


def _gold(parsed: _Mention) -> tuple[str, ...] | None:
    """`null` and `[]` are NIL. An absent or blank `entity` is no label."""
    labels = parsed.entity if isinstance(parsed.entity, list) else [parsed.entity]
    written = [label for label in labels if str(label).strip()]
    if labels and not written:
        return None
    return tuple(str(label) for label in written if label is not None)


def linked_to_json(document: Document, links: Sequence[Link]) -> JsonObject:
    """The document with the linker's answers, and with the fields that ducklink does not know."""
    mentions = [link_to_json(link) for link in links]
    if document.mentions is not None:
        for answer, given in zip(mentions, document.mentions, strict=True):
            answer.update({key: value for key, value in given.extra.items() if key not in answer})
    return _with_mentions(document, mentions)


def unlabelled_to_json(document: Document) -> JsonObject:
    """The document with its spans, and with neither labels nor answers."""
    mentions = [
        {"start": mention.start, "end": mention.end, "text": document.text[mention.start : mention.end]}
        | ({} if mention.candidates is None else {"candidates": mention.candidates})
        | {**mention.extra}
        for mention in document.mentions or ()
    ]
    return _with_mentions(document, mentions)


def _with_mentions(document: Document, mentions: list[JsonObject]) -> JsonObject:
    fields: JsonObject = {} if document.id is None else {"id": document.id}
    fields["text"] = document.text
    if document.partial:
        fields["partial"] = True
    return {**fields, **document.extra, "mentions": mentions}


def link_to_json(link: Link) -> JsonObject:
    fields: JsonObject = {
        "start": link.start,
        "end": link.end,
        "text": link.text,
        "entity": link.entity,
        "name": link.name,
        "score": _rounded(link.score),
    }
    if link.uri is not None:
        fields["uri"] = link.uri
    if link.types is not None:
        fields["types"] = link.types
    if link.alternatives:
        fields["alternatives"] = [
            {"entity": other.entity, "name": other.name, "score": _rounded(other.score)}
            for other in link.alternatives
        ]
    return fields


def encode_line(value: JsonObject) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def _rounded(score: float) -> float:
    """Six places hold all that a 32-bit probability knows."""
    return round(float(score), 6)
