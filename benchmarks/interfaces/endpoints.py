"""The server's endpoints, called by one client over a connection that is kept alive."""

import json
import time
from collections.abc import Iterator
from functools import cache
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode

from benchmarks.interfaces.corpus_readers import as_nif
from benchmarks.interfaces.inputs import LABELLED_SENTENCE, ODD_TITLES, SENTENCE, Inputs, in_words
from benchmarks.interfaces.timing import Case, Row, median_time
from benchmarks.odd_kbs import NAME
from benchmarks.server import HOST, serving
from ducklink.server.settings import MAX_DOCUMENTS

_QUERIES, _GRAPH_ENTITIES = 1000, 100


class _Request(NamedTuple):
    input: str
    linker: str
    path: str
    body: str | None = None


def rows(inputs: Inputs) -> Iterator[Row]:
    @cache
    def port_of(linker: str) -> int:
        return inputs.cleanup.enter_context(serving(inputs.linker(linker).path, workers=1)).port

    def cost(request: _Request) -> str:
        connection = HTTPConnection(HOST, port_of(request.linker))
        try:
            _send(connection, request)
            return median_time(lambda: _send(connection, request), time.perf_counter)
        finally:
            connection.close()

    for title, requests in (_linking(inputs) | _looking_up() | _reconciling(inputs)).items():
        yield Row(title, *(Case(request.input, lambda r=request: cost(r)) for request in requests))


def _send(connection: HTTPConnection, request: _Request) -> None:
    connection.request(
        "POST" if request.body else "GET", request.path, request.body and request.body.encode()
    )
    response = connection.getresponse()
    answer = response.read()
    if response.status != 200:
        raise SystemExit(f"{request.path} failed: {answer}")


def _linking(inputs: Inputs) -> dict[str, list[_Request]]:
    texts = {"a sentence": LABELLED_SENTENCE, in_words(inputs.chapter): inputs.chapter}
    arrays = {
        "a sentence": [{"text": SENTENCE}],
        f"{MAX_DOCUMENTS:,} rows": [{"text": row.text} for row in inputs.rows[:MAX_DOCUMENTS]],
    }
    bodies = {
        "/link": lambda document: json.dumps({"text": document.text}),
        "/explain?start=5&end=10": lambda document: json.dumps({"text": document.text}),
        "/rest/annotate": lambda document: urlencode({"text": document.text}),
        "/nif": lambda document: as_nif([document]),
    }
    return {
        **{
            f"`{path.partition('?')[0]}`": [
                _Request(size, "wiki", path, body(d)) for size, d in texts.items()
            ]
            for path, body in bodies.items()
        },
        "`/link`, an array": [_Request(size, "wiki", "/link", json.dumps(a)) for size, a in arrays.items()],
    }


def _looking_up() -> dict[str, list[_Request]]:
    def on(large: str, path: str) -> list[_Request]:
        return [_Request(ODD_TITLES[name], name, path) for name in ("twenty", large)]

    ids = [*map(str, range(_GRAPH_ENTITIES))]
    return {
        "`/health`": on("hub", "/health"),
        "`/entities`": on("hub", "/entities/0"),
        "`/search`": on("namesakes", f"/search?q={NAME}"),
        "`/portrait`": on("hub", "/portrait?id=0"),
        "`/graph`": [
            _Request("2 of 20 entities", "twenty", "/graph", json.dumps(ids[:2])),
            _Request(f"the hub and {len(ids) - 1} more", "hub", "/graph", json.dumps(ids)),
        ],
        "`/reconcile/suggest/entity`": on("hub", "/reconcile/suggest/entity?prefix=no"),
        "`/reconcile/suggest/type`": on("hub", "/reconcile/suggest/type?prefix=a"),
        "`/reconcile/suggest/property`": on("hub", "/reconcile/suggest/property?prefix=a"),
        "`/reconcile/preview`": on("hub", "/reconcile/preview?id=0"),
    }


def _reconciling(inputs: Inputs) -> dict[str, list[_Request]]:
    def request(count: int) -> _Request:
        queries = {
            id: {"query": name, "properties": [{"pid": "in", "v": where or ""}]}
            for id, name, where in inputs.places.head(count).iter_rows()
        }
        size = f"{count:,} queries" if count > 1 else "a query"
        return _Request(size, "places", "/reconcile", urlencode({"queries": json.dumps(queries)}))

    return {"`/reconcile`": [request(1), request(_QUERIES)]}
