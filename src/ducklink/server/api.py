"""The JSON API."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import (
    checked,
    document_from_json,
    encode_line,
    linked_to_json,
)
from ducklink.formats.files import located
from ducklink.formats.json_text import decode_json
from ducklink.inspection.connections import Connections
from ducklink.inspection.edges import Direction, list_edges
from ducklink.inspection.findings import Edge, Explanation, Member, Portrait, Subgraph
from ducklink.linker import Linker
from ducklink.pipeline import LinkOptions
from ducklink.records import DEFAULT_MIN_SCORE, Document, Entity, EntityField, checked_fields
from ducklink.server import shapes
from ducklink.server.batcher import Links
from ducklink.server.messages import (
    check_count,
    check_documents,
    json_response,
    media_type,
    read_text,
    without_blocking,
)
from ducklink.server.service import service_of
from ducklink.server.settings import MAX_DOCUMENTS, MAX_TOP_K

router = APIRouter(tags=["JSON API"])

_JSON, _PLAIN = "application/json", "text/plain"
_JSON_LINES = ("application/x-ndjson", "application/jsonl", "application/jsonlines")
_MAX_GRAPH_ENTITIES = 100
_DOCUMENTS = {"oneOf": [shapes.DOCUMENT, {"type": "array", "items": shapes.DOCUMENT}]}

Nil = Annotated[bool, Query(description="Whether NIL may be the answer.")]
TopK = Annotated[int, Query(ge=0, le=MAX_TOP_K, description="How many candidates to list for a mention.")]
Types = Annotated[tuple[str, ...], Query(alias="type", description="Link only to these types. Repeatable.")]
MinScore = Annotated[
    float | None,
    Query(ge=0, le=1, description=f"The least score of a link; {DEFAULT_MIN_SCORE} in raw text by default."),
]
Unknown = Annotated[
    bool, Query(description="Whether raw text also yields the names that the KB lacks, as NIL.")
]
Fields = Annotated[
    tuple[EntityField, ...], Query(alias="field", description="What else links carry of their entity.")
]
Count = Annotated[int, Query(ge=1, le=MAX_TOP_K, description="The most to list.")]
Offset = Annotated[int, Query(ge=0, le=2**31, description="How many to skip.")]


@router.post(
    "/link",
    response_model=shapes.LinkedDocument | list[shapes.LinkedDocument],
    openapi_extra=shapes.body({_JSON: _DOCUMENTS, _JSON_LINES[0]: shapes.TEXT, _PLAIN: shapes.TEXT}),
)
async def link(
    request: Request,
    nil: Nil = True,
    top_k: TopK = 0,
    types: Types = (),
    min_score: MinScore = None,
    unknown: Unknown = False,
    fields: Fields = (),
) -> Response:
    """Link one document, an array of them, JSON Lines or plain text. The answer has the request's shape."""
    kind, service = media_type(request), service_of(request)
    body = await read_text(request)
    documents, many = await without_blocking(body, lambda: _documents(body, kind))
    options = LinkOptions(nil, top_k, tuple(sorted(types)), min_score, unknown, checked_fields(fields))
    links = await service.link(await service.linker(), documents, options)
    return await without_blocking(body, lambda: _answer(documents, links, kind, many))


def _answer(documents: list[Document], links: Links, kind: str, many: bool) -> Response:
    answers = [linked_to_json(document, own) for document, own in zip(documents, links, strict=True)]
    if kind in _JSON_LINES:
        return Response(b"".join(map(encode_line, answers)), media_type=kind)
    return json_response(answers if many else answers[0])


def _documents(body: str, kind: str) -> tuple[list[Document], bool]:
    """The documents, and whether they came as a sequence."""
    if kind == _PLAIN:
        return [Document(body)], False
    if kind not in _JSON_LINES and not isinstance(value := decode_json(body), list):
        return [document_from_json(value)], False
    items = body.rstrip().split("\n") if kind in _JSON_LINES else value
    check_count(len(items), MAX_DOCUMENTS, "documents")
    documents = []
    for number, item in enumerate(items, 1):
        with located(f"Document {number}"):
            if kind not in _JSON_LINES:
                documents.append(document_from_json(item))
            elif item.strip():
                documents.append(document_from_json(decode_json(item)))
    return documents, True


