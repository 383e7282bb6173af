"""Labelled pages: of the marked spans, and of every possible span for joint detection."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core import progress
from ducklink._core.arrays import Array, Ragged, group_lists, owners_of, take_lists
from ducklink.batch.splitting import batches, slices_of_sections
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import make_queries
from ducklink.kb.store import Store
from ducklink.methods.graph_embedding.end2end.joint import JOINT_CANDIDATES, possible_spans
from ducklink.methods.graph_embedding.end2end.pages import Page, Pager
from ducklink.methods.graph_embedding.prior import Prior, find_named
from ducklink.methods.graph_embedding.prior_training import Fold, Listed
from ducklink.records import Document
from ducklink.training.examples import Examples, gold_rows, with_unlabelled

OWN_CANDIDATES, GIVEN_CANDIDATES, JOINT = range(3)


class RankingExamples(NamedTuple):
    kind: int
    page: Page
    right: Array
    """For each pair."""
    in_kb: Array
    """For each span."""
    mentions: int
    """The section's mentions of the KB's entities, whether or not each is a span."""
    partial: bool


def marked_lessons(pager: Pager, parts: Sequence[Listed]) -> list[RankingExamples]:
    lessons: list[RankingExamples] = []
    with progress.task("Reading the labelled text", len(parts)) as advance:
        for listed in parts:
            spans, gold = listed.examples.spans, listed.examples.gold
            kind = GIVEN_CANDIDATES if listed.given else OWN_CANDIDATES
            lessons += _lessons(pager, listed, kind, spans.sections[np.diff(gold.offsets) > 0])
            advance(1)
    return lessons


def joint_lessons(store: Store, pager: Pager, prior: Prior, folds: Sequence[Fold]) -> list[RankingExamples]:
    """A span that is no mention makes only wrong pairs, so partly marked documents are of no use here."""
    lessons: list[RankingExamples] = []
    with progress.task("Listing every possible mention", len(folds)) as advance:
        for documents, labels in folds:
            for batch in batches(document for document in documents if not document.partial):
                tokenised = TokenisedBatch([document.text for document in batch], store)
                every = _without_unlabelled(tokenised, possible_spans(tokenised, labels), batch)
                queries, (gold, sections) = make_queries(tokenised, every), _label(tokenised, every, batch)
                for part in slices_of_sections(every):
                    own = take_lists(gold, np.arange(part.start, part.stop))
                    examples = Examples(tokenised, every[part], queries[part], own)
                    priors = prior.shortlist(find_named(store, labels, examples.queries), JOINT_CANDIDATES)
                    lessons += _lessons(pager, Listed(examples, priors, False), JOINT, sections)
            advance(1)
    return lessons


def _without_unlabelled(tokenised: TokenisedBatch, every: Spans, documents: Sequence[Document]) -> Spans:
    """Any candidate of an unlabelled mention may be the right one, so none can serve as a wrong pair."""
    documents = [*map(with_unlabelled, documents)]
    marked, order = tokenised.given_spans(documents)
    unlabelled = marked[np.array([m.is_unlabelled for d in documents for m in d.mentions or ()], bool)[order]]
    keys = (spans.firsts.astype(np.int64) << 32 | spans.lasts for spans in (every, unlabelled))
    return every[~np.isin(next(keys), next(keys))]


def _label(tokenised: TokenisedBatch, every: Spans, documents: Sequence[Document]) -> tuple[Ragged, Array]:
    """The rows of each span that has the words of a mention, and the section of each mention in the KB."""
    marked, order = tokenised.given_spans(documents)
    gold = take_lists(gold_rows(tokenised.store, documents), order)
    numbers = {run: n for n, run in enumerate(zip(every.firsts.tolist(), every.lasts.tolist(), strict=True))}
    runs = zip(marked.firsts.tolist(), marked.lasts.tolist(), strict=True)
    spans = np.array([numbers.get(run, -1) for run in runs], np.int64)[owners_of(gold.offsets)]
    labelled = group_lists(spans[spans >= 0], gold.values[spans >= 0], len(every))
    return labelled, marked.sections[np.diff(gold.offsets) > 0]


def _lessons(pager: Pager, listed: Listed, kind: int, gold_sections: Array) -> Iterator[RankingExamples]:
    examples, start = listed.examples, 0
    offsets, _, right, in_kb = listed.judge(listed.priors.scores)
    mentions = np.bincount(gold_sections, minlength=len(examples.tokenised.sections))
    for page in pager.pages(examples.tokenised, examples.spans, listed.priors, joint=kind == JOINT):
        end = start + len(page.firsts)
        count = int(mentions[examples.spans.sections[start]])
        yield RankingExamples(
            kind, page, right[offsets[start] : offsets[end]], in_kb[start:end], count, listed.partial
        )
        start = end
