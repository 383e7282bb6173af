"""What every request passes before a route sees it: host, origin, key and room in the queue."""

import hmac
import logging
import re
import traceback
from collections.abc import Mapping

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ducklink.server.messages import problem
from ducklink.server.settings import Settings

logger = logging.getLogger("uvicorn.error")

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:\[\]]+))(?::\d*)?")
_WITHOUT_KEY = frozenset({"/", "/docs", "/openapi.json", "/health", "/reconcile"})
"""These show nothing of the KB to a caller who has no key."""
_NEVER_QUEUED = frozenset({"/health", "/metrics"})


class Gate:
    """ASGI middleware that refuses bad requests, and turns an unexpected error into a 500."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            self._check(scope)
        except HTTPException as refusal:
            return await problem(refusal.status_code, refusal.detail, refusal.headers)(scope, receive, send)
        self._in_flight += 1
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            await _failure(error)(scope, receive, send)
        finally:
            self._in_flight -= 1

    def _check(self, scope: Scope) -> None:
        settings, headers, path = self._settings, Headers(scope=scope), scope["path"]
        host = headers.get("host", "").lower()
        if not (name := _HOST.fullmatch(host)) or not settings.answers_to(name[1] or name[2]):
            raise HTTPException(400, "The Host header is not this server's. Name it with --allow-host.")
        # CORS only keeps a page from reading the answer. This also keeps it from having work done.
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}", *settings.origins):
            raise HTTPException(
                403, "Pages of this origin may not call the server. Name it with --allow-origin."
            )
        scope["has_key"] = not settings.api_key or _holds_key(headers, settings.api_key)
        if private := _private_part(path, settings):
            scope.update(has_key=True, private_path=private, path=path.removeprefix(private))
        if path not in _WITHOUT_KEY and not path.startswith("/static/"):
            require_key(scope)
        if self._in_flight >= settings.max_requests and path not in _NEVER_QUEUED:
            message = f"The queue is full, at {settings.max_requests} requests. Try again shortly."
            raise HTTPException(503, message, {"Retry-After": "1"})


def require_key(scope: Mapping[str, object]) -> None:
    if not scope["has_key"]:
        message = "The API key is missing or wrong. Send the header 'Authorization: Bearer KEY'."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _holds_key(headers: Headers, key: str) -> bool:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode(), key.encode())


def _private_part(path: str, settings: Settings) -> str:
    """The start of `path`, if it is the secret address of the reconciliation service."""
    if not path.startswith("/private/") or not (private := settings.private_path):
        return ""
    is_secret = hmac.compare_digest(path[: len(private)].encode(), private.encode())
    return private if is_secret and f"{path[len(private) :]}/".startswith("/reconcile/") else ""


def _failure(error: Exception) -> Response:
    """Log where it happened but not the message, which may quote the caller's text."""
    logger.error(
        "%s while answering a request:\n%s",
        type(error).__name__,
        "".join(traceback.format_tb(error.__traceback__)),
    )
    return problem(500, "The server failed. Its log says where.")


class BrowserPolicy:
    """ASGI middleware that adds a content security policy and other security headers to every response."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        sources = "default-src 'self'; base-uri 'none'; form-action 'none'; object-src 'none'"
        policy = {
            "Content-Security-Policy": f"{sources}; frame-ancestors {' '.join(settings.origins)}",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            "Cache-Control": "no-store",
        }
        self._headers = MutableHeaders(policy).raw

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message.get("headers", ()))  # A page may bring a policy of its own.
                added = (header for header in self._headers if header[0] not in own)
                message["headers"] = [*message.get("headers", ()), *added]
            await send(message)

        await self._app(scope, receive, send_with_policy)
