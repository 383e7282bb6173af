"""Link the documents of concurrent requests together.

A call of the linker has a fixed cost as large as two news articles', so a batch briefly waits for as many
requests as were recently in flight at once. A lone caller does not wait.
"""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice

from ducklink.linker import Linker
from ducklink.pipeline import LinkOptions
from ducklink.records import Document, Link
from ducklink.server.metrics import Metrics

Links = list[list[Link]]
"""The links of each document."""

_MAX_WAIT_SECONDS = 0.01
_BATCH_CHARACTERS = 100_000
"""A request waits for the whole batch that it is in, so these are smaller than the batches of a file."""
_MIN_CHARACTERS_PER_THREAD = 4_000
"""With fewer, most of a batch's cost is fixed and holds the GIL, so splitting it gains nothing."""
_CHARACTERS_PER_ITEM = 50
"""A document, a given mention or a given candidate costs at most about as much as this much text."""


def is_bulk(documents: Sequence[Document]) -> bool:
    """Whether these are more work than one full batch."""
    mentions = [mention for document in documents for mention in document.mentions or ()]
    items = len(documents) + len(mentions) + sum(len(mention.candidates or ()) for mention in mentions)
    return sum(len(d.text) for d in documents) + _CHARACTERS_PER_ITEM * items > _BATCH_CHARACTERS


@dataclass(slots=True)
class _Job:
    linker: Linker
    options: LinkOptions
    documents: Sequence[Document]
    characters: int
    answer: asyncio.Future[Links]


class Batcher:
    """A queue of requests, and the `threads` that link them. To be used from one event loop."""

    def __init__(self, threads: int, metrics: Metrics) -> None:
        self._pool = ThreadPoolExecutor(threads, "ducklink")
        self._threads, self._free, self._metrics = threads, threads, metrics
        self._waiting: list[_Job] = []
        self._in_flight = 0
        self._concurrency = 0
        """The most requests in flight at once since a wait for that many last timed out."""
        self._timer: asyncio.TimerHandle | None = None

    async def link(self, linker: Linker, documents: Sequence[Document], options: LinkOptions) -> Links:
        """The same links, or the same error, as `linker.link_many` gives for these documents alone."""
        answer: asyncio.Future[Links] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Job(linker, options, documents, sum(len(d.text) for d in documents), answer))
        self._in_flight += 1
        self._concurrency = max(self._concurrency, self._in_flight)
        self._start_batches()
        return await answer

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _start_batches(self) -> None:
        while self._free and self._waiting:
            characters = sum(job.characters for job in self._waiting)
            if len(self._waiting) < self._concurrency and not self._is_full(len(self._waiting), characters):
                self._timer = self._timer or asyncio.get_running_loop().call_later(
                    _MAX_WAIT_SECONDS, self._stop_waiting
                )
                return
            self._start()

    def _is_full(self, requests: int, characters: int) -> bool:
        """Whether a batch has one thread's share of the concurrent requests."""
        has_share = requests * self._threads >= self._concurrency and characters >= _MIN_CHARACTERS_PER_THREAD
        return has_share or characters >= _BATCH_CHARACTERS

    def _stop_waiting(self) -> None:
        self._concurrency = self._in_flight
        self._start()
        self._start_batches()

    def _start(self) -> None:
        """Link the oldest job, and others with the same linker and options."""
        self._stop_timer()
        first, characters = self._waiting[0], 0
        batch: list[_Job] = []
        rest: list[_Job] = []
        for job in self._waiting:
            if (
                job.linker is first.linker
                and job.options == first.options
                and not self._is_full(len(batch), characters)
            ):
                batch.append(job)
                characters += job.characters
            else:
                rest.append(job)
        self._waiting, self._free = rest, self._free - 1
        self._metrics.batch_requests.observe(len(batch))
        work = partial(_link_together, first.linker, first.options, [job.documents for job in batch])
        running = asyncio.get_running_loop().run_in_executor(self._pool, work)
        running.add_done_callback(partial(self._finish, batch))

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _finish(self, batch: list[_Job], done: asyncio.Future[list[Links | Exception]]) -> None:
        if done.cancelled():
            return
        self._free, self._in_flight = self._free + 1, self._in_flight - len(batch)
        # These callers are likely to be back at once, so the wait begins anew.
        self._stop_timer()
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


def _link_together(
    linker: Linker, options: LinkOptions, requests: Sequence[Sequence[Document]]
) -> list[Links | Exception]:
    """Each request's links, or its error. If the batch fails, each request is linked again alone."""
    documents = (document for request in requests for document in request)
    try:
        links = linker.link_many(documents, **vars(options), threads=1)
        return [list(islice(links, len(request))) for request in requests]
    except Exception as error:
        if len(requests) == 1:
            return [error]
    return [_link_together(linker, options, [request])[0] for request in requests]
