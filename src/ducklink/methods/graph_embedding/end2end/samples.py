"""Training samples: chunks with their gold spans, or with every candidate span for joint detection."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core import progress
from ducklink._core.arrays import Array, Ragged, group_lists, owners_of, take_lists
from ducklink.batch.splitting import batches, slices_of_sections
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import make_queries
from ducklink.kb.store import Store
from ducklink.methods.graph_embedding.end2end.chunks import Chunk, Chunker
from ducklink.methods.graph_embedding.end2end.joint import JOINT_CANDIDATES, possible_spans
from ducklink.methods.graph_embedding.prior import Prior, find_named
from ducklink.methods.graph_embedding.prior_training import Fold, Shortlists
from ducklink.records import Document
from ducklink.training.examples import Examples, gold_rows, with_unlabelled

OWN_CANDIDATES, GIVEN_CANDIDATES, JOINT = range(3)


class Sample(NamedTuple):
    """A chunk with its labels. `kind` is `OWN_CANDIDATES`, `GIVEN_CANDIDATES` or `JOINT`."""

    kind: int
    chunk: Chunk
    right: Array
    """For each pair."""
    in_kb: Array
    """For each span."""
    mentions: int
    """The section's mentions of the KB's entities, whether or not each is a span."""
    partial: bool


def gold_span_samples(chunker: Chunker, parts: Sequence[Shortlists]) -> list[Sample]:
    """Samples whose spans are the labelled mentions."""
    samples: list[Sample] = []
    with progress.task("Reading the labelled text", len(parts)) as advance:
        for listed in parts:
            spans, gold = listed.examples.spans, listed.examples.gold
            kind = GIVEN_CANDIDATES if listed.given else OWN_CANDIDATES
            samples += _samples(chunker, listed, kind, spans.sections[np.diff(gold.offsets) > 0])
            advance(1)
    return samples


def joint_samples(store: Store, chunker: Chunker, prior: Prior, folds: Sequence[Fold]) -> list[Sample]:
    """Samples of every candidate span. Unmarked spans are negatives, so partial documents are left out."""
    samples: list[Sample] = []
    with progress.task("Listing every possible mention", len(folds)) as advance:
        for documents, labels in folds:
            for batch in batches(document for document in documents if not document.partial):
                tokenised = TokenisedBatch([document.text for document in batch], store)
                all_spans = _without_unlabelled(tokenised, possible_spans(tokenised, labels), batch)
                queries, (gold, sections) = (
                    make_queries(tokenised, all_spans),
                    _label(tokenised, all_spans, batch),
                )
                for part in slices_of_sections(all_spans):
                    own = take_lists(gold, np.arange(part.start, part.stop))
                    examples = Examples(tokenised, all_spans[part], queries[part], own)
                    priors = prior.shortlist(find_named(store, labels, examples.queries), JOINT_CANDIDATES)
                    samples += _samples(chunker, Shortlists(examples, priors, False), JOINT, sections)
            advance(1)
    return samples


def _without_unlabelled(tokenised: TokenisedBatch, all_spans: Spans, documents: Sequence[Document]) -> Spans:
    """Any candidate of an unlabelled mention may be the right one, so none can serve as a wrong pair."""
    documents = [*map(with_unlabelled, documents)]
    marked, order = tokenised.given_spans(documents)
    unlabelled = marked[np.array([m.is_unlabelled for d in documents for m in d.mentions or ()], bool)[order]]
    keys = (spans.firsts.astype(np.int64) << 32 | spans.lasts for spans in (all_spans, unlabelled))
    return all_spans[~np.isin(next(keys), next(keys))]


def _label(
    tokenised: TokenisedBatch, all_spans: Spans, documents: Sequence[Document]
) -> tuple[Ragged, Array]:
    """The rows of each span that has the words of a mention, and the section of each mention in the KB."""
    marked, order = tokenised.given_spans(documents)
    gold = take_lists(gold_rows(tokenised.store, documents), order)
    numbers = {
        run: n for n, run in enumerate(zip(all_spans.firsts.tolist(), all_spans.lasts.tolist(), strict=True))
    }
    found = zip(marked.firsts.tolist(), marked.lasts.tolist(), strict=True)
    spans = np.array([numbers.get(run, -1) for run in found], np.int64)[owners_of(gold.offsets)]
    labelled = group_lists(spans[spans >= 0], gold.values[spans >= 0], len(all_spans))
    return labelled, marked.sections[np.diff(gold.offsets) > 0]


def _samples(chunker: Chunker, listed: Shortlists, kind: int, gold_sections: Array) -> Iterator[Sample]:
    examples, start = listed.examples, 0
    offsets, _, right, in_kb = listed.with_labels(listed.priors.scores)
    mentions = np.bincount(gold_sections, minlength=len(examples.tokenised.sections))
    for chunk in chunker.chunks(examples.tokenised, examples.spans, listed.priors, joint=kind == JOINT):
        end = start + len(chunk.firsts)
        count = int(mentions[examples.spans.sections[start]])
        yield Sample(
            kind, chunk, right[offsets[start] : offsets[end]], in_kb[start:end], count, listed.partial
        )
        start = end
