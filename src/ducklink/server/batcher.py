"""Link the documents of concurrent requests together.

Nothing waits for company: a request starts at once if a thread is free. A batch is what arrived meanwhile.
"""

import asyncio
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice

from ducklink.batching import BATCH_CHARACTERS
from ducklink.linker import Linker
from ducklink.pipeline import Wishes
from ducklink.records import Document, Link
from ducklink.server.metrics import Metrics

Links = list[list[Link]]


@dataclass(slots=True)
class _Job:
    linker: Linker
    wishes: Wishes
    documents: Sequence[Document]
    answer: asyncio.Future[Links]


class Batcher:
    """To be used from one event loop."""

    def __init__(self, threads: int, metrics: Metrics) -> None:
        self._pool = ThreadPoolExecutor(threads, "ducklink")
        self._free, self._metrics = threads, metrics
        self._waiting: deque[_Job] = deque()

    async def link(self, linker: Linker, documents: Sequence[Document], wishes: Wishes) -> Links:
        job = _Job(linker, wishes, documents, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._start_batches()
        return await job.answer

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _start_batches(self) -> None:
        while self._free and self._waiting:
            self._free -= 1
            batch = self._next_batch()
            self._metrics.batch_requests.observe(len(batch))
            running = asyncio.get_running_loop().run_in_executor(self._pool, _link_together, batch)
            running.add_done_callback(partial(self._finish, batch))

    def _next_batch(self) -> list[_Job]:
        """The oldest job, and others that ask the same of the same linker."""
        first = self._waiting[0]
        batch, rest, size = [], deque[_Job](), 0
        for job in self._waiting:
            if size < BATCH_CHARACTERS and job.linker is first.linker and job.wishes == first.wishes:
                batch.append(job)
                size += sum(len(document.text) for document in job.documents)
            else:
                rest.append(job)
        self._waiting = rest
        return batch

    def _finish(self, batch: list[_Job], done: asyncio.Future[list[Links | Exception]]) -> None:
        self._free += 1
        if done.cancelled():
            return
        self._start_batches()
        for job, outcome in zip(batch, done.result(), strict=True):
            if job.answer.cancelled():
                continue
            if isinstance(outcome, Exception):
                job.answer.set_exception(outcome)
            else:
                job.answer.set_result(outcome)
                self._metrics.documents.inc(len(outcome))
                self._metrics.mentions.inc(sum(map(len, outcome)))


def _link_together(batch: list[_Job]) -> list[Links | Exception]:
    linker, wishes = batch[0].linker, batch[0].wishes
    documents = (document for job in batch for document in job.documents)
    try:
        links = linker.link_many(documents, nil=wishes.nil, top_k=wishes.top_k, types=wishes.types, threads=1)
        return [list(islice(links, len(job.documents))) for job in batch]
    except Exception as error:
        # One caller's fault must not become another's.
        return [error] if len(batch) == 1 else [_link_together([job])[0] for job in batch]
