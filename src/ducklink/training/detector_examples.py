"""Labelled documents as the detector's two networks learn from them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.lists import Features
from ducklink._core.mlp import MLP
from ducklink.batch.splitting import batches
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.kb.store import Store
from ducklink.mentions.candidate_spans import CandidateSpans, run_keys, span_keys
from ducklink.mentions.detector import Detector
from ducklink.ranking.decision import Method
from ducklink.records import Document
from ducklink.training.examples import gold_rows
from ducklink.training.optimiser import ListwiseExamples, OptimiserSettings, fit_mlp

_NEARLY_RIGHT = 0.2
_EASY_KEPT = 0.15
"""The share that is kept of the runs that plainly are no mention; each then counts for the others too."""


class BinaryExamples(NamedTuple):
    """Examples of a yes-or-no question."""

    features: Features
    right: Array
    weights: Array


class Marked(NamedTuple):
    """A batch of labelled documents. `spans` and `rows` pair each mention with each entity it accepts."""

    tokenised: TokenisedBatch
    spans: Spans
    rows: Array
    unlabelled: Spans


def read_marked(store: Store, documents: Sequence[Document]) -> Iterator[Marked]:
    for batch in batches(documents):
        tokenised = TokenisedBatch([document.text for document in batch], store)
        if len(tokenised.words.starts):
            spans, order = tokenised.given_spans(batch)
            offsets, rows = gold_rows(store, batch)
            unlabelled = np.array([m.is_unlabelled for d in batch for m in d.mentions or ()], np.bool_)
            labelled = spans[np.argsort(order).repeat(np.diff(offsets))]
            yield Marked(tokenised, labelled, rows, spans[unlabelled[order]])


def span_examples(detector: Detector, marked: Marked, rng: np.random.Generator) -> BinaryExamples:
    """Whether each run covers just the words of a mention of the KB, or of an unlabelled one."""
    mentions = [np.stack([spans.firsts, spans.lasts], axis=1) for spans in (marked.spans, marked.unlabelled)]
    gold, parts = run_keys(np.concatenate(mentions)), []
    for runs, features in detector.survey(marked.tokenised):
        right = np.isin(run_keys(np.stack([runs.firsts, runs.lasts], axis=1)), gold)
        parts.append(thinned(BinaryExamples(features, right, np.ones(len(right))), rng))
    return joined(parts)


def error_weights(runs: Spans | CandidateSpans, features: Features, marked: Spans) -> Array:
    """Low for a concept's name inside a mention: "anemia" for "severe anemia" is better than no link."""
    order = marked.firsts.argsort()
    firsts, lasts = marked.firsts[order], marked.lasts[order]
    reach = np.maximum.accumulate(np.append(0, lasts))[firsts.searchsorted(runs.firsts, side="right")]
    inside = (reach >= runs.lasts) & ~np.isin(span_keys(runs), firsts << 32 | lasts)
    return np.where(inside & (features["plain"] > 0) & (features["first_capital"] == 0), _NEARLY_RIGHT, 1.0)


def thinned(examples: BinaryExamples, rng: np.random.Generator) -> BinaryExamples:
    """With only a share of the runs that plainly are no mention, and in half precision."""
    features, right, weights = examples
    unlikely = ~features["named"] | ((features["capital_ratio"] < -0.2) & (features["kb_small"] < 0.5))
    easy = ~right & (features["first_capital"] == 0) & unlikely
    kept = np.flatnonzero((~easy | (rng.random(len(right)) < _EASY_KEPT)) & (weights > 0))
    features = {name: values[kept].astype(np.float16) for name, values in features.items()}
    return BinaryExamples(features, right[kept], weights[kept] * np.where(easy[kept], 1 / _EASY_KEPT, 1))


def link_examples(
    detector: Detector, method: Method, marked: Marked, *, partial: bool = False
) -> Iterator[BinaryExamples]:
    """Whether each proposal has a mention's very span, and one of its entities as first choice.

    In `partial` text, a name of the KB that is not marked may still be a mention, and is left out.
    """
    gold = set(_links(marked.spans, marked.rows))
    unlabelled = set(_links(marked.unlabelled))
    marked_spans = set(_links(marked.spans))
    mentions = detector.propose(marked.tokenised).mentions
    for spans, decision, features in detector.answers(marked.tokenised, mentions, method):
        right = [link in gold for link in _links(spans, decision.rows[decision.offsets[:-1]])]
        known = np.array([span not in unlabelled for span in _links(spans)], np.bool_)
        if partial:
            known &= np.array([span in marked_spans for span in _links(spans)], np.bool_) | (
                features["named"] == 0
            )
        if known.any():
            weights = error_weights(spans, features, marked.spans)[known]
            features = {name: values[known] for name, values in features.items()}
            yield BinaryExamples(features, np.array(right, np.bool_)[known], weights)


def _links(spans: Spans, *rows: Array) -> Iterator[tuple[int, ...]]:
    return zip(*(values.tolist() for values in (spans.texts, spans.starts, spans.ends, *rows)), strict=True)


def joined(parts: Sequence[BinaryExamples]) -> BinaryExamples:
    features, right, weights = zip(*parts, strict=True)
    columns = {name: np.concatenate([part[name] for part in features]) for name in features[0]}
    return BinaryExamples(columns, np.concatenate(right), np.concatenate(weights))


def fit(start: MLP, examples: BinaryExamples, settings: OptimiserSettings, rng: np.random.Generator) -> MLP:
    start = start.with_inputs(dict.fromkeys(sorted(examples.features), 0.0))
    inputs = np.ascontiguousarray(start.matrix(examples.features).T)
    choices = ListwiseExamples.of_classes(inputs, examples.right.astype(np.int64), 2, examples.weights)
    return fit_mlp(start, choices, settings, rng)


def recased(documents: Sequence[Document], share: float, rng: np.random.Generator) -> list[Document]:
    """Copies of some documents in lower case, in capitals or as headlines, to vary how names look."""
    chosen = [document for document in documents if rng.random() < share]
    changes = cycle((str.lower, str.upper, str.lower, str.title))
    copies = [(document, next(changes)(document.text)) for document in chosen]
    return [replace(document, text=text) for document, text in copies if len(text) == len(document.text)]
