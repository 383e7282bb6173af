"""Prometheus metrics. No label holds anything that a caller wrote."""

import os
import time

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
"""Where workers keep their counts, so that any of them can report the sum."""
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.requests = Counter(
            "ducklink_requests", "Requests answered.", ("route", "status"), registry=registry
        )
        self.seconds = Histogram(
            "ducklink_request_seconds", "Time to answer.", ("route",), buckets=_SECONDS, registry=registry
        )
        self.batch_requests = Histogram(
            "ducklink_batch_requests", "Requests in a batch.", buckets=(1, 2, 4, 8, 16, 64), registry=registry
        )
        self.documents = Counter("ducklink_documents", "Documents linked.", registry=registry)
        self.mentions = Counter("ducklink_mentions", "Mentions answered.", registry=registry)
        self.reloads = Counter(
            "ducklink_reloads", "New versions of the linker.", ("outcome",), registry=registry
        )

    def report(self) -> bytes:
        if SHARED_FOLDER_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        MultiProcessCollector(everyone := CollectorRegistry())
        return generate_latest(everyone)


class Timing:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def send_and_count(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.labels(route).observe(time.perf_counter() - start)
            await send(message)

        await self._app(scope, receive, send_and_count)
