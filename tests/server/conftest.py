import json
import shutil
import socket
import threading
from collections.abc import Iterator

import pytest
import uvicorn
from fastapi.testclient import TestClient

from ducklink import Linker
from ducklink.server.app import create_app
from ducklink.server.settings import Settings
from tests.inspection.boxed import with_boxes
from tests.server.awkward_kb import AWKWARD
from tests.server.reviewing import CORPUS, ReviewServer


def running(folder, **settings) -> Iterator[str]:
    """A real server on a free port of loopback."""
    app = create_app(Settings(str(folder), threads=2, **settings))
    server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="session")
def address(linker) -> Iterator[str]:
    yield from running(linker.path)


@pytest.fixture(scope="session")
def awkward_address(tmp_path_factory) -> Iterator[str]:
    yield from running(
        Linker.build([AWKWARD], out=tmp_path_factory.mktemp("awkward") / "linker", threads=1).path
    )


@pytest.fixture(scope="module")
def review_server(linker, tmp_path_factory) -> Iterator[ReviewServer]:
    """With a linker of its own, which the page may train."""
    folder = tmp_path_factory.mktemp("review")
    served, corpus, corrections = folder / "served", folder / "corpus.jsonl", folder / "corrections.jsonl"
    shutil.copytree(linker.path, served)
    corpus.write_text("".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in CORPUS.items()))
    for address in running(served, review=(str(corpus),), corrections=str(corrections)):
        yield ReviewServer(address, served, corrections)


@pytest.fixture
def keyed_address(linker) -> Iterator[str]:
    yield from running(linker.path, api_key="open-sesame")


@pytest.fixture
def boxed_address(linker) -> Iterator[str]:
    yield from running(with_boxes(linker).path)


@pytest.fixture(scope="module")
def client(linker) -> Iterator[TestClient]:
    with TestClient(create_app(Settings(str(linker.path))), "http://localhost") as client:
        yield client


@pytest.fixture
def client_with(linker):
    """Make a client of a server with other settings. Use it as a context manager."""

    def make(folder=linker.path, **settings) -> TestClient:
        return TestClient(create_app(Settings(str(folder), **settings)), "http://localhost")

    return make
