"""Run the application under uvicorn, in one process or several."""

import os
from functools import partial
from tempfile import TemporaryDirectory

import msgspec
import uvicorn
from fastapi import FastAPI

from ducklink.server.app import create_app
from ducklink.server.metrics import SHARED_FOLDER_VARIABLE
from ducklink.server.settings import Settings

_SETTINGS_VARIABLE = "DUCKLINK_WORKER_SETTINGS"


def run(settings: Settings, port: int, workers: int) -> None:
    """Serve on `port` with this many worker processes, until a signal stops it."""
    # No access log: a query string may hold a caller's text.
    serve = partial(
        uvicorn.run, host=settings.host, port=port, access_log=False, server_header=False, ws="none"
    )
    if workers == 1:
        serve(create_app(settings))
        return
    with TemporaryDirectory(prefix="ducklink-metrics-") as folder:
        os.environ[SHARED_FOLDER_VARIABLE] = folder
        os.environ[_SETTINGS_VARIABLE] = msgspec.json.encode(settings).decode()
        # A worker that is compiling kernels or importing on a busy machine is slow to answer, not dead.
        serve(f"{__name__}:worker_app", factory=True, workers=workers, timeout_worker_healthcheck=60)


def worker_app() -> FastAPI:
    """Each worker maps the same files, so they share the linker's memory."""
    return create_app(msgspec.json.decode(os.environ[_SETTINGS_VARIABLE], type=Settings))
