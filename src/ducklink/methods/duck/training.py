"""Train the method `duck`: the bi-encoder, then its calibration and the mention detector."""

from collections.abc import Sequence
from dataclasses import replace

from ducklink.encoders.scorer import ROLE, load_scorer
from ducklink.encoders.search import write_index
from ducklink.methods.duck.analysis import nearest_box_accuracy
from ducklink.methods.duck.calibration import calibrate
from ducklink.methods.duck.method import DECISION, Duck, Retriever
from ducklink.methods.duck.presets import PRESETS
from ducklink.records import Document
from ducklink.storage.parts import Part
from ducklink.training import loop
from ducklink.training.biencoder.corpus import read_corpus, sample_documents
from ducklink.training.biencoder.fitting import duck_types, run_stages, write_biencoder
from ducklink.training.biencoder.model import earlier_part, make_model
from ducklink.training.biencoder.relations import DuckTypes
from ducklink.training.biencoder.settings import Settings
from ducklink.training.biencoder.stages import Stages
from ducklink.training.detector import train_detector
from ducklink.training.distant_supervision import distant_labels
from ducklink.training.job import Job
from ducklink.training.labelled import hold_out
from ducklink.training.processes import is_first_process

_DISTANT_MENTIONS = 100_000
_MIN_HELD_OUT = 30


def train(job: Job) -> list[str]:
    """Train on `job.train`, or on distant labels if it is empty. Returns the lines of the report."""
    settings, store = job.settings(PRESETS), job.store
    labelled = job if job.train else _with_distant_labels(job)
    types, earlier = duck_types(job, settings), earlier_part(store, settings)
    with loop.session(job) as device:
        model = make_model(store, settings, types, earlier, device)
        dev = sample_documents(labelled.dev, settings.dev_mentions)
        corpora = (read_corpus(store, model.towers, documents) for documents in (labelled.train, dev))
        stages = Stages(job, settings, model, types, *corpora)
        lines = run_stages(stages, "duck", fine_tuning=earlier is not None)
        folder = job.draft.new_part(ROLE)
        write_biencoder(stages, folder, "duck", precompute=True)
    if not is_first_process():
        return []
    part = Part(folder)
    method = _finish(job, settings, part, dev or sample_documents(labelled.train, settings.dev_mentions))
    lines += _about_boxes(job, part, types) if settings.types.weight else []
    return lines + train_detector(_with_less_dev(job, dev), method)


def _with_distant_labels(job: Job) -> Job:
    documents = distant_labels(job.store, job.seed, _DISTANT_MENTIONS)
    if job.dev:
        return replace(job, train=documents)
    documents, held = hold_out(documents, job.seed)
    return replace(job, train=documents, dev=held)


def _with_less_dev(job: Job, dev: Sequence[Document]) -> Job:
    """Cut dev down to `dev`, since the detector links all of it. The rest of a held-out dev is trained on."""
    kept = set(map(id, dev))
    spare = [document for document in job.dev if job.held_out and id(document) not in kept]
    return replace(job, train=[*job.train, *spare], dev=dev)


def _finish(job: Job, settings: Settings, part: Part, dev: Sequence[Document]) -> Duck:
    """Index and calibrate the bi-encoder as it will be served, quantised."""
    folder, scorer = job.draft.new_part(DECISION), load_scorer(job.store, part)
    if settings.search == "kb":
        write_index(folder, scorer.table, job.seed)
    retriever = Retriever.load(scorer, Part(folder))
    calibration = calibrate(retriever, dev, job.seed, job.threads)
    calibration.save(folder)
    return Duck(retriever, calibration)


def _about_boxes(job: Job, part: Part, types: DuckTypes) -> list[str]:
    if not types.labels:
        return ["The KB has no edge with a relation, so the bi-encoder was trained without boxes."]
    if len(types.held_out) < _MIN_HELD_OUT:
        return []
    share = nearest_box_accuracy(job.store, part, types.held_out)
    return [
        f"The nearest box is a true relation for {share:.1%} of {len(types.held_out):,} held-out entities."
    ]
