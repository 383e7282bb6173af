"""The small page about an entity.

OpenRefine puts the id into the page's address with `encodeURI`, which leaves `&`, `+` and `#` as they are,
and shows the page in a sandboxed frame, where no script runs and no style sheet of ours loads.
"""

import secrets
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import jinja2
from fastapi import HTTPException, Request
from fastapi.responses import HTMLResponse

from ducklink.errors import InputError
from ducklink.linker import Linker
from ducklink.server.reconciliation.suggesting import beginning_with

WIDTH, HEIGHT = 420, 160
QUERY = "id={{id}}&end"
"""A query string that lacks the end was cut short by a `#` in the id."""

_START, _, _END = QUERY.partition("{{id}}")
_MOST_ENTITIES = 10_000


def preview_page(linker: Linker, request: Request) -> HTMLResponse:
    """A browser keeps what follows a `#` to itself, so the page then has every entity that may be meant."""
    query, store = request.scope["query_string"].decode(errors="replace"), linker.store
    if "id" not in request.query_params:
        raise InputError("Give the entity's id, as in ?id=Q90.")
    written = unquote(query.partition(_START)[2].removesuffix(_END))
    id = next(filter(None, linker.resolve([written, request.query_params["id"]])), None)
    cut = [] if query.endswith(_END) else beginning_with(store, "id", f"{written}#").tolist()
    if id is None and not cut:
        raise HTTPException(404, f"No entity has the id {written!r}. Check its spelling and letter case.")
    hidden = [*map(store.entity, cut)] if len(cut) <= _MOST_ENTITIES else []
    page = _template().render(
        hidden={entity.id[len(written) + 1 :] + _END: entity for entity in hidden},
        entity=None if id is None else linker.entity(id),
        too_many=len(cut) > _MOST_ENTITIES,
        nonce=(nonce := secrets.token_urlsafe(16)),
    )
    ancestors = " ".join(request.app.state.settings.origins)
    policy = f"default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; base-uri 'none'"
    return HTMLResponse(page, headers={"Content-Security-Policy": f"{policy}; frame-ancestors {ancestors}"})


@cache
def _template() -> jinja2.Template:
    source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True)
