"""Train a bi-encoder through its stages, and write the part that `encoders.scorer` loads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ducklink._core.arrays import Ragged
from ducklink.records import Document
from ducklink.training import loop
from ducklink.training.biencoder.corpus import Corpus, read_corpus, sample_documents
from ducklink.training.biencoder.encoding import encode_entities
from ducklink.training.biencoder.model import earlier_part, make_model, make_towers, write_part
from ducklink.training.biencoder.relations import DuckTypes, choose_types
from ducklink.training.biencoder.settings import Settings
from ducklink.training.biencoder.stages import Stages
from ducklink.training.job import Job
from ducklink.training.processes import is_first_process, wait_for_all


@dataclass(frozen=True)
class PreparedCorpora:
    """The corpora and relation types, read once for all the folds that are cut from the same documents."""

    documents: Sequence[Document]
    train: Corpus
    dev: Corpus
    types: DuckTypes

    def corpus_of(self, documents: Sequence[Document]) -> Corpus:
        numbers = {id(document): number for number, document in enumerate(self.documents)}
        wanted = [numbers[id(document)] for document in documents]
        return self.train.take(np.flatnonzero(np.isin(self.train.documents, wanted)))


def prepare_static(job: Job, documents: Sequence[Document], settings: Settings) -> PreparedCorpora:
    """Read `documents` and `job.dev` for `fit_static`."""
    with loop.session(job):
        towers = make_towers(job.store, settings, None)
        train = read_corpus(job.store, towers, documents)
        dev = read_corpus(job.store, towers, sample_documents(job.dev, settings.dev_mentions))
    return PreparedCorpora(documents, train, dev, duck_types(job, settings))


def fit_static(
    job: Job,
    documents: Sequence[Document],
    folder: Path,
    settings: Settings,
    *,
    fine_tune_on: Sequence[Document] = (),
    prepared: PreparedCorpora | None = None,
    name: str = "all",
    precompute: bool = True,
) -> None:
    """Train a static bi-encoder, validating on `job.dev`, and write what `load_scorer` reads.

    Args:
        job: The KB, the dev documents, the seed and the checkpoints.
        documents: The labelled documents to train on.
        folder: Where the part is written.
        settings: The shape and the stages.
        fine_tune_on: Documents for a last stage, if any.
        prepared: From `prepare_static`, holding these very documents.
        name: Each fit of one job needs a name of its own, for its checkpoints.
        precompute: Whether to store every entity's vector. Otherwise they are encoded on demand, which suits
            a model that scores only one fold.
    """
    prepared = prepared or prepare_static(job, documents, settings)
    earlier = earlier_part(job.store, settings)
    with loop.session(job) as device:
        model = make_model(job.store, settings, prepared.types, earlier, device)
        stages = Stages(job, settings, model, prepared.types, prepared.corpus_of(documents), prepared.dev)
        run_stages(stages, name, fine_tuning=earlier is not None)
        if fine_tune_on:
            stages = Stages(
                job, settings, model, prepared.types, prepared.corpus_of(fine_tune_on), prepared.dev
            )
            run_stages(stages, f"{name}, then", fine_tuning=True)
        write_biencoder(stages, folder, name, precompute=precompute)


def duck_types(job: Job, settings: Settings) -> DuckTypes:
    """The relations that get a box, and each entity's boxes. There are none if the typing loss is off."""
    types, store = settings.types, job.store
    if types.weight:
        return choose_types(store, types.relations, types.facts, types.held_out)
    none = np.empty(0, np.int64)
    return DuckTypes([], Ragged(np.zeros(store.rows + 1, np.int64), none), none)


def run_stages(stages: Stages, name: str, *, fine_tuning: bool) -> list[str]:
    """Train the three stages, or else the fine-tuning stage, and return a line of report for each."""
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
    """Write the trained model's part to `folder`, with every entity's vector if `precompute` is set."""
    job, model = stages.job, stages.model
    rows = np.arange(job.store.rows if precompute else 0)
    table = encode_entities(model.towers, rows, job.checkpoints / f"{name}-entities")
    # Each process has a draft of its own, but all share the checkpoints.
    if is_first_process() or not folder.is_relative_to(job.checkpoints):
        write_part(folder, job.store, stages.settings, model, stages.types, table)
    wait_for_all()
