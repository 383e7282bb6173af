"""Cut a stream of work into pieces large enough to be efficient and small enough to stay in cache."""

from collections.abc import Iterable, Iterator

import numpy as np

from ducklink.batch.tokenised import Spans
from ducklink.records import Document

BATCH_CHARACTERS = 250_000
"""A batch looks up each distinct word and name once, so a larger one costs less a word."""
BATCH_SPANS = 1_000
_DOCUMENT_OVERHEAD = 60


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """If reading `documents` fails, those read so far are still yielded before the error is raised."""
    batch: list[Document] = []
    size = 0
    try:
        for document in documents:
            batch.append(document)
            size += len(document.text) + _DOCUMENT_OVERHEAD
            if size >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    except Exception:
        yield batch
        raise
    if batch:
        yield batch


def slices_of_sections(spans: Spans) -> Iterator[slice]:
    """Runs of about `BATCH_SPANS` spans that never split a section."""
    start = 0
    while start < len(spans):
        last = spans.sections[min(start + BATCH_SPANS, len(spans)) - 1]
        end = int(np.searchsorted(spans.sections, last, side="right"))
        yield slice(start, end)
        start = end
