"""How fast a linker links on one thread, in CPU time."""

import time
from collections.abc import Callable, Sequence

from ducklink import Document, Linker, Mention


def linking_rates(linker: Linker, labelled: Sequence[Document]) -> tuple[float, float]:
    """Mentions a second with the spans given, then words a second from raw text."""
    spans = [Document(d.text, [Mention(m.start, m.end) for m in d.mentions or ()]) for d in labelled]
    mentions, words = sum(len(d.mentions or ()) for d in spans), sum(len(d.text.split()) for d in spans)
    raw = [Document(d.text) for d in labelled]
    given, found = (cpu_seconds(lambda d=d: list(linker.link_many(d, threads=1))) for d in (spans, raw))
    return mentions / given, words / found


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began
