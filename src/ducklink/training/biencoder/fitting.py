"""Train a bi-encoder through its stages, and write the part that `encoders.scorer` loads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ducklink._core.arrays import Ragged
from ducklink.records import Document
from ducklink.training import loop
from ducklink.training.biencoder.corpus import Corpus, limited, read_corpus
from ducklink.training.biencoder.encoding import encode_entities
from ducklink.training.biencoder.model import earlier_part, make_model, make_towers, write_part
from ducklink.training.biencoder.relations import DuckTypes, choose_types
from ducklink.training.biencoder.settings import Settings
from ducklink.training.biencoder.stages import Stages
from ducklink.training.job import Job
from ducklink.training.processes import is_first_process, wait_for_all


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


def prepare_static(job: Job, documents: Sequence[Document], settings: Settings) -> Prepared:
    with loop.session(job):
        towers = make_towers(job.store, settings, None)
        train = read_corpus(job.store, towers, documents)
        dev = read_corpus(job.store, towers, limited(job.dev, settings.dev_mentions))
    return Prepared(documents, train, dev, duck_types(job, settings))


def fit_static(
    job: Job,
    documents: Sequence[Document],
    folder: Path,
    settings: Settings,
    *,
    then: Sequence[Document] = (),
    prepared: Prepared | None = None,
    name: str = "all",
    precompute: bool = True,
) -> None:
    """Train on `documents`, validate on `job.dev`, and write to `folder` what `load_scorer` reads.

    It is fine-tuned on `then`, if given.
    `prepared` must hold these very documents, and each fit of one job needs a `name` of its own.
    Without `precompute` entities are encoded when asked for, which suits a fit that scores only one fold.
    """
    prepared = prepared or prepare_static(job, documents, settings)
    earlier = earlier_part(job.store, settings)
    with loop.session(job) as device:
        model = make_model(job.store, settings, prepared.types, earlier, device)
        stages = Stages(job, settings, model, prepared.types, prepared.corpus_of(documents), prepared.dev)
        run_stages(stages, name, fine_tuning=earlier is not None)
        if then:
            stages = Stages(job, settings, model, prepared.types, prepared.corpus_of(then), prepared.dev)
            run_stages(stages, f"{name}, then", fine_tuning=True)
        write_biencoder(stages, folder, name, precompute=precompute)


def duck_types(job: Job, settings: Settings) -> DuckTypes:
    types, store = settings.types, job.store
    if types.weight:
        return choose_types(store, types.relations, types.facts, types.held_out)
    none = np.empty(0, np.int64)
    return DuckTypes([], Ragged(np.zeros(store.rows + 1, np.int64), none), none)


def run_stages(stages: Stages, name: str, *, fine_tuning: bool) -> list[str]:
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


def write_biencoder(stages: Stages, folder: Path, name: str, *, precompute: bool) -> None:
    job, model = stages.job, stages.model
    rows = np.arange(job.store.rows if precompute else 0)
    table = encode_entities(model.towers, rows, job.checkpoints / f"{name}-entities")
    # Each process has a draft of its own, but all share the checkpoints.
    if is_first_process() or not folder.is_relative_to(job.checkpoints):
        write_part(folder, job.store, stages.settings, model, stages.types, table)
    wait_for_all()
