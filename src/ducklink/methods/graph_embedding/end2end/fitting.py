"""Train the network, and evaluate it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch

from ducklink.methods.graph_embedding.end2end.chunks import Entities, collate, score_chunks
from ducklink.methods.graph_embedding.end2end.joint import best_scores, disjoint
from ducklink.methods.graph_embedding.end2end.network import Batch, End2EndNetwork
from ducklink.methods.graph_embedding.end2end.samples import JOINT, Sample
from ducklink.methods.graph_embedding.end2end.settings import Settings
from ducklink.methods.graph_embedding.threshold import LabelledScores
from ducklink.training import loop
from ducklink.training.job import Job

_SHUFFLE_BUFFER = 500
_EVALUATION_BATCH = 8


def fit_network(
    job: Job,
    settings: Settings,
    entities: Entities,
    train: Sequence[Sample],
    dev: Sequence[Sample],
) -> tuple[End2EndNetwork, int]:
    """Train a new network, keeping its best weights on `dev`. Returns it with the number of steps taken."""
    with loop.session(job):
        network = End2EndNetwork(train[0].chunk.word_inputs.vectors.shape[1], entities.dim, settings.network)
        steps = _fit(job, "end2end", network, settings, entities, train, dev)
        # Partly labelled documents are plentiful and drown the fully labelled ones, so end on those.
        fine_train, fine_dev = (
            [sample for sample in samples if not sample.partial] for samples in (train, dev)
        )
        if settings.fine_steps and 0 < len(fine_train) < len(train):
            fine = replace(settings, max_steps=settings.fine_steps, rate=settings.fine_rate)
            steps += _fit(job, "end2end-fine", network, fine, entities, fine_train, fine_dev or dev)
    return network, steps


def _fit(
    job: Job,
    name: str,
    network: End2EndNetwork,
    settings: Settings,
    entities: Entities,
    train: Sequence[Sample],
    dev: Sequence[Sample],
) -> int:
    """The weights kept are those with the best F1 on `dev`, averaged over the kinds of sample in it."""
    epoch_of = _epochs(train, settings.batch, job.seed)
    length = len(epoch_of(0))

    def batch(number: int) -> tuple[Batch, torch.Tensor]:
        samples = epoch_of(number // length)[number % length]
        right = np.concatenate([sample.right for sample in samples])
        return collate([sample.chunk for sample in samples], entities), torch.from_numpy(right)

    def validate() -> float:
        results = [evaluate(network, entities, dev, kind) for kind in sorted({sample.kind for sample in dev})]
        return float(np.mean([pairs.sweep(mentions)[1] for pairs, mentions in results]))

    schedule = loop.Schedule(
        steps=min(loop.steps_for(settings.epochs * length, 1), settings.max_steps),
        rate=settings.rate,
        decay=settings.decay,
        validate_every=min(loop.steps_for(length, 1), settings.validate_every),
        patience=settings.patience,
    )
    return loop.fit(job, name, network, batch, schedule, validate=validate if job.dev else None).step


def _epochs(samples: Sequence[Sample], size: int, seed: int) -> Callable[[int], list[list[Sample]]]:
    """Each epoch's batches. Chunks of like length go together, so that little of a batch is padding."""

    @lru_cache(maxsize=1)
    def epoch(number: int) -> list[list[Sample]]:
        random, batches = np.random.default_rng([seed, number]), []
        shuffled = [samples[place] for place in random.permutation(len(samples))]
        for joint in (False, True):
            alike = [sample for sample in shuffled if sample.chunk.joint == joint]
            for buffer in _cut(alike, _SHUFFLE_BUFFER):
                batches += _cut(sorted(buffer, key=_length), size)
        return [batches[place] for place in random.permutation(len(batches))]

    return epoch


def _cut(samples: list[Sample], size: int) -> list[list[Sample]]:
    return [samples[start : start + size] for start in range(0, len(samples), size)]


def _length(sample: Sample) -> int:
    return len(sample.chunk.words)


def evaluate(
    network: End2EndNetwork, entities: Entities, samples: Sequence[Sample], kind: int
) -> tuple[LabelledScores, int]:
    """Score the samples of one kind. Returns the spans that win their overlaps, and the gold count."""
    samples = sorted((sample for sample in samples if sample.kind == kind), key=_length)
    results = []
    for group in _cut(samples, _EVALUATION_BATCH):
        scores = score_chunks(network, [sample.chunk for sample in group], entities)
        ends = np.cumsum([len(sample.right) for sample in group])
        for (_, chunk, right, in_kb, *_), own in zip(group, np.split(scores, ends[:-1]), strict=True):
            results.append(LabelledScores(chunk.priors.offsets, own, right, in_kb))
            if kind == JOINT:
                best = best_scores(chunk.priors._replace(scores=own))
                results[-1] = results[-1].take(disjoint(chunk.firsts, chunk.lasts + 1, best))
    return LabelledScores.join(results), sum(sample.mentions for sample in samples)
