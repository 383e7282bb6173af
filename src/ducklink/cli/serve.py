"""`ducklink serve`: the linker over HTTP."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ducklink.errors import require_extra
from ducklink.server.settings import API_KEY_VARIABLE, Settings


def serve(
    linker: Annotated[Path, typer.Argument(help="A linker folder. Edits to it are picked up.")],
    host: Annotated[str, typer.Option(help=f"Any but loopback needs {API_KEY_VARIABLE}.")] = Settings.host,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes. They share the linker's memory.")] = 1,
    threads: Annotated[
        int | None, typer.Option(min=1, show_default="its share of the cores", help="For each worker.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Another name that the server is reached by. Repeatable.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(help="A web origin whose pages may call the server. Repeatable.")
    ] = None,
    max_bytes: Annotated[int, typer.Option(min=1, help="A larger body gets 413.")] = Settings.max_bytes,
    max_requests: Annotated[
        int, typer.Option(min=1, help="With this many in a worker, the next gets 503.")
    ] = Settings.max_requests,
) -> None:
    """Serve a JSON API, a web page, and the protocols of Spotlight, GERBIL and OpenRefine."""
    require_extra("serve", "fastapi", "uvicorn", "prometheus_client")
    from ducklink._core.threads import usable_cores
    from ducklink.linker import Linker
    from ducklink.server.running import run

    settings = Settings(
        str(linker.absolute()),
        host=host,
        api_key=os.environ.get(API_KEY_VARIABLE) or None,
        allowed_hosts=tuple(allow_host or ()),
        allowed_origins=tuple(origin.rstrip("/").lower() for origin in allow_origin or ()),
        threads=threads or max(usable_cores() // workers, 1),
        max_bytes=max_bytes,
        max_requests=max_requests,
    )
    if workers > 1:
        Linker.load(linker).verify()  # So that a bad folder is one error, not a traceback from each worker.
    run(settings, port, workers)