@router.post("/explain", response_model=Explanation, openapi_extra=shapes.body({_JSON: shapes.DOCUMENT}))
async def explain(
    request: Request,
    start: Annotated[int, Query(ge=0, description="Where the span to explain begins.")],
    end: Annotated[int, Query(ge=1, description="Where it ends.")],
    nil: Nil = True,
    top_k: TopK = 5,
    types: Types = (),
    min_score: MinScore = None,
    unknown: Unknown = False,
) -> Response:
    """Link a document, and give the evidence for one span's likeliest candidates, or why it has no link."""
    document = document_from_json(decode_json(await read_text(request)))
    check_documents([document])
    linker = await service_of(request).linker()
    [explanation] = await asyncio.to_thread(
        linker.explain,
        document,
        focus=(start, end),
        nil=nil,
        top_k=top_k,
        types=types,
        min_score=min_score,
        unknown=unknown,
    )
    return json_response(explanation)


@router.get("/entities/{id:path}", response_model=Entity)
async def entity(request: Request, id: str) -> Response:
    """Look an entity up by its id, another id of it, or its IRI."""
    linker = await service_of(request).linker()
    return json_response(linker.entity(known_id(linker, id)))


@router.get("/search", response_model=list[Entity])
async def search(
    request: Request,
    q: Annotated[str, Query(description='An id, a name, or a name with a qualifier: "Paris, Texas".')],
    limit: Count = 10,
    offset: Offset = 0,
) -> Response:
    """Find entities by name, highest prior first."""
    linker = await service_of(request).linker()
    return json_response((await asyncio.to_thread(linker.search, q, limit=offset + limit))[offset:])


@router.get("/portrait", response_model=Portrait)
async def portrait(request: Request, id: str, count: Count = 10) -> Response:
    """An entity with its edges and its nearest neighbours by text and by graph."""
    linker = await service_of(request).linker()
    return json_response(await asyncio.to_thread(linker.portrait, known_id(linker, id), count=count))


@router.get("/edges", response_model=list[Edge])
async def edges(
    request: Request, id: str, direction: Direction, limit: Count = 10, offset: Offset = 0
) -> Response:
    """The edges from or to an entity. Those of its portrait come first."""
    linker = await service_of(request).linker()
    row = linker.store.row(known_id(linker, id))
    found, _ = await asyncio.to_thread(list_edges, linker.store, row, direction, offset, limit)
    return json_response(found)


@router.get("/box", response_model=list[Member])
async def box(request: Request, relation: str, count: Count = 10) -> Response:
    """The entities nearest the box of a relation, given by its id or its name, in a trained linker."""
    linker = await service_of(request).linker()
    return json_response(await asyncio.to_thread(linker.near_box, relation, count=count))


@router.post(
    "/graph",
    response_model=Subgraph,
    openapi_extra=shapes.body(
        {_JSON: {"type": "array", "items": shapes.TEXT, "maxItems": _MAX_GRAPH_ENTITIES}}
    ),
)
async def graph(request: Request) -> Response:
    """The edges and shared neighbours that connect the entities with these ids."""
    ids = checked(decode_json(await read_text(request)), list[str], "Send an array of entity ids.")
    check_count(len(ids), _MAX_GRAPH_ENTITIES, "entities")
    linker = await service_of(request).linker()
    rows = [linker.store.row(known_id(linker, id)) for id in ids]
    return json_response(await asyncio.to_thread(Connections(linker.store).subgraph, rows))


@router.get("/health", response_model=dict[str, Any])
async def health(request: Request) -> Response:
    """`status` is "ok", or "stale" while the linker's newest version cannot be loaded.

    With the key, or where none is set, it also says which linker is served and why it is stale.
    """
    service = service_of(request)
    linker, failure = await service.linker(), service.reloader.failure
    answer: dict[str, Any] = {"status": "stale" if failure else "ok"}
    if request.scope["has_key"]:
        answer |= {"name": linker.path.name, "entities": len(linker), "method": linker.method}
        answer |= {"version": linker.version} | ({"error": failure} if failure else {})
    return json_response(answer)


@router.get("/metrics", response_class=Response)
async def metrics(request: Request) -> Response:
    """Prometheus metrics, summed over the workers."""
    return Response(service_of(request).metrics.report(), media_type=CONTENT_TYPE_LATEST)


def known_id(linker: Linker, id: str) -> str:
    try:
        linker.store.row(id)
    except InputError as error:
        raise HTTPException(404, str(error)) from None
    return id
