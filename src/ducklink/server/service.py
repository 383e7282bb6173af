"""What the routes share: the linker in its newest version, the queues of work, and the metrics."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import Request

from ducklink.linker import Linker
from ducklink.pipeline import LinkOptions
from ducklink.records import Document
from ducklink.server.batcher import Batcher, Links, is_bulk
from ducklink.server.messages import check_documents
from ducklink.server.metrics import Metrics
from ducklink.server.reloading import Reloader
from ducklink.server.settings import Settings


class Service:
    def __init__(self, settings: Settings) -> None:
        self.metrics = Metrics()
        self.reloader = Reloader(Path(settings.linker).absolute(), self.metrics)
        self._small, self._bulk = (Batcher(settings.threads, self.metrics) for _ in range(2))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Watch the linker's folder during the block, and stop the threads after it."""
        watching = asyncio.create_task(self.reloader.watch())
        try:
            yield
        finally:
            watching.cancel()
            self._small.close()
            self._bulk.close()

    async def linker(self) -> Linker:
        """The newest version that could be loaded. A request should ask once, and keep to that version."""
        return await self.reloader.current()

    def batcher_for(self, documents: Sequence[Document]) -> Batcher:
        """Check all of a request's documents against the limits, and choose their queue.

        Large requests have a queue and threads of their own, so that small ones never wait behind them.
        """
        check_documents(documents)
        return self._bulk if is_bulk(documents) else self._small

    async def link(self, linker: Linker, documents: Sequence[Document], options: LinkOptions) -> Links:
        """The links of each of one request's documents."""
        batcher = self.batcher_for(documents)
        # An unknown type is an error even where there is nothing to link.
        linker.store.excluded(options.types)
        return await batcher.link(linker, documents, options)


def service_of(request: Request) -> Service:
    return request.app.state.service
