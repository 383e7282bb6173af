"""Reading requests within the limits, and writing answers."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import jinja2
import msgspec
from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ducklink.errors import InputError
from ducklink.records import Document
from ducklink.server.settings import MAX_DOCUMENTS, MAX_MENTIONS

Result = TypeVar("Result")

FORM = "application/x-www-form-urlencoded"
_BODY_SECONDS = 60
_MAX_FIELDS = 100
_LARGE_BODY = 20_000
_MAX_OVERLAP = 8
"""Each answer repeats its span's text, so spans may cover a request's texts only so many times over."""


async def read_text(request: Request) -> str:
    """The body, refused as soon as it is known to be too long."""
    limit = request.app.state.settings.max_bytes
    too_long = HTTPException(413, f"The body is over {limit:,} bytes. Split it, or raise --max-bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_long
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_long
        return body.decode("utf-8-sig")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The body did not arrive within {_BODY_SECONDS} seconds.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"The body is not UTF-8 at byte {error.start}. Convert it first.") from None


async def read_fields(request: Request) -> dict[str, str]:
    """The query string's fields and, for a POST, the form's."""
    fields = dict(request.query_params)
    if request.method == "POST":
        if media_type(request) not in (FORM, ""):
            raise HTTPException(415, f"Send a form, as {FORM}.")
        body = await read_text(request)
        try:
            parse = partial(parse_qsl, keep_blank_values=True, errors="strict", max_num_fields=_MAX_FIELDS)
            fields.update(await without_blocking(body, lambda: parse(body)))
        except ValueError:
            raise InputError(
                f"Send a form of at most {_MAX_FIELDS} fields, percent-encoded as UTF-8."
            ) from None
    return fields


async def without_blocking(body: str, work: Callable[[], Result]) -> Result:
    """Do work that grows with a request's body: in a thread if that is large, to keep the event loop free."""
    return await asyncio.to_thread(work) if len(body) > _LARGE_BODY else work()


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise HTTPException(413, f"The request has {count:,} {things}, and the limit is {limit:,}. Split it.")


def check_documents(documents: Sequence[Document]) -> None:
    mentions = [mention for document in documents for mention in document.mentions or ()]
    check_count(len(documents), MAX_DOCUMENTS, "documents")
    check_count(len(mentions), MAX_MENTIONS, "mentions")
    limit = _MAX_OVERLAP * sum(len(document.text) for document in documents) + 100 * MAX_MENTIONS
    check_count(sum(mention.end - mention.start for mention in mentions), limit, "characters in spans")


def json_response(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(content), status, headers, "application/json")


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    return json_response({"detail": detail}, status, headers)


def html_response(template: str, **values: Any) -> HTMLResponse:
    return HTMLResponse(_templates().get_template(template).render(values))


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(loader=jinja2.PackageLoader("ducklink.server"), autoescape=True)
