"""Rank the candidates of reconciliation queries. Each is a document of its own, so they are independent."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

from ducklink.errors import InputError
from ducklink.kb.store import Store
from ducklink.linker import Linker
from ducklink.matching.readings import MATCH_SCORE, Readings, candidates_of, is_name
from ducklink.pipeline import LinkOptions
from ducklink.records import Alternative, Document, Entity, Link
from ducklink.server.batcher import Batcher
from ducklink.server.reconciliation import types
from ducklink.server.reconciliation.queries import Query
from ducklink.server.service import Service
from ducklink.server.settings import MAX_TOP_K
from ducklink.server.taxonomy import Taxonomy, taxonomy_of

Candidate = dict[str, Any]
Scores = dict[str, float]
"""By entity, the likeliest first."""

OFF_TYPE_WEIGHT = 0.25
"""How a candidate of another type than the preferred one weighs against one of that type."""
_DEFAULT_LIMIT = 10


class _Asked(NamedTuple):
    query: Query
    document: Document
    classes: dict[str, frozenset[str]]
    """Each of the query's types, with the types in use that lie within it."""

    @property
    def prefers(self) -> bool:
        """OpenRefine sends "should" with a type that it has guessed from ten cells, and preselected."""
        return self.query.type_strict == "should"

    @property
    def allowed(self) -> tuple[str, ...]:
        return tuple(sorted(frozenset().union(*self.classes.values())))

    def fits(self, own: Sequence[str]) -> bool:
        holds = all if self.query.type_strict == "all" else any
        return not self.classes or holds(not within.isdisjoint(own) for within in self.classes.values())


class _Ranking(NamedTuple):
    candidates: list[Alternative]
    names_one: bool
    """Whether the cell names no second entity."""


async def reconcile(service: Service, linker: Linker, queries: Sequence[Query]) -> list[list[Candidate]]:
    """The candidates of each query, best first."""
    taxonomy, store = await taxonomy_of(linker), linker.store
    asked = await asyncio.to_thread(_prepared, taxonomy, [query for query in queries if query.name])
    rank = partial(_rank, service.batcher_for([one.document for one in asked]), linker)
    rankings = await rank([(one.document, () if one.prefers else one.allowed) for one in asked])
    # Where a name has many bearers, those of the preferred type may all have fallen off the list.
    lacking = await asyncio.to_thread(_without_preferred, store, asked, rankings)
    again = await rank([(asked[at].document, asked[at].allowed) for at in lacking])
    typed = {at: ranking.candidates for at, ranking in zip(lacking, again, strict=True)}

    def result(at: int) -> list[Candidate]:
        scores = _scores(linker, asked[at], rankings[at].candidates, typed.get(at, ()))
        return _candidates(linker, taxonomy, asked[at], scores, may_match=rankings[at].names_one)

    def results() -> list[list[Candidate]]:
        found = map(result, range(len(asked)))
        return [next(found) if query.name else [] for query in queries]

    return await asyncio.to_thread(results)


def _prepared(taxonomy: Taxonomy, queries: Iterable[Query]) -> list[_Asked]:
    within, asked = cache(taxonomy.within), []
    for query in queries:
        classes = {name: within(name) for name in (types.own_name(taxonomy, id) for id in query.types)}
        if query.type_strict != "should" and (unknown := [name for name in classes if not classes[name]]):
            raise InputError(f"No entity has the type {unknown[0]!r}. Give one that the service suggests.")
        asked.append(_Asked(query, query.document(), classes))
    return asked


