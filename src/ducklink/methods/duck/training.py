"""Train a bi-encoder and write its part: for `duck` itself, or as evidence for another method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ducklink._core.arrays import Ragged
from ducklink.encoders.scorer import ROLE, load_scorer
from ducklink.encoders.search import write_index
from ducklink.methods.duck.analysis import nearest_box_accuracy
from ducklink.methods.duck.calibration import calibrate
from ducklink.methods.duck.corpus import Corpus, limited, read_corpus
from ducklink.methods.duck.encoding import encode_entities
from ducklink.methods.duck.method import DECISION, Contestants, Duck
from ducklink.methods.duck.model import earlier_part, make_model, make_towers, write_part
from ducklink.methods.duck.relations import DuckTypes, choose_types
from ducklink.methods.duck.settings import FOR_HYBRID, PRESETS, Settings
from ducklink.methods.duck.stages import Stages
from ducklink.records import Document
from ducklink.storage.parts import Part
from ducklink.training import loop
from ducklink.training.detector import train_detector
from ducklink.training.distant_supervision import distant_labels
from ducklink.training.job import Job
from ducklink.training.labelled import hold_out
from ducklink.training.processes import is_first_process, wait_for_all

_SELF_LABELLED_MENTIONS = 100_000
_LEAST_HELD_OUT = 30


def train(job: Job) -> list[str]:
    settings, store = job.settings(PRESETS), job.store
    labelled = job if job.train else _with_own_labels(job)
    types, earlier = _duck_types(job, settings), earlier_part(store, settings)
    model = make_model(store, settings, types, earlier, loop.prepare(job))
    dev = limited(labelled.dev, settings.dev_mentions)
    corpora = (read_corpus(store, model.towers, documents) for documents in (labelled.train, dev))
    stages = Stages(job, settings, model, types, *corpora)
    lines = _run_stages(stages, "duck", fine_tuning=earlier is not None)
    folder = job.draft.new_part(ROLE)
    _write(stages, folder, "duck", precompute=True)
    if not is_first_process():
        return []
    part = Part(folder)
    method = _finish(job, settings, part, dev or limited(labelled.train, settings.dev_mentions))
    lines += _about_boxes(job, part, types) if settings.types.weight else []
    return lines + train_detector(_with_less_dev(job, dev), method)


def _with_own_labels(job: Job) -> Job:
    documents = distant_labels(job.store, job.seed, _SELF_LABELLED_MENTIONS)
    if job.dev:
        return replace(job, train=documents)
    documents, held = hold_out(documents, job.seed)
    return replace(job, train=documents, dev=held)


def _with_less_dev(job: Job, dev: Sequence[Document]) -> Job:
    """The detector links all of dev, slowly with a transformer. The rest of a held-out dev is trained on."""
    kept = set(map(id, dev))
    spare = [document for document in job.dev if job.held_out and id(document) not in kept]
    return replace(job, train=[*job.train, *spare], dev=dev)


def _finish(job: Job, settings: Settings, part: Part, dev: Sequence[Document]) -> Duck:
    """Index and calibrate the bi-encoder as it will be served, quantised."""
    folder, scorer = job.draft.new_part(DECISION), load_scorer(job.store, part)
    if settings.search == "kb":
        write_index(folder, scorer.table, job.seed)
    contestants = Contestants.load(scorer, Part(folder))
    calibration = calibrate(contestants, dev, job.seed, job.threads)
    calibration.save(folder)
    return Duck(contestants, calibration)


def _about_boxes(job: Job, part: Part, types: DuckTypes) -> list[str]:
    if not types.labels:
        return ["The KB has no edge with a relation, so the bi-encoder was trained without boxes."]
    if len(types.held_out) < _LEAST_HELD_OUT:
        return []
    share = nearest_box_accuracy(job.store, part, types.held_out)
    return [
        f"The nearest box is a true relation for {share:.1%} of {len(types.held_out):,} held-out entities."
    ]


@dataclass(frozen=True)
class Prepared:
    """What several fits on parts of the same documents share."""

    documents: Sequence[Document]
    train: Corpus
    dev: Corpus
    types: DuckTypes

    def corpus_of(self, documents: Sequence[Document]) -> Corpus:
        numbers = {id(document): number for number, document in enumerate(self.documents)}
        wanted = [numbers[id(document)] for document in documents]
        return self.train.take(np.flatnonzero(np.isin(self.train.documents, wanted)))


def prepare_static(job: Job, documents: Sequence[Document], settings: Settings = FOR_HYBRID) -> Prepared:
    loop.prepare(job)
    towers = make_towers(job.store, settings, None)
    train = read_corpus(job.store, towers, documents)
    dev = read_corpus(job.store, towers, limited(job.dev, settings.dev_mentions))
    return Prepared(documents, train, dev, _duck_types(job, settings))


def fit_static(
    job: Job,
    documents: Sequence[Document],
    folder: Path,
    *,
    then: Sequence[Document] = (),
    prepared: Prepared | None = None,
    name: str = "all",
    precompute: bool = True,
    settings: Settings = FOR_HYBRID,
) -> None:
    """Train on `documents`, validate on `job.dev`, and write to `folder` what `load_scorer` reads.

    It is fine-tuned on `then`, if given.
    `prepared` must hold these very documents, and each fit of one job needs a `name` of its own.
    Without `precompute` entities are encoded when asked for, which suits a fit that scores only one fold.
    """
    prepared = prepared or prepare_static(job, documents, settings)
    earlier = earlier_part(job.store, settings)
    model = make_model(job.store, settings, prepared.types, earlier, loop.prepare(job))
    stages = Stages(job, settings, model, prepared.types, prepared.corpus_of(documents), prepared.dev)
    _run_stages(stages, name, fine_tuning=earlier is not None)
    if then:
        stages = Stages(job, settings, model, prepared.types, prepared.corpus_of(then), prepared.dev)
        _run_stages(stages, f"{name}, then", fine_tuning=True)
    _write(stages, folder, name, precompute=precompute)


def _duck_types(job: Job, settings: Settings) -> DuckTypes:
    types, store = settings.types, job.store
    if types.weight:
        return choose_types(store, types.relations, types.facts, types.held_out)
    none = np.empty(0, np.int64)
    return DuckTypes([], Ragged(np.zeros(store.rows + 1, np.int64), none), none)


def _run_stages(stages: Stages, name: str, *, fine_tuning: bool) -> list[str]:
    """A line about each stage."""
    settings = stages.settings
    chosen = (
        {"Fine-tuning": settings.fine_tuning}
        if fine_tuning
        else {"Stage 1": settings.first, "Stage 2": settings.second, "Stage 3": settings.third}
    )
    return [
        f"{title}: {stages.run(f'{name}, {title.lower()}', stage)}."
        for title, stage in chosen.items()
        if stage.epochs and len(stages.train)
    ]


def _write(stages: Stages, folder: Path, name: str, *, precompute: bool) -> None:
    job, model = stages.job, stages.model
    rows = np.arange(job.store.rows if precompute else 0)
    table = encode_entities(model.towers, rows, job.checkpoints / f"{name}-entities")
    # Each process has a draft of its own, but all share the checkpoints.
    if is_first_process() or not folder.is_relative_to(job.checkpoints):
        write_part(folder, job.store, stages.settings, model, stages.types, table)
    wait_for_all()
