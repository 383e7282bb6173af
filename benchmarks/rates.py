"""How fast a linker links on one thread, in CPU time."""

import time
from collections.abc import Sequence

from ducklink import Document, Linker, Mention


def linking_rates(linker: Linker, labelled: Sequence[Document]) -> tuple[float, float]:
    """Mentions a second with the spans given, then words a second from raw text."""
    spans = [Document(d.text, [Mention(m.start, m.end) for m in d.mentions or ()]) for d in labelled]
    mentions, words = sum(len(d.mentions or ()) for d in spans), sum(len(d.text.split()) for d in spans)
    raw = [Document(d.text) for d in labelled]
    return mentions / _cpu_seconds(linker, spans), words / _cpu_seconds(linker, raw)


def _cpu_seconds(linker: Linker, documents: Sequence[Document]) -> float:
    began = time.process_time()
    for _ in linker.link_many(documents, threads=1):
        pass
    return time.process_time() - began
