"""Labelled pages: of the marked spans, and of every possible span for joint detection."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ducklink import progress
from ducklink.arrays import Array, Ragged, group_lists, owners_of, take_lists
from ducklink.batching import batches, slices_of_sections
from ducklink.candidates.queries import make_queries
from ducklink.kb.store import Store
from ducklink.methods.end2end.joint import JOINT_CANDIDATES, possible_spans
from ducklink.methods.end2end.pages import Page, Pager
from ducklink.methods.neural.prior import Prior, find_named
from ducklink.methods.neural.prior_training import Fold, Listed
from ducklink.reading import Reading, Spans
from ducklink.records import Document
from ducklink.training.examples import Examples, gold_rows

OWN_CANDIDATES, GIVEN_CANDIDATES, JOINT = range(3)


class Lesson(NamedTuple):
    kind: int
    page: Page
    right: Array
    """For each pair."""
    in_kb: Array
    """For each span."""
    mentions: int
    """The section's mentions of the KB's entities, whether or not each is a span."""
    partial: bool


def marked_lessons(pager: Pager, parts: Sequence[Listed]) -> list[Lesson]:
    lessons: list[Lesson] = []
    with progress.task("Reading the labelled text", len(parts)) as advance:
        for listed in parts:
            spans, gold = listed.examples.spans, listed.examples.gold
            kind = GIVEN_CANDIDATES if listed.given else OWN_CANDIDATES
            lessons += _lessons(pager, listed, kind, spans.sections[np.diff(gold.offsets) > 0])
            advance(1)
    return lessons


def joint_lessons(store: Store, pager: Pager, prior: Prior, folds: Sequence[Fold]) -> list[Lesson]:
    """A span that is no mention makes only wrong pairs, so partly marked documents are of no use here."""
    lessons: list[Lesson] = []
    with progress.task("Listing every possible mention", len(folds)) as advance:
        for documents, labels in folds:
            for batch in batches(document for document in documents if not document.partial):
                reading = Reading([document.text for document in batch], store)
                every = possible_spans(reading, labels)
                queries, (gold, sections) = make_queries(reading, every), _label(reading, every, batch)
                for part in slices_of_sections(every):
                    own = take_lists(gold, np.arange(part.start, part.stop))
                    examples = Examples(reading, every[part], queries[part], own)
                    priors = prior.shortlist(find_named(store, labels, examples.queries), JOINT_CANDIDATES)
                    lessons += _lessons(pager, Listed(examples, priors, False), JOINT, sections)
            advance(1)
    return lessons


def _label(reading: Reading, every: Spans, documents: Sequence[Document]) -> tuple[Ragged, Array]:
    """The rows of each span that has the words of a mention, and the section of each mention in the KB."""
    marked, order = reading.given_spans(documents)
    gold = take_lists(gold_rows(reading.store, documents), order)
    numbers = {run: n for n, run in enumerate(zip(every.firsts.tolist(), every.lasts.tolist(), strict=True))}
    runs = zip(marked.firsts.tolist(), marked.lasts.tolist(), strict=True)
    spans = np.array([numbers.get(run, -1) for run in runs], np.int64)[owners_of(gold.offsets)]
    labelled = group_lists(spans[spans >= 0], gold.values[spans >= 0], len(every))
    return labelled, marked.sections[np.diff(gold.offsets) > 0]


def _lessons(pager: Pager, listed: Listed, kind: int, gold_sections: Array) -> Iterator[Lesson]:
    examples, start = listed.examples, 0
    offsets, _, right, in_kb = listed.judge(listed.priors.scores)
    mentions = np.bincount(gold_sections, minlength=len(examples.reading.sections))
    for page in pager.pages(examples.reading, examples.spans, listed.priors, joint=kind == JOINT):
        end = start + len(page.firsts)
        count = int(mentions[examples.spans.sections[start]])
        yield Lesson(
            kind, page, right[offsets[start] : offsets[end]], in_kb[start:end], count, listed.partial
        )
        start = end