async def _rank(
    batcher: Batcher, linker: Linker, asked: Sequence[tuple[Document, tuple[str, ...]]]
) -> list[_Ranking]:
    """Of each document's first mention, among the entities of its types."""
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for place, (_, allowed) in enumerate(asked):
        groups[allowed].append(place)

    async def link(documents: Sequence[Document], allowed: tuple[str, ...]) -> list[Link]:
        options = LinkOptions(False, MAX_TOP_K, allowed)
        return [own[0] for own in await batcher.link(linker, documents, options)] if documents else []

    rankings: dict[int, _Ranking] = {}
    for allowed, places in groups.items():
        documents = [asked[place][0] for place in places]
        readings = await asyncio.to_thread(Readings, linker.store, documents, await link(documents, allowed))
        chosen = await asyncio.to_thread(readings.choose, await link(readings.others, allowed))
        for place, (found, names_one) in zip(places, chosen, strict=True):
            rankings[place] = _Ranking(candidates_of(found), names_one)
    return [rankings[place] for place in range(len(asked))]


def _without_preferred(store: Store, asked: Sequence[_Asked], rankings: Sequence[_Ranking]) -> list[int]:
    return [
        place
        for place, (one, ranking) in enumerate(zip(asked, rankings, strict=True))
        if one.prefers and one.allowed and not any(_fitting(store, one, _by_entity(ranking.candidates)))
    ]


def _by_entity(ranking: Iterable[Alternative]) -> Scores:
    return {other.entity: other.score for other in ranking if other.entity is not None}


def _fitting(store: Store, asked: _Asked, scores: Scores) -> list[bool]:
    if not asked.classes:
        return [True] * len(scores)
    return [*map(asked.fits, store.values("types", store.find(list(scores))))]


def _scores(
    linker: Linker, asked: _Asked, ranking: Sequence[Alternative], typed: Sequence[Alternative]
) -> Scores:
    scores = _by_entity(ranking)
    total = sum(scores.values())
    scores |= {
        id: score * max(1 - total, 0) * OFF_TYPE_WEIGHT
        for id, score in _by_entity(typed).items()
        if id not in scores
    }
    scores = _with_id(linker, asked.query.name, ranking, scores)
    fitting = _fitting(linker.store, asked, scores)
    if not asked.prefers:
        return {id: score for (id, score), fits in zip(scores.items(), fitting, strict=True) if fits}
    # The type moves probability among the candidates, and takes none from NIL.
    weighed = {
        id: s * (1 if fits else OFF_TYPE_WEIGHT)
        for (id, s), fits in zip(scores.items(), fitting, strict=True)
    }
    factor = sum(scores.values()) / (sum(weighed.values()) or 1)
    return {id: weighed[id] * factor for id in sorted(weighed, key=lambda id: -weighed[id])}


def _with_id(linker: Linker, cell: str, ranking: Sequence[Alternative], scores: Scores) -> Scores:
    """An id stands for its entity, unless it is a name too, as the title of a Wikipedia page is."""
    [id] = linker.resolve([cell])
    if id is None:
        return scores
    if is_name(linker.store, cell, [*islice(ranking, _DEFAULT_LIMIT), Alternative(id, None, 0)]):
        return scores | {id: scores.get(id, 0.0)}
    return {id: 1.0}


def _candidates(
    linker: Linker, taxonomy: Taxonomy, asked: _Asked, scores: Scores, *, may_match: bool
) -> list[Candidate]:
    candidates: list[Candidate] = []
    for id in list(scores)[: _DEFAULT_LIMIT if asked.query.limit is None else asked.query.limit]:
        entity = linker.entity(id)
        # OpenRefine's facet "best candidate's type match" knows nothing of subclasses.
        wider = [name for name, within in asked.classes.items() if not within.isdisjoint(entity.types)]
        own = types.described(taxonomy, dict.fromkeys([*entity.types, *wider]))
        is_match = may_match and not candidates and scores[id] >= MATCH_SCORE and asked.fits(entity.types)
        candidates.append(
            {**suggestion(entity), "type": own, "score": round(100 * scores[id], 4), "match": is_match}
        )
    return candidates


def suggestion(entity: Entity) -> dict[str, Any]:
    return {"id": entity.id, "name": entity.name, **({"description": d} if (d := entity.description) else {})}
