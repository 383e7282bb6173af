"""What the OpenAPI description says of bodies that the routes read and write themselves, for speed."""

from dataclasses import dataclass
from typing import Any

from ducklink.records import Link
from ducklink.server.messages import FORM

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}

_OFFSET = {"type": "integer", "minimum": 0}
_MENTION = {
    "type": "object",
    "required": ["start", "end"],
    "properties": {
        "start": _OFFSET,
        "end": _OFFSET,
        "candidates": {"type": "object", "additionalProperties": {"type": "number", "minimum": 0}},
    },
}
DOCUMENT: Schema = {
    "type": "object",
    "description": "Offsets count code points, end excluded. Without `mentions`, the linker finds them.",
    "required": ["text"],
    "properties": {"id": TEXT, "text": TEXT, "mentions": {"type": "array", "items": _MENTION}},
    "examples": [{"text": "We drove from Dallas to Paris.", "mentions": [{"start": 24, "end": 29}]}],
}


@dataclass
class LinkedDocument:
    """Fields that ducklink does not know come back unchanged."""

    text: str
    mentions: list[Link]


@dataclass
class Problem:
    detail: str


def body(schemas: dict[str, Schema]) -> Schema:
    """A route's `openapi_extra`, from a schema for each media type."""
    return {
        "requestBody": {"required": True, "content": {kind: {"schema": s} for kind, s in schemas.items()}}
    }


def form(fields: dict[str, Schema], required: list[str]) -> Schema:
    return body({FORM: {"type": "object", "properties": fields, "required": required}})


def query(fields: dict[str, Schema], required: list[str]) -> Schema:
    parameters = [
        {"name": n, "in": "query", "required": n in required, "schema": s} for n, s in fields.items()
    ]
    return {"parameters": parameters}
