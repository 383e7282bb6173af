"""The NIF web service that GERBIL and ELEVANT call."""

import asyncio
from collections.abc import Sequence
from functools import cache
from io import BytesIO

from fastapi import APIRouter, Request, Response

from ducklink.formats.corpus.jsonl import linked_to_json
from ducklink.formats.corpus.nif import NIF, parse_nif, write_nif
from ducklink.linker import Linker
from ducklink.pipeline import LinkOptions
from ducklink.records import Document, Link
from ducklink.server import shapes
from ducklink.server.api import Nil, Types
from ducklink.server.messages import read_text
from ducklink.server.service import service_of

router = APIRouter(tags=["NIF"])

TURTLE = "application/x-turtle"
_EXAMPLE = f'<http://example.org/1> <{NIF}isString> "We drove from Dallas to Paris." .'
_BODY = {**shapes.TEXT, "examples": [_EXAMPLE]}


@router.post("/nif", response_class=Response, openapi_extra=shapes.body({"text/plain": _BODY}))
async def nif(request: Request, nil: Nil = True, types: Types = ()) -> Response:
    """Link the spans of a NIF document in Turtle, or find them if it has none. Any content type will do."""
    service = service_of(request)
    documents = await asyncio.to_thread(parse_nif, await read_text(request))
    linker = await service.linker()
    links = await service.link(linker, documents, LinkOptions(nil, 0, tuple(sorted(types))))
    return await asyncio.to_thread(turtle_response, linker, documents, links, TURTLE)


def turtle_response(
    linker: Linker, documents: Sequence[Document], links: Sequence[Sequence[Link]], media_type: str
) -> Response:
    write_nif(
        map(linked_to_json, documents, links), cache(lambda id: linker.entity(id).uri), output := BytesIO()
    )
    return Response(output.getvalue(), media_type=f"{media_type}; charset=utf-8")
