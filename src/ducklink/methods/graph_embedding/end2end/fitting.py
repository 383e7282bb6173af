"""Train the network on lessons, and judge it on others."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch

from ducklink.methods.graph_embedding.end2end.joint import best_scores, disjoint
from ducklink.methods.graph_embedding.end2end.lessons import JOINT, RankingExamples
from ducklink.methods.graph_embedding.end2end.network import Batch, End2EndNetwork
from ducklink.methods.graph_embedding.end2end.pages import Entities, collate, score_pages
from ducklink.methods.graph_embedding.end2end.settings import Settings
from ducklink.methods.graph_embedding.threshold import Judged
from ducklink.training import loop
from ducklink.training.job import Job

_SHUFFLE_BUFFER = 500
_JUDGED_TOGETHER = 8


def fit_network(
    job: Job,
    settings: Settings,
    entities: Entities,
    train: Sequence[RankingExamples],
    dev: Sequence[RankingExamples],
) -> tuple[End2EndNetwork, int]:
    """The network, and the steps that it took."""
    with loop.session(job):
        network = End2EndNetwork(train[0].page.spellings.vectors.shape[1], entities.dim, settings.network)
        steps = _fit(job, "end2end", network, settings, entities, train, dev)
        # Partly labelled documents are plentiful and drown the fully labelled ones, so end on those.
        fine_train, fine_dev = (
            [lesson for lesson in lessons if not lesson.partial] for lessons in (train, dev)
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
    train: Sequence[RankingExamples],
    dev: Sequence[RankingExamples],
) -> int:
    """The weights kept are those with the best F1 on `dev`, averaged over the kinds of lesson in it."""
    epoch_of = _epochs(train, settings.batch, job.seed)
    length = len(epoch_of(0))

    def batch(number: int) -> tuple[Batch, torch.Tensor]:
        lessons = epoch_of(number // length)[number % length]
        right = np.concatenate([lesson.right for lesson in lessons])
        return collate([lesson.page for lesson in lessons], entities), torch.from_numpy(right)

    def validate() -> float:
        judged = [judge(network, entities, dev, kind) for kind in sorted({lesson.kind for lesson in dev})]
        return float(np.mean([pairs.sweep(mentions)[1] for pairs, mentions in judged]))

    schedule = loop.Schedule(
        steps=min(loop.steps_for(settings.epochs * length, 1), settings.max_steps),
        rate=settings.rate,
        decay=settings.decay,
        validate_every=min(loop.steps_for(length, 1), settings.validate_every),
        patience=settings.patience,
    )
    return loop.fit(job, name, network, batch, schedule, validate=validate if job.dev else None).step


def _epochs(
    lessons: Sequence[RankingExamples], size: int, seed: int
) -> Callable[[int], list[list[RankingExamples]]]:
    """Each epoch's batches. Pages of like length go together, so that little of a batch is padding."""

    @lru_cache(maxsize=1)
    def epoch(number: int) -> list[list[RankingExamples]]:
        random, batches = np.random.default_rng([seed, number]), []
        shuffled = [lessons[place] for place in random.permutation(len(lessons))]
        for joint in (False, True):
            alike = [lesson for lesson in shuffled if lesson.page.joint == joint]
            for buffer in _cut(alike, _SHUFFLE_BUFFER):
                batches += _cut(sorted(buffer, key=_length), size)
        return [batches[place] for place in random.permutation(len(batches))]

    return epoch


def _cut(lessons: list[RankingExamples], size: int) -> list[list[RankingExamples]]:
    return [lessons[start : start + size] for start in range(0, len(lessons), size)]


def _length(lesson: RankingExamples) -> int:
    return len(lesson.page.words)


def judge(
    network: End2EndNetwork, entities: Entities, lessons: Sequence[RankingExamples], kind: int
) -> tuple[Judged, int]:
    """The scored spans of one kind of lesson, less those that lose an overlap, and the mentions to find."""
    lessons = sorted((lesson for lesson in lessons if lesson.kind == kind), key=_length)
    judged = []
    for group in _cut(lessons, _JUDGED_TOGETHER):
        scores = score_pages(network, [lesson.page for lesson in group], entities)
        ends = np.cumsum([len(lesson.right) for lesson in group])
        for (_, page, right, in_kb, *_), own in zip(group, np.split(scores, ends[:-1]), strict=True):
            judged.append(Judged(page.priors.offsets, own, right, in_kb))
            if kind == JOINT:
                best = best_scores(page.priors._replace(scores=own))
                judged[-1] = judged[-1].take(disjoint(page.firsts, page.lasts + 1, best))
    return Judged.join(judged), sum(lesson.mentions for lesson in lessons)
