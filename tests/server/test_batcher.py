import asyncio
import statistics

from ducklink import Document, InputError
from ducklink.pipeline import LinkOptions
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
    monkeypatch.setattr("ducklink.server.batcher._PATIENCE_SECONDS", 0.2)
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
