"""Link the documents of concurrent requests together.

A call of the linker has a fixed cost as large as two news articles', so a batch briefly waits for as many
requests as have lately been here at once. A lone caller does not wait.
"""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice

from ducklink.batch.splitting import BATCH_CHARACTERS
from ducklink.linker import Linker
from ducklink.pipeline import LinkOptions
from ducklink.records import Document, Link
from ducklink.server.metrics import Metrics

Links = list[list[Link]]

_PATIENCE_SECONDS = 0.01
_WORTH_A_THREAD = 4_000
"""With fewer characters, most of a batch's cost is fixed and holds the GIL, so splitting it gains nothing."""


@dataclass(slots=True)
class _Job:
    linker: Linker
    wishes: LinkOptions
    documents: Sequence[Document]
    characters: int
    answer: asyncio.Future[Links]


class Batcher:
    """To be used from one event loop."""

    def __init__(self, threads: int, metrics: Metrics) -> None:
        self._pool = ThreadPoolExecutor(threads, "ducklink")
        self._threads, self._free, self._metrics = threads, threads, metrics
        self._waiting: list[_Job] = []
        self._unanswered = 0
        self._crowd = 0
        """The most requests that were here at once, since a wait for that many last came to nothing."""
        self._timer: asyncio.TimerHandle | None = None

    async def link(self, linker: Linker, documents: Sequence[Document], wishes: LinkOptions) -> Links:
        answer: asyncio.Future[Links] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Job(linker, wishes, documents, sum(len(d.text) for d in documents), answer))
        self._unanswered += 1
        self._crowd = max(self._crowd, self._unanswered)
        self._start_batches()
        return await answer

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _start_batches(self) -> None:
        while self._free and self._waiting:
            characters = sum(job.characters for job in self._waiting)
            if len(self._waiting) < self._crowd and not self._is_full(len(self._waiting), characters):
                self._timer = self._timer or asyncio.get_running_loop().call_later(
                    _PATIENCE_SECONDS, self._give_up
                )
                return
            self._start()

    def _is_full(self, requests: int, characters: int) -> bool:
        """Whether a batch has one thread's share of the crowd."""
        has_share = requests * self._threads >= self._crowd and characters >= _WORTH_A_THREAD
        return has_share or characters >= BATCH_CHARACTERS

    def _give_up(self) -> None:
        self._crowd = self._unanswered
        self._start()
        self._start_batches()

    def _start(self) -> None:
        """Link the oldest job, and others that ask the same of the same linker."""
        self._stop_timer()
        first, characters = self._waiting[0], 0
        batch: list[_Job] = []
        rest: list[_Job] = []
        for job in self._waiting:
            if (
                job.linker is first.linker
                and job.wishes == first.wishes
                and not self._is_full(len(batch), characters)
            ):
                batch.append(job)
                characters += job.characters
            else:
                rest.append(job)
        self._waiting, self._free = rest, self._free - 1
        self._metrics.batch_requests.observe(len(batch))
        running = asyncio.get_running_loop().run_in_executor(self._pool, _link_together, batch)
        running.add_done_callback(partial(self._finish, batch))

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _finish(self, batch: list[_Job], done: asyncio.Future[list[Links | Exception]]) -> None:
        if done.cancelled():
            return
        self._free, self._unanswered = self._free + 1, self._unanswered - len(batch)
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


def _link_together(batch: list[_Job]) -> list[Links | Exception]:
    linker, wishes = batch[0].linker, batch[0].wishes
    documents = (document for job in batch for document in job.documents)
    try:
        links = linker.link_many(documents, nil=wishes.nil, top_k=wishes.top_k, types=wishes.types, threads=1)
        return [list(islice(links, len(job.documents))) for job in batch]
    except Exception as error:
        # One caller's fault must not become another's.
        return [error] if len(batch) == 1 else [_link_together([job])[0] for job in batch]
