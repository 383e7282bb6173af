"""Match reconciliation queries against the KB. Each is a document of its own, so they are independent."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal

import msgspec

from ducklink.linker import Linker
from ducklink.pipeline import LinkOptions
from ducklink.records import Alternative, Document, Entity, Mention
from ducklink.server.batcher import Batcher
from ducklink.server.service import Service
from ducklink.server.settings import MAX_TOP_K

Candidate = dict[str, Any]

_AUTO_MATCH_SCORE = 0.9
_DEFAULT_LIMIT = 10
_MOST_QUALIFIERS = 4
_SEPARATOR = ", "


class _Reference(msgspec.Struct):
    id: str
    name: str | None = None


_Value = str | bool | float | _Reference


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
        return (self.query or "").strip()

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(sorted(filter(None, [self.type] if isinstance(self.type, str) else self.type or ())))

    def qualified(self) -> "Query | None":
        """The query with what follows a comma or stands in brackets made a property, if there is any."""
        name, *rest = (part.strip() for part in re.split(r"[,()]", self.name, maxsplit=_MOST_QUALIFIERS))
        if not name or not any(rest):
            return None
        return Query(name, self.type, properties=[_Property("", [*rest]), *self.properties])

    def document(self, candidates: Sequence[Alternative] | None = None) -> Document:
        """The name, then its properties' values as further mentions: they are its only context."""
        listed = None if candidates is None else {c.entity: 1.0 for c in candidates if c.entity is not None}
        parts, mentions = [self.name], [Mention(0, len(self.name), candidates=listed)]
        for words, known in self._values():
            start = mentions[-1].end + len(_SEPARATOR)
            parts.append(words)
            mentions.append(Mention(start, start + len(words), candidates=known))
        return Document(_SEPARATOR.join(parts), mentions)

    def _values(self) -> Iterator[tuple[str, dict[str, float] | None]]:
        for value in (v for p in self.properties for v in (p.v if isinstance(p.v, list) else [p.v])):
            if isinstance(value, _Reference) and value.id:
                yield value.name or value.id, {value.id: 1.0}
            elif isinstance(value, str) and value.strip():
                yield value, None


async def match(service: Service, linker: Linker, queries: Sequence[Query]) -> list[list[Candidate]]:
    """The candidates of each query, best first."""
    named = [query for query in queries if query.name]
    batcher = service.batcher_for([query.document() for query in named])
    for types in {query.types for query in queries}:
        linker.store.excluded(types)
    rankings = iter(await asyncio.gather(*(_best_parse(batcher, linker, query) for query in named)))
    return await asyncio.to_thread(
        lambda: [_candidates(linker, query, next(rankings)) if query.name else [] for query in queries]
    )


async def _best_parse(batcher: Batcher, linker: Linker, query: Query) -> Sequence[Alternative]:
    """A cell such as "Paris, Texas" is one name or a name with its context. An exact name is taken whole."""
    whole = await _rank(batcher, linker, query)
    if (qualified := query.qualified()) is None or _is_name_of(linker, query.name, whole):
        return whole
    return max(whole, await _rank(batcher, linker, qualified), key=_best_score)


def _is_name_of(linker: Linker, name: str, ranking: Sequence[Alternative]) -> bool:
    leaders = (linker.entity(other.entity) for other in ranking[:1] if other.entity is not None)
    return any(name.casefold() in map(str.casefold, (entity.name, *entity.aliases)) for entity in leaders)


def _best_score(ranking: Sequence[Alternative]) -> float:
    return max((other.score for other in ranking if other.entity is not None), default=0)


async def _rank(batcher: Batcher, linker: Linker, query: Query) -> Sequence[Alternative]:
    async def ranking(document: Document, types: tuple[str, ...]) -> Sequence[Alternative]:
        [links] = await batcher.link(linker, [document], LinkOptions(False, MAX_TOP_K, types))
        return links[0].alternatives

    if not (query.types and query.properties):
        return await ranking(query.document(), query.types)
    # The type binds the name but not its properties, so it chooses the candidates in a pass of its own.
    return await ranking(query.document(await ranking(Query(query.name).document(), query.types)), ())


def _candidates(linker: Linker, query: Query, ranking: Sequence[Alternative]) -> list[Candidate]:
    scores = {other.entity: other.score for other in ranking if other.entity is not None}
    [id] = linker.resolve([query.name])
    if id is not None and (not query.types or set(query.types) & set(linker.entity(id).types)):
        scores = {id: 1.0} | {other: score for other, score in scores.items() if other != id}
    leaders = list(scores.items())[: _DEFAULT_LIMIT if query.limit is None else query.limit]
    return [
        _candidate(linker.entity(entity), score, place == 0 and score >= _AUTO_MATCH_SCORE)
        for place, (entity, score) in enumerate(leaders)
    ]


def _candidate(entity: Entity, score: float, safe: bool) -> Candidate:
    return {
        **suggestion(entity),
        "type": as_types(entity.types),
        "score": round(100 * score, 4),
        "match": safe,
    }


def suggestion(entity: Entity) -> dict[str, Any]:
    return {"id": entity.id, "name": entity.name, **({"description": d} if (d := entity.description) else {})}


def as_types(names: Iterable[str]) -> list[dict[str, str]]:
    return [{"id": name, "name": name} for name in names]
