"""The linker behind the routes, in its newest version."""

import asyncio
import logging
from collections.abc import Sequence
from pathlib import Path

from fastapi import Request

from ducklink.errors import DucklinkError
from ducklink.linker import Linker
from ducklink.pipeline import LinkOptions
from ducklink.records import Document
from ducklink.server.batcher import Batcher, Links
from ducklink.server.messages import check_documents
from ducklink.server.metrics import Metrics
from ducklink.server.settings import Settings
from ducklink.storage.folder import read_manifest
from ducklink.storage.parts import MANIFEST

logger = logging.getLogger("uvicorn.error")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.metrics = Metrics()
        self.batcher = Batcher(settings.threads, self.metrics)
        self._folder = Path(settings.linker).absolute()
        self._stamp = self._manifest_stamp()
        self._linker = self._load()
        self._reloading = asyncio.Lock()

    async def linker(self) -> Linker:
        """A request made after an edit sees that edit. It should keep to the one linker that it is given."""
        if self._manifest_stamp() != self._stamp:
            async with self._reloading:
                if (stamp := self._manifest_stamp()) != self._stamp:
                    await self._reload()
                    self._stamp = stamp
        return self._linker

    async def link(self, linker: Linker, documents: Sequence[Document], wishes: LinkOptions) -> Links:
        check_documents(documents)
        linker.store.excluded(
            wishes.types
        )  # An unknown type is an error even where there is nothing to link.
        return await self.batcher.link(linker, documents, wishes)

    async def _reload(self) -> None:
        try:
            if read_manifest(self._folder)["version"] != self._linker.version:
                self._linker = await asyncio.to_thread(self._load)
                self.metrics.reloads.labels("loaded").inc()
                logger.info("Now serving version %s of the linker.", self._linker.version)
        except (DucklinkError, OSError) as error:
            self.metrics.reloads.labels("failed").inc()
            logger.error("Still serving the earlier linker: %s", error)

    def _load(self) -> Linker:
        linker = Linker.load(self._folder)
        linker.warm_up()
        return linker

    def _manifest_stamp(self) -> tuple[int, ...] | None:
        try:
            state = (self._folder / MANIFEST).stat()
        except OSError:
            return None
        return state.st_ino, state.st_ctime_ns, state.st_size


def service_of(request: Request) -> Service:
    return request.app.state.service
