"""Labelled documents as the detector's two networks learn from them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from ducklink.arrays import Array
from ducklink.batching import batches
from ducklink.kb.store import Store
from ducklink.mentions.detector import Detector
from ducklink.mentions.runs import run_keys
from ducklink.network import Network
from ducklink.ranking.decision import Method
from ducklink.ranking.pairs import Evidence
from ducklink.reading import Reading, Spans
from ducklink.records import Document
from ducklink.training.descent import Choices, Descent, descend
from ducklink.training.examples import gold_rows

_EASY_KEPT = 0.15
"""The share that is kept of the runs that plainly are no mention; each then counts for the others too."""


class Verdicts(NamedTuple):
    """Examples of a yes-or-no question."""

    evidence: Evidence
    right: Array
    weights: Array


class Marked(NamedTuple):
    """A batch of labelled documents. `spans` and `rows` pair each mention with each entity it accepts."""

    reading: Reading
    spans: Spans
    rows: Array


def read_marked(store: Store, documents: Sequence[Document]) -> Iterator[Marked]:
    for batch in batches(documents):
        reading = Reading([document.text for document in batch], store)
        if len(reading.words.starts):
            spans, order = reading.given_spans(batch)
            offsets, rows = gold_rows(store, batch)
            yield Marked(reading, spans[np.argsort(order).repeat(np.diff(offsets))], rows)


def span_verdicts(detector: Detector, marked: Marked, rng: np.random.Generator) -> Verdicts:
    """Whether each run covers just the words of a mention of the KB."""
    runs, evidence = detector.survey(marked.reading)
    gold = run_keys(np.stack([marked.spans.firsts, marked.spans.lasts], axis=1))
    right = np.isin(run_keys(np.stack([runs.firsts, runs.lasts], axis=1)), gold)
    easy = ~right & ~evidence["first_capital"] & (evidence["leaning"] < -0.2) & (evidence["kb_small"] < 0.5)
    kept = np.flatnonzero(~easy | (rng.random(len(right)) < _EASY_KEPT))
    evidence = {name: values[kept].astype(np.float16) for name, values in evidence.items()}
    return Verdicts(evidence, right[kept], np.where(easy[kept], 1 / _EASY_KEPT, 1))


def link_verdicts(detector: Detector, method: Method, marked: Marked) -> Iterator[Verdicts]:
    """Whether each proposal has a mention's very span, and one of its entities as first choice."""
    gold = set(_links(marked.spans, marked.rows))
    for spans, decision, evidence in detector.answers(marked.reading, method):
        right = [link in gold for link in _links(spans, decision.rows[decision.offsets[:-1]])]
        yield Verdicts(evidence, np.array(right, np.bool_), np.ones(len(right)))


def _links(spans: Spans, rows: Array) -> Iterator[tuple[int, ...]]:
    return zip(*(values.tolist() for values in (spans.texts, spans.starts, spans.ends, rows)), strict=True)


def joined(parts: Sequence[Verdicts]) -> Verdicts:
    evidence, right, weights = zip(*parts, strict=True)
    columns = {name: np.concatenate([part[name] for part in evidence]) for name in evidence[0]}
    return Verdicts(columns, np.concatenate(right), np.concatenate(weights))


def fit(start: Network, verdicts: Verdicts, settings: Descent, rng: np.random.Generator) -> Network:
    start = start.with_inputs(dict.fromkeys(sorted(verdicts.evidence), 0.0))
    inputs = np.ascontiguousarray(start.matrix(verdicts.evidence).T)
    choices = Choices.of_classes(inputs, verdicts.right.astype(np.int64), 2, verdicts.weights)
    return descend(start, choices, settings, rng)


def recased(documents: Sequence[Document], share: float, rng: np.random.Generator) -> list[Document]:
    """Copies of some documents in lower case, in capitals or as headlines, to vary how names look."""
    chosen = [document for document in documents if rng.random() < share]
    changes = cycle((str.lower, str.upper, str.lower, str.title))
    copies = [(document, next(changes)(document.text)) for document in chosen]
    return [replace(document, text=text) for document, text in copies if len(text) == len(document.text)]
