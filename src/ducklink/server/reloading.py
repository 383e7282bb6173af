"""Follow a linker folder from version to version, taking each only once all its bytes are verified."""

import asyncio
import gc
import logging
import time
from pathlib import Path
from weakref import WeakSet

from ducklink._core.escaping import one_line
from ducklink.errors import DucklinkError
from ducklink.kb.store import Store
from ducklink.linker import Linker
from ducklink.server.metrics import Metrics
from ducklink.storage.parts import MANIFEST
from ducklink.storage.verification import Verification, verify

logger = logging.getLogger("uvicorn.error")

_POLL_SECONDS = 1.0
_BACKOFF = 10
"""After a load that failed, the next attempt waits this many times as long as that one took."""


class Reloader:
    """Holds the version of a linker that is served. To be used from one event loop."""

    def __init__(self, folder: Path, metrics: Metrics) -> None:
        self._folder, self._metrics = folder, metrics
        self._verified: Verification | None = None
        self._stamp = self._manifest_stamp()
        self._linker = self._load(None)
        self._loading = asyncio.Lock()
        self._retry_at = 0.0
        self._replaced: WeakSet[Store] = WeakSet()
        self.failure: str | None = None
        """Why the folder's newest version is not the one served, or None if it is."""

    async def current(self) -> Linker:
        """The linker to answer with. If the folder has just changed, this waits for the new version."""
        if self._manifest_stamp() != self._stamp:
            async with self._loading:
                if self._manifest_stamp() != self._stamp:
                    await self._reload()
        return self._linker

    async def watch(self) -> None:
        """Let an idle server drop old versions too, and retry failures: a copy may have been under way."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if self._replaced:
                gc.collect()  # A failed request leaves its linker in a cycle of frames and futures.
            await self.current()
            if self.failure and time.monotonic() >= self._retry_at:
                async with self._loading:
                    await self._reload()

    async def _reload(self) -> None:
        stamp, began = self._manifest_stamp(), time.monotonic()
        outcome = await asyncio.to_thread(self._try_loading)
        self._stamp = stamp
        if isinstance(outcome, str):
            if outcome != self.failure:
                self._metrics.reloads.labels("failed").inc()
                logger.error("Still serving version %s of the linker: %s", self._linker.version, outcome)
            self.failure = outcome
            self._retry_at = time.monotonic() + _BACKOFF * (time.monotonic() - began)
            return
        if outcome is not self._linker:
            self._replaced.add(self._linker.store)
            self._metrics.reloads.labels("loaded").inc()
            logger.info("Now serving version %s of the linker.", outcome.version)
        self._linker, self.failure = outcome, None

    def _try_loading(self) -> Linker | str:
        """The newest version, or why it cannot be loaded. No failure here may stop the server."""
        try:
            return self._load(self._linker)
        except (DucklinkError, OSError) as error:
            return one_line(error)
        except Exception as error:
            return one_line(f"{type(error).__name__}: {error}")

    def _load(self, served: Linker | None) -> Linker:
        while True:
            self._verified = verify(self._folder, since=self._verified)
            if served is not None and served.version == self._verified.version:
                return served
            linker = Linker.load(self._folder)
            # Otherwise a writer came between the two steps.
            if linker.version == self._verified.version:
                linker.warm_up()
                return linker

    def _manifest_stamp(self) -> tuple[int, ...] | None:
        try:
            state = (self._folder / MANIFEST).stat()
        except OSError:
            return None
        return state.st_ino, state.st_ctime_ns, state.st_size
