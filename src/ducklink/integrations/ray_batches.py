"""Callables for Ray Data's `map_batches`. Each worker maps the linker folder, so all must see it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from os import PathLike
from typing import Any, ClassVar

import pyarrow as pa

from ducklink.embeddings.vectors import unit
from ducklink.errors import InputError, LinkerFolderError
from ducklink.formats.corpus.jsonl import JsonObject, document_from_json, linked_to_json
from ducklink.formats.corpus.rows import type_of
from ducklink.kb.profiles import DESCRIPTION_CHARACTERS, text_vectors_of
from ducklink.linker import Linker
from ducklink.records import checked_fields, require_probability

Locator = Callable[[int], AbstractContextManager[Any]]
"""From a record's index in its batch to a context that adds the record's file and line to any error."""

_LINK = ("start", "end", "text", "entity", "name", "score", "alternatives")


class BatchWorker(ABC):
    """Takes a batch in any of Ray's formats, and returns it as an Arrow table with one more column."""

    reads: ClassVar[tuple[str, ...]]
    """The columns that it looks at. The first is required."""
    writes: pa.Field
    _answer_key: ClassVar[str]

    def __init__(self, folder: str | PathLike[str], *, version: str | None = None) -> None:
        """With `version`, a worker that finds the linker edited fails, so that no job mixes two versions."""
        self.linker = Linker.load(folder)
        if version not in (None, self.linker.version):
            raise LinkerFolderError(
                f"{folder} changed while the job ran. Run it on a copy that stays as it is."
            )

    @classmethod
    def require_column(cls, columns: Sequence[str], path: str | None = None) -> None:
        if cls.reads[0] not in columns:
            found = ", ".join(map(repr, columns))
            raise InputError(f"There is no column {cls.reads[0]!r}, only {found}. Rename yours.", path=path)

    def __call__(self, batch: Any, locate: Locator = nullcontext) -> pa.Table:
        """The batch as an Arrow table, with the column `writes` added. The rows keep their order."""
        table = pa.table(batch)
        self.require_column(table.column_names)
        given = table.select([name for name in self.reads if name in table.column_names])
        records = [self._from_row(row) for row in given.to_pylist(maps_as_pydicts="strict")]
        answered = self.annotate(records, locate)
        column = pa.array([record[self._answer_key] for record in answered], self.writes.type)
        others = [name for name in table.column_names if name != self.writes.name]
        return table.select(others).append_column(self.writes, column)

    @abstractmethod
    def annotate(self, records: Sequence[Any], locate: Locator = nullcontext) -> list[JsonObject]:
        """Decoded JSON objects, each with its answer."""

    def _from_row(self, row: JsonObject) -> JsonObject:
        return row


class LinkBatch(BatchWorker):
    """Adds `links` for each `text`: of its `mentions` where it has such a list, or else of those it finds."""

    reads = ("text", "mentions")
    _answer_key = "mentions"

    def __init__(
        self,
        folder: str | PathLike[str],
        *,
        nil: bool = True,
        top_k: int = 0,
        types: str | Iterable[str] | None = None,
        min_score: float | None = None,
        unknown: bool = False,
        fields: str | Iterable[str] = (),
        version: str | None = None,
    ) -> None:
        """Load the linker.

        Args:
            folder: The linker folder, which every worker must see at this path.
            nil, top_k, types, min_score, unknown, fields: As for `Linker.link`.
            version: If given, the `Linker.version` that the folder must have.
        """
        super().__init__(folder, version=version)
        require_probability(min_score)
        fields = checked_fields(fields)
        self.writes = pa.field("links", pa.list_(pa.struct({name: type_of(name) for name in _LINK + fields})))
        self._link_many = partial(
            self.linker.link_many,
            nil=nil,
            top_k=top_k,
            types=types,
            min_score=min_score,
            unknown=unknown,
            fields=fields,
        )

    def annotate(self, records: Sequence[Any], locate: Locator = nullcontext) -> list[JsonObject]:
        documents = []
        for place, record in enumerate(records):
            with locate(place):
                documents.append(document_from_json(record))
        links = self._link_many(documents, threads=1)
        return [linked_to_json(document, own) for document, own in zip(documents, links, strict=True)]

    def _from_row(self, row: JsonObject) -> JsonObject:
        """A table has nulls for an empty text, and in a struct of candidates for those of other rows."""
        for mention in row.get("mentions") or ():
            if isinstance(mention, dict) and isinstance(weights := mention.get("candidates"), dict):
                mention["candidates"] = {id: weight for id, weight in weights.items() if weight is not None}
        return row | {"text": "" if row["text"] is None else row["text"]}


class EncodeBatch(BatchWorker):
    """Adds a unit `vector` for each `name` and `description`, in the space of the linker's entities."""

    reads = ("name", "description")
    writes = pa.field("vector", pa.list_(pa.float32()))
    _answer_key = "vector"

    def annotate(self, records: Sequence[Any], locate: Locator = nullcontext) -> list[JsonObject]:
        for place, record in enumerate(records):
            with locate(place):
                _check_entity(record)
        store = self.linker.store
        descriptions = [(record.get("description") or "")[:DESCRIPTION_CHARACTERS] for record in records]
        vectors = text_vectors_of(store.encoder, [record["name"] for record in records], descriptions)
        rows = unit(vectors - store.base.part["centre"]).tolist()
        return [record | {"vector": vector} for record, vector in zip(records, rows, strict=True)]


def _check_entity(record: Any) -> None:
    is_named = isinstance(record, dict) and isinstance(record.get("name"), str)
    if not is_named or not isinstance(record.get("description"), str | None):
        raise InputError('An entity has a text as its "name", and a text or nothing as its "description".')
