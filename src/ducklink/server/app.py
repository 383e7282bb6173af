"""The ASGI application: its routes, middleware and error handlers."""

import json
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware import Middleware
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from ducklink.errors import InputError
from ducklink.server import api, nif, shapes, spotlight
from ducklink.server.gate import BrowserPolicy, Gate
from ducklink.server.messages import html_response, problem
from ducklink.server.metrics import Timing
from ducklink.server.reconciliation import routes as reconciliation
from ducklink.server.review import routes as review
from ducklink.server.service import Service
from ducklink.server.settings import Settings

_STATIC = Path(__file__).parent / "static"
_pages = APIRouter(include_in_schema=False)


def create_app(settings: Settings) -> FastAPI:
    """Make the ASGI application. The linker is verified, loaded and warmed up before this returns.

    Args:
        settings: The linker's folder, who may call, and the limits.

    Raises:
        LinkerFolderError: If the folder is no linker, or any byte of it is damaged.
    """
    service = Service(settings)

    app = FastAPI(
        title="ducklink",
        version=version("ducklink"),
        summary="Link text to a knowledge graph.",
        # FastAPI's own pages run scripts from other sites, and its telemetry may record callers' text.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lambda _: service.running(),
        middleware=_middleware(settings, service),
        exception_handlers={
            InputError: _bad_input,
            RequestValidationError: _bad_parameter,
            RecursionError: _too_deep,
        },
        responses={
            "4XX": {"model": shapes.Problem, "description": "What is wrong with the request."},
            503: {"model": shapes.Problem, "description": "The queue is full."},
        },
    )
    app.state.settings, app.state.service, app.state.review = settings, service, review.Review(settings)
    for router in (api.router, spotlight.router, nif.router, reconciliation.router, review.router, _pages):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=_STATIC))
    if settings.api_key:
        description = app.openapi()
        description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"key": []}]
    return app


def _middleware(settings: Settings, service: Service) -> list[Middleware]:
    """Outermost first. CORS stands before the gate, since a browser's preflight carries no key."""
    return [
        Middleware(Timing, service.metrics),
        Middleware(BrowserPolicy, settings),
        Middleware(
            CORSMiddleware,
            allow_origins=settings.origins,
            allow_methods=("GET", "POST"),
            allow_headers=("Authorization", "X-Requested-With"),
            allow_private_network=True,
        ),
        Middleware(Gate, settings),
    ]


async def _bad_input(_: Request, error: InputError) -> Response:
    return problem(400, str(error))


async def _bad_parameter(_: Request, error: RequestValidationError) -> Response:
    return problem(400, " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors()))


async def _too_deep(_: Request, __: RecursionError) -> Response:
    return problem(400, "The request is nested too deeply. Flatten its extra fields.")


@_pages.get("/")
async def _page() -> Response:
    return FileResponse(_STATIC / "index.html")


@_pages.get("/docs")
async def _docs(request: Request) -> Response:
    return html_response(
        "docs.html", api=request.app.openapi(), pretty=lambda value: json.dumps(value, indent=2)
    )
