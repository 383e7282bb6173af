"""The server against the library: throughput with 16 clients, one sentence's latency, and memory under load.

python -m benchmarks.server LINKER CORPUS [--workers N] [--memory 100000 | --edits 500 | --large]

The clients run in this process, on the same cores as the server, so their work counts against it.
"""

import argparse
import asyncio
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import msgspec
import psutil

from benchmarks.tables import print_table
from ducklink import Document, Linker, Mention
from ducklink.formats.corpus.jsonl import linked_to_json
from ducklink.formats.corpus.reading import read_documents

CLIENTS = 16
HOST = "127.0.0.1"
_LOAD_SECONDS = 900
_MEMORY_SAMPLES = 10


class Server:
    def __init__(self, process: psutil.Popen, port: int) -> None:
        self.port, self._process = port, process

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes())

    def private_megabytes(self) -> float:
        """Resident memory that is not a mapped file."""
        return sum(m.rss - m.shared for m in (p.memory_info() for p in self._processes())) / 1e6

    def descriptors(self) -> int:
        return sum(process.num_fds() for process in self._processes())

    def _processes(self) -> list[psutil.Process]:
        return [self._process, *self._process.children(recursive=True)]

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Callable[[bytes], Any]]:
        """A bare keep-alive client. A library's would cost more than the server that it measures."""
        reader, writer = await asyncio.open_connection(HOST, self.port)

        async def post(body: bytes) -> bytes:
            head = f"POST /link HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: {len(body)}\r\n\r\n"
            writer.write(head.encode() + body)
            headers = await reader.readuntil(b"\r\n\r\n")
            answer = await reader.readexactly(int(re.search(rb"content-length: (\d+)", headers)[1]))
            if not headers.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(answer)
            return answer

        try:
            yield post
        finally:
            writer.close()

    def load(self, bodies: Sequence[bytes], clients: int) -> tuple[list[bytes], list[float]]:
        """Each body's answer and its latency in seconds."""
        answers, seconds, work = [b""] * len(bodies), [0.0] * len(bodies), enumerate(bodies)

        async def client() -> None:
            async with self.connection() as post:
                for number, body in work:
                    start = time.perf_counter()
                    answers[number] = await post(body)
                    seconds[number] = time.perf_counter() - start

        async def everyone() -> None:
            await asyncio.wait_for(asyncio.gather(*(client() for _ in range(clients))), _LOAD_SECONDS)

        asyncio.run(everyone())
        return answers, seconds


@contextmanager
def serving(linker: Path, workers: int) -> Iterator[Server]:
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    program = [sys.executable, "-c", "from ducklink.cli.app import main; main()"]
    command = [*program, "serve", str(linker), "--port", str(port), "--workers", str(workers)]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            log = ""
            while log.count("startup complete") < workers or "running on" not in log:
                if not (line := process.stderr.readline()):
                    raise RuntimeError(log)
                log += line
            threading.Thread(target=process.stderr.read, daemon=True).start()  # A full pipe would stop it.
            yield Server(process, port)
        finally:
            process.terminate()


def as_body(document: Document) -> bytes:
    spans = document.mentions and [{"start": m.start, "end": m.end} for m in document.mentions]
    return msgspec.json.encode({"text": document.text, "mentions": spans})


def timed(work: Callable[[], Any], cpu: Callable[[], float]) -> tuple[Any, float, float]:
    """The result, and the wall and CPU seconds."""
    wall, used = time.perf_counter(), cpu()
    return work(), time.perf_counter() - wall, cpu() - used


def compare(name: str, linker: Linker, server: Server, documents: list[Document], rounds: int) -> list[str]:
    """Library and server take turns, so that a change in the machine's load meets both."""
    bodies, library, http = list(map(as_body, documents)), [], []
    for _ in range(rounds + 1):
        links, *cost = timed(lambda: list(linker.link_many(documents)), time.process_time)
        library.append(cost)
        (answers, _), *cost = timed(lambda: server.load(bodies, CLIENTS), server.cpu_seconds)
        http.append(cost)
    expected = map(linked_to_json, documents, links)
    same = sum(msgspec.json.decode(answer) == own for answer, own in zip(answers, expected, strict=True))
    (own_wall, own_cpu), (wall, cpu) = (
        map(statistics.median, zip(*c[1:], strict=True)) for c in (library, http)
    )
    count = len(documents)
    rates = f"{count / own_wall:,.0f}", f"{count / wall:,.0f}"
    return [name, *rates, f"{own_wall / wall:.0%}", f"{own_cpu / cpu:.0%}", f"{same:,} of {count:,}"]


