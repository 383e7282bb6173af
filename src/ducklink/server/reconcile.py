"""The Reconciliation Service API 0.2, which OpenRefine speaks."""

import asyncio
from collections.abc import Iterable
from importlib.metadata import version
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import checked
from ducklink.formats.json_text import decode_json
from ducklink.linker import Linker
from ducklink.server import matching, shapes
from ducklink.server.api import known_id
from ducklink.server.gate import require_key
from ducklink.server.messages import check_count, html_response, json_response, read_fields
from ducklink.server.service import service_of
from ducklink.server.suggesting import entities_for, types_of

router = APIRouter(prefix="/reconcile", tags=["Reconciliation"])

_BATCH_SIZE, _MAX_QUERIES, _PAGE = 50, 1000, 10
_EXAMPLE = '{"q0": {"query": "Paris", "properties": [{"pid": "state", "v": "Texas"}]}}'
_FIELDS = {"queries": {**shapes.TEXT, "description": "A JSON object of queries.", "examples": [_EXAMPLE]}}

Cursor = Annotated[int, Query(ge=0, le=1_000_000, description="How many suggestions to skip.")]


@router.get("", openapi_extra=shapes.query(_FIELDS, []), operation_id="reconcile_by_get")
@router.post("", openapi_extra=shapes.form(_FIELDS, ["queries"]), operation_id="reconcile")
async def reconcile(request: Request) -> Response:
    """Match a batch of queries, each alone. Without any, a GET gives the service manifest."""
    service = service_of(request)
    if request.method != "POST" and "queries" not in request.query_params:
        return json_response(await _manifest(request, await service.linker()))
    require_key(request.scope)
    remedy = f"Send the field queries, such as {_EXAMPLE}."
    if "queries" not in (fields := await read_fields(request)):
        raise InputError(remedy)
    queries = checked(decode_json(fields["queries"]), dict[str, matching.Query], remedy)
    check_count(len(queries), _MAX_QUERIES, "queries")
    results = await matching.match(service, await service.linker(), list(queries.values()))
    return json_response({key: {"result": result} for key, result in zip(queries, results, strict=True)})


async def _manifest(request: Request, linker: Linker) -> dict[str, Any]:
    address, has_key = f"{request.base_url}reconcile", request.scope["has_key"]
    preview = f"{address}/preview?id={{{{id}}}}"
    manifest = {
        "versions": ["0.2"],
        "name": f"ducklink: {linker.path.name}" if has_key else "ducklink",
        "serviceVersion": version("ducklink"),
        "identifierSpace": linker.store.base_iri,
        "schemaSpace": linker.store.base_iri,
        "defaultTypes": matching.as_types((await types_of(linker))[:_PAGE] if has_key else ()),
        "batchSize": _BATCH_SIZE,
        "view": {"url": preview},
        "preview": {"url": preview, "width": 420, "height": 160},
        "suggest": {
            kind: {"service_url": address, "service_path": f"/suggest/{kind}"}
            for kind in ("entity", "type", "property")
        },
    }
    if request.app.state.settings.api_key:
        manifest["authentication"] = {"type": "apiKey", "name": "Authorization", "in": "header"}
    return manifest


@router.get("/suggest/entity")
async def suggest_entity(request: Request, prefix: str = "", cursor: Cursor = 0) -> Response:
    """Entities for the beginning of a name."""
    linker = await service_of(request).linker()
    found = await asyncio.to_thread(entities_for, linker, prefix.strip())
    return _page(({**matching.suggestion(e), "notable": matching.as_types(e.types)} for e in found), cursor)


@router.get("/suggest/type")
async def suggest_type(request: Request, prefix: str = "", cursor: Cursor = 0) -> Response:
    """The KB's types that hold these letters, the most used first."""
    types = await types_of(await service_of(request).linker())
    return _page(matching.as_types(name for name in types if prefix.casefold() in name.casefold()), cursor)


@router.get("/suggest/property")
async def suggest_property(request: Request, prefix: str = "", cursor: Cursor = 0) -> Response:
    """The KB's relations that hold these letters."""
    linker = await service_of(request).linker()
    rows = linker.store.segments[-1].table("relations").select(["id", "name"]).to_pylist()
    relations = ({"id": row["id"], "name": row["name"] or row["id"]} for row in rows)
    return _page((r for r in relations if prefix.casefold() in f"{r['id']}\n{r['name']}".casefold()), cursor)


@router.get("/preview", response_class=HTMLResponse)
async def preview(request: Request, id: str) -> Response:
    """A small page about an entity."""
    linker = await service_of(request).linker()
    return html_response("preview.html", entity=linker.entity(known_id(linker, id)))


def _page(suggestions: Iterable[dict[str, Any]], cursor: int) -> Response:
    return json_response({"result": list(islice(suggestions, cursor, cursor + _PAGE))})
