"""A reconciliation query, as the API defines it and as OpenRefine sends it."""

from collections.abc import Iterator
from typing import Annotated, Literal

import msgspec

from ducklink.formats.corpus.bare_names import SEPARATOR, filled, with_context
from ducklink.records import Document, Mention


class _Reference(msgspec.Struct):
    """A cell that has been matched already."""

    id: str
    name: str | None = None


_Value = str | bool | float | _Reference | None


class _Property(msgspec.Struct):
    pid: str
    v: _Value | list[_Value]


class Query(msgspec.Struct, forbid_unknown_fields=True):
    query: str | None = None
    type: str | list[str] | None = None
    limit: Annotated[int, msgspec.Meta(ge=0)] | None = None
    properties: list[_Property] = []
    type_strict: Literal["any", "should", "all"] | None = None

    def __post_init__(self) -> None:
        if self.query is None and not self.properties:
            raise ValueError("A query needs `query` or `properties`")

    @property
    def name(self) -> str:
        return filled(self.query)

    @property
    def types(self) -> list[str]:
        """OpenRefine sends "" where the user has chosen none."""
        return [*filter(None, [self.type] if isinstance(self.type, str) else self.type or ())]

    def document(self) -> Document:
        """The name, with its properties' values for context. A matched value is a mention of its entity."""
        matched, mentions = [], [Mention(0, len(self.name))]
        for value in self._values():
            if isinstance(value, _Reference) and (words := filled(value.name or value.id)):
                start = mentions[-1].end + len(SEPARATOR)
                matched.append(words)
                mentions.append(Mention(start, start + len(words), candidates={value.id: 1.0}))
        others = (value for value in self._values() if not isinstance(value, _Reference | bool))
        return Document(with_context(self.name, [*matched, *others]), mentions)

    def _values(self) -> Iterator[_Value]:
        return (value for p in self.properties for value in (p.v if isinstance(p.v, list) else [p.v]))
