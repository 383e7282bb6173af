"""Fit the prior, and list the candidates of the labelled mentions as they will be listed in use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ducklink._core import progress
from ducklink._core.arrays import Array, reduce_lists
from ducklink.errors import InputError
from ducklink.kb.labels import Labels
from ducklink.kb.store import Store
from ducklink.methods.graph_embedding.prior import Named, Prior, Scored, find_named
from ducklink.methods.graph_embedding.threshold import LabelledScores
from ducklink.records import Document
from ducklink.training.examples import Examples, read_examples
from ducklink.training.folds import split_folds
from ducklink.training.job import Job
from ducklink.training.memory import remember, save_memory, summarise
from ducklink.training.optimiser import ListwiseExamples, OptimiserSettings, fit_mlp

_FOLDS = 8
_EXAMPLES_PER_BATCH = 300


class Fold(NamedTuple):
    documents: Sequence[Document]
    labels: Labels
    """Counted without these documents, or a model would learn that the counts are always right."""


class Shortlists(NamedTuple):
    """A batch of labelled mentions, each with its likeliest candidates and their log priors."""

    examples: Examples
    priors: Scored
    given: bool
    """Whether the candidates are the documents' own lists."""
    partial: bool = False
    """Whether the documents mark only some of their mentions."""

    def with_labels(self, scores: Array) -> LabelledScores:
        """A score for each pair, with whether the pair is right."""
        offsets, rows, _ = self.priors
        return LabelledScores(
            offsets, scores, self.examples.is_gold(offsets, rows), np.diff(self.examples.gold.offsets) > 0
        )


class _Unranked(NamedTuple):
    examples: Examples
    named: Named
    given: bool
    partial: bool

    def shortlisted(self, prior: Prior) -> Shortlists:
        return Shortlists(self.examples, prior.shortlist(self.named), self.given, self.partial)


@dataclass(frozen=True)
class TrainingData:
    """The prior and the candidates for training. Without dev documents, `dev` is the training set again."""

    prior: Prior
    labels: Labels
    train_folds: list[Fold]
    dev_folds: list[Fold]
    train: list[Shortlists]
    dev: list[Shortlists]


def require_labels(job: Job, method: str) -> None:
    if not job.train:
        raise InputError(f"{method} learns from labelled text. Give --train FILE, or use the hybrid method.")


def prepare_data(job: Job) -> TrainingData:
    """Count the labels, fit the prior and list each mention's candidates. It writes the part `labels`."""
    store, random = job.store, np.random.default_rng(job.seed)
    memory = remember(store, job.train)
    labels = summarise(store, memory)
    train_folds = [
        Fold(fold, summarise(store, memory.without(fold))) for fold in split_folds(job.train, _FOLDS)
    ]
    dev_folds = [Fold(job.dev, labels)] if job.dev else train_folds
    train = list(_find_candidates(store, train_folds))
    prior = _fit_prior(train, random)
    dev = _find_candidates(store, dev_folds) if job.dev else train
    listed = [[part.shortlisted(prior) for part in parts] for parts in (train, dev)]
    everything = remember(store, [*job.train, *job.dev]) if job.held_out else memory
    save_memory(job.draft.new_part("labels"), store, everything)
    return TrainingData(prior, labels, train_folds, dev_folds, *listed)


def _find_candidates(store: Store, folds: Sequence[Fold]) -> Iterator[_Unranked]:
    """Every mention with the linker's own candidates; those that bring a list, once more with that."""
    with progress.task("Finding candidates", len(folds)) as advance:
        for documents, labels in folds:
            with_lists = [
                replace(document, mentions=mentions)
                for document in documents
                if (mentions := [m for m in document.mentions or () if m.candidates])
            ]
            for given, partial in product((False, True), repeat=2):
                alike = [d for d in (with_lists if given else documents) if d.partial == partial]
                for examples in read_examples(store, alike, given=given):
                    yield _Unranked(examples, find_named(store, labels, examples.queries), given, partial)
            advance(1)


def _fit_prior(parts: Sequence[_Unranked], random: np.random.Generator) -> Prior:
    network = Prior.untrained().network.with_inputs(dict.fromkeys(parts[0].named.features, 0.0))
    choices = []
    for examples, named, _, _ in parts:
        right = examples.is_gold(named.offsets, named.rows) & (named.rows >= 0)
        right[named.offsets[1:] - 1] = ~reduce_lists(np.logical_or, right, named.offsets)
        count = len(named.given)
        every = ListwiseExamples(
            network.matrix(named.features).T, named.offsets, right[:, None], np.ones(count)
        )
        choices.append(every.take(np.sort(random.permutation(count)[:_EXAMPLES_PER_BATCH])))
    return Prior(fit_mlp(network, ListwiseExamples.join(choices), OptimiserSettings(), random))