def latency(linker: Linker, server: Server, sentences: list[Document]) -> None:
    bodies = list(map(as_body, sentences))
    (_, seconds), _, cpu = timed(lambda: server.load(bodies, 1), server.cpu_seconds)
    own = [timed(lambda s=s: linker.link(s.text), time.process_time)[1] for s in sentences]
    print(
        f"\nOne sentence, one client: median {1e3 * statistics.median(seconds):.2f} ms, "
        f"99th percentile {1e3 * statistics.quantiles(seconds, n=100)[98]:.1f} ms, "
        f"server CPU {1e3 * cpu / len(bodies):.2f} ms. "
        f"Linker.link: median {1e3 * statistics.median(own):.2f} ms."
    )


def memory(server: Server, sentences: list[Document], requests: int) -> None:
    """Each request ends in a word never sent before, so that a cache without a bound would show."""
    texts = (f"{sentence.text} W{number:x}" for number, sentence in enumerate(cycle(sentences)))
    step = requests // _MEMORY_SAMPLES
    print(f"\nPrivate memory in MB, every {step:,} requests: {server.private_megabytes():.0f}", end="")
    for _ in range(_MEMORY_SAMPLES):
        server.load([as_body(Document(text)) for text in islice(texts, step)], CLIENTS)
        print(f", {server.private_megabytes():.0f}", end="", flush=True)
    print()


def edits(source: Path, workers: int, count: int) -> None:
    """Add entities to a copy of the linker one by one, and ask the server for each at once."""
    samples = []
    with tempfile.TemporaryDirectory() as scratch:
        editor = Linker.load(shutil.copytree(source, Path(scratch) / "linker"))
        with serving(editor.path, workers) as server:
            for number in range(1, count + 1):
                name = f"Zanzibar Venture {number}"
                editor.add([{"id": f"added-{number}", "name": name}])
                [answer], [seconds] = server.load([as_body(Document(name, [Mention(0, len(name))]))], 1)
                assert msgspec.json.decode(answer)["mentions"][0]["entity"] == f"added-{number}"
                if number == 1 or number % max(count // _MEMORY_SAMPLES, 1) == 0:
                    samples.append(
                        [number, server.descriptors(), f"{server.private_megabytes():.0f}", f"{seconds:.2f}"]
                    )
    print_table(["Edits", "open files", "private MB", "seconds to the first answer"], samples)


def beside_a_large_request(server: Server, corpus: list[Document], sentences: list[Document]) -> None:
    text = " ".join(islice(cycle(document.text for document in corpus), 20_000))[:1_900_000]
    seconds: list[float] = []
    large = threading.Thread(target=server.load, args=([as_body(Document(text))], 1))
    start, bodies = time.perf_counter(), cycle(map(as_body, sentences))
    large.start()
    while large.is_alive():
        seconds += server.load([next(bodies)], 1)[1]
    print(
        f"A text of {len(text):,} characters took {time.perf_counter() - start:.1f} s. "
        f"Meanwhile {len(seconds)} sentences took {1e3 * statistics.median(seconds):.0f} ms at the median, "
        f"{1e3 * max(seconds):.0f} at most."
    )


def sentences_of(documents: Sequence[Document]) -> list[Document]:
    pieces = (piece for document in documents for piece in re.split(r"(?<=[.!?])\s+|\n+", document.text))
    return [Document(piece) for piece in pieces if 10 <= len(piece.split()) <= 40]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("linker", type=Path)
    parser.add_argument("corpus", type=Path, help="documents with marked mentions")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--documents", type=int, default=900, help="how many a round; the corpus is repeated")
    parser.add_argument("--rounds", type=int, default=3, help="after one to warm up")
    parser.add_argument("--memory", type=int, metavar="REQUESTS", help="only measure memory under this load")
    parser.add_argument("--edits", type=int, help="only measure open files and memory over this many edits")
    parser.add_argument("--large", action="store_true", help="only time sentences beside one large request")
    options = parser.parse_args()
    if options.edits:
        return edits(options.linker, options.workers, options.edits)
    corpus = list(read_documents([options.corpus]))
    sentences, documents = sentences_of(corpus), list(islice(cycle(corpus), options.documents))
    spans = [Document(d.text, [Mention(m.start, m.end) for m in d.mentions or ()]) for d in documents]
    with serving(options.linker, options.workers) as server:
        if options.memory:
            return memory(server, sentences, options.memory)
        if options.large:
            return beside_a_large_request(server, corpus, sentences)
        linker = Linker.load(options.linker)
        requests = {
            "a document with spans": spans,
            "a raw document": [Document(d.text) for d in documents],
            "a raw sentence": sentences[: 2 * options.documents],
        }
        print_table(
            ["One request is", "library, a second", "HTTP, a second", "share", "by CPU time", "same answers"],
            (compare(name, linker, server, asked, options.rounds) for name, asked in requests.items()),
        )
        return latency(linker, server, sentences[:500])


if __name__ == "__main__":
    main()
