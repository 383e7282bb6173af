import asyncio
import json
import statistics
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ducklink import Document, InputError, Link
from ducklink.pipeline import LinkOptions, Pipeline
from ducklink.server.batcher import Batcher
from ducklink.server.metrics import Metrics


class Echo:
    """Answers each document with its text, and notes the batches that it is given."""

    def __init__(self):
        self.batches = []

    def link_many(self, documents, **_):
        self.batches.append(texts := [document.text for document in documents])
        if "bad" in texts:
            raise InputError("bad")
        return iter([[text] for text in texts])


def ask(linker, *jobs):
    async def together():
        batcher = Batcher(1, Metrics())
        calls = [batcher.link(linker, [*map(Document, texts)], LinkOptions(top_k=k)) for texts, k in jobs]
        return await asyncio.gather(*calls, return_exceptions=True)

    return asyncio.run(together())


def test_the_first_goes_at_once_and_those_who_waited_go_together_if_they_ask_the_same():
    answers = ask(linker := Echo(), ("a", 0), ("bc", 0), ("d", 1), ("", 0), ("e", 0))
    assert linker.batches == [["a"], ["b", "c", "e"], ["d"]]
    assert answers == [[["a"]], [["b"], ["c"]], [["d"]], [], [["e"]]]


def test_steady_clients_share_the_threads_evenly_and_a_lone_one_is_still_answered(monkeypatch):
    monkeypatch.setattr("ducklink.server.batcher._MAX_WAIT_SECONDS", 0.2)
    linker, batcher = Echo(), Batcher(2, Metrics())

    async def client(requests):
        for _ in range(requests):
            await batcher.link(linker, [Document("a" * 2000)], LinkOptions())

    async def crowd_then_one():
        await asyncio.gather(*(client(10) for _ in range(16)))
        await asyncio.wait_for(client(1), 30)

    asyncio.run(crowd_then_one())
    sizes = [len(batch) for batch in linker.batches]
    assert (sum(sizes), max(sizes), statistics.median(sizes)) == (161, 8, 8)


def test_a_failure_stays_with_its_request():
    _, before, failed, after = ask(Echo(), ("a", 0), ("b", 0), (["bad"], 0), ("c", 0))
    assert (before, after) == ([["b"]], [["c"]])
    assert isinstance(failed, InputError)


@pytest.mark.parametrize(
    ("path", "large"),
    [
        ("/link", {"json": {"text": "slow " * 100_000}}),
        ("/link", {"json": [{"text": "slow"}] * 5_000}),
        ("/link", {"json": {"text": "slow", "mentions": [{"start": 0, "end": 4}] * 5_000}}),
        ("/reconcile", {"data": {"queries": json.dumps({n: {"query": "slow " * 200} for n in range(200)})}}),
    ],
    ids=["text", "documents", "mentions", "queries"],
)
def test_a_large_request_does_not_hold_up_small_ones(client_with, monkeypatch, path, large):
    started, release, link = threading.Event(), threading.Event(), Pipeline.link

    def held(self, documents, options):
        if not documents[0].text.startswith("slow"):
            return link(self, documents, options)
        started.set()
        assert release.wait(20)
        return [[Link(0, 4, "slow", None, None, 1.0) for _ in d.mentions or ()] for d in documents]

    with client_with(threads=1) as client, ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(Pipeline, "link", held)
        slow = pool.submit(client.post, path, **large)
        assert started.wait(20)
        assert client.post("/link", json={"text": "We flew to Dallas."}).json()["mentions"]
        assert not slow.done()
        release.set()
        assert slow.result().status_code == 200
