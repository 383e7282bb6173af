"""The manifest, the queries, the suggestions and the preview."""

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
from ducklink.server import shapes
from ducklink.server.gate import require_key
from ducklink.server.messages import check_count, json_response, read_fields
from ducklink.server.reconciliation import preview, ranking, types
from ducklink.server.reconciliation.queries import Query as ReconciliationQuery
from ducklink.server.reconciliation.suggesting import entities_for
from ducklink.server.service import service_of
from ducklink.server.taxonomy import taxonomy_of

router = APIRouter(prefix="/reconcile", tags=["Reconciliation"])

_BATCH_SIZE, _MAX_QUERIES, _PAGE = 50, 1000, 10
_EXAMPLE = '{"q0": {"query": "Paris", "properties": [{"pid": "state", "v": "Texas"}]}}'
_FIELDS = {"queries": {**shapes.TEXT, "description": "A JSON object of queries.", "examples": [_EXAMPLE]}}
_CONTEXT = {
    "id": "context",
    "name": "context",
    "description": "Any column that helps to tell namesakes apart.",
}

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
    queries = checked(decode_json(fields["queries"]), dict[str, ReconciliationQuery], remedy)
    check_count(len(queries), _MAX_QUERIES, "queries")
    results = await ranking.reconcile(service, await service.linker(), list(queries.values()))
    return json_response({key: {"result": result} for key, result in zip(queries, results, strict=True)})


async def _manifest(request: Request, linker: Linker) -> dict[str, Any]:
    private, has_key = request.scope.get("private_path", ""), request.scope["has_key"]
    address, taxonomy = _address(request, private), await taxonomy_of(linker)
    page = f"{address}/preview?{preview.QUERY}"
    manifest = {
        "versions": ["0.2"],
        "name": f"ducklink: {linker.path.name}" if has_key else "ducklink",
        "serviceVersion": version("ducklink"),
        "identifierSpace": linker.store.base_iri,
        "schemaSpace": linker.store.base_iri,
        "defaultTypes": types.described(taxonomy, islice(taxonomy.used, _PAGE * has_key)),
        "batchSize": _BATCH_SIZE,
        "view": {"url": page},
        "preview": {"url": page, "width": preview.WIDTH, "height": preview.HEIGHT},
        "suggest": {
            kind: {"service_url": address, "service_path": f"/suggest/{kind}"}
            for kind in ("entity", "type", "property")
        },
    }
    if request.app.state.settings.api_key and not private:
        manifest["authentication"] = {"type": "apiKey", "name": "Authorization", "in": "header"}
    return manifest


def _address(request: Request, private: str) -> str:
    return f"{str(request.base_url).rstrip('/')}{private}{router.prefix}"


@router.get("/address", response_model=dict[str, str])
async def address(request: Request) -> Response:
    """The address to give OpenRefine. It sends no key, so where one is set, the address holds a secret."""
    return json_response({"address": _address(request, request.app.state.settings.private_path)})


@router.get("/suggest/entity")
async def suggest_entity(request: Request, prefix: str = "", cursor: Cursor = 0) -> Response:
    """Entities for the beginning of a name."""
    linker = await service_of(request).linker()
    found = await asyncio.to_thread(entities_for, linker, prefix.strip())
    taxonomy = await taxonomy_of(linker)
    return _page(
        ({**ranking.suggestion(e), "notable": types.described(taxonomy, e.types)} for e in found), cursor
    )


@router.get("/suggest/type")
async def suggest_type(request: Request, prefix: str = "", cursor: Cursor = 0) -> Response:
    """The KB's types whose label or id holds these letters: an equal one first, then the most used."""
    taxonomy, typed = await taxonomy_of(await service_of(request).linker()), prefix.strip().casefold()
    found = [
        (name, label.casefold())
        for name, label in taxonomy.labels.items()
        if typed in f"{name}\n{label}".casefold()
    ]
    found.sort(key=lambda pair: typed not in (pair[0].casefold(), pair[1]))
    return _page(types.described(taxonomy, (name for name, _ in found[: cursor + _PAGE])), cursor)


@router.get("/suggest/property")
async def suggest_property(request: Request, prefix: str = "", cursor: Cursor = 0) -> Response:
    """The KB's relations that hold these letters, or else "context", since OpenRefine needs one."""
    linker = await service_of(request).linker()
    rows = linker.store.segments[-1].table("relations").select(["id", "name"]).to_pylist()
    relations = ({"id": row["id"], "name": row["name"] or row["id"]} for row in rows)
    found = [r for r in (_CONTEXT, *relations) if prefix.casefold() in f"{r['id']}\n{r['name']}".casefold()]
    return _page(found or [_CONTEXT], cursor)


@router.get("/preview", response_class=HTMLResponse, openapi_extra=shapes.query({"id": shapes.TEXT}, ["id"]))
async def preview_entity(request: Request) -> Response:
    """A small page about an entity."""
    linker = await service_of(request).linker()
    return await asyncio.to_thread(preview.preview_page, linker, request)


def _page(suggestions: Iterable[dict[str, Any]], cursor: int) -> Response:
    return json_response({"result": list(islice(suggestions, cursor, cursor + _PAGE))})
