"""`train --method end2end`"""

from dataclasses import replace

from ducklink.errors import InputError
from ducklink.methods.graph_embedding.end2end.fitting import evaluate, fit_network
from ducklink.methods.graph_embedding.end2end.method import ROLE, End2End, assemble
from ducklink.methods.graph_embedding.end2end.samples import (
    JOINT,
    OWN_CANDIDATES,
    gold_span_samples,
    joint_samples,
)
from ducklink.methods.graph_embedding.end2end.settings import PRESETS, Settings
from ducklink.methods.graph_embedding.end2end.text_vectors import learn_text_vectors
from ducklink.methods.graph_embedding.end2end.words import WordSource, import_word2vec
from ducklink.methods.graph_embedding.prior_training import prepare_data, require_labels
from ducklink.methods.graph_embedding.threshold import Threshold
from ducklink.methods.graph_embedding.vectors import GRAPH, TEXT, WORDS, drop_unused, learn_graph_vectors
from ducklink.storage.parts import Part
from ducklink.training.detector import train_detector
from ducklink.training.job import Job
from ducklink.training.processes import joined


def train(job: Job) -> list[str]:
    """Learn the vectors, train the network, and choose the thresholds on dev. Returns the report."""
    settings = job.settings(PRESETS)
    require_labels(job, "end2end")
    if settings.network.attention and settings.entities == "graph":
        raise InputError("Attention needs text vectors. Set network.attention = false, or choose both.")
    chunker, entities = assemble(job.store, learn_vectors(job, settings), settings)
    data = prepare_data(job)
    train, dev = gold_span_samples(chunker, data.train), gold_span_samples(chunker, data.dev)
    notes = []
    if settings.network.joint:
        if joint := joint_samples(job.store, chunker, data.prior, data.train_folds):
            train += joint
            dev += joint_samples(job.store, chunker, data.prior, data.dev_folds)
        else:
            settings = replace(settings, network=replace(settings.network, joint=False))
            notes.append("No document is fully marked, so the linker's detector finds mentions in raw text.")
    network, steps = fit_network(job, settings, entities, train, dev)
    thresholds, lines = [], [f"Trained for {steps:,} steps."]
    for kind, task in ((OWN_CANDIDATES, "given spans"), (JOINT, "raw text"))[: 1 + settings.network.joint]:
        on_dev = bool(job.dev) and any(sample.kind == kind for sample in dev)
        results, mentions = evaluate(network, entities, dev if on_dev else train, kind)
        thresholds.append(Threshold.fit(results, mentions))
        role = "dev" if on_dev else "training"
        lines.append(f"F1 on {task} in the {role} documents: {100 * results.sweep(mentions)[1]:.1f}.")
    method = End2End(network, chunker, entities, data.prior, data.labels, thresholds)
    method.save(job.draft.new_part(ROLE), settings)
    return lines if settings.network.joint else [*lines, *notes, *train_detector(job, method)]


def learn_vectors(job: Job, settings: Settings) -> dict[str, Part]:
    """The parts with the word, text and graph vectors that `settings` asks for, by role."""
    parts = {}
    if settings.word2vec is not None:
        parts[WORDS] = import_word2vec(settings.word2vec, job.draft.new_part(WORDS), settings.word2vec_words)
    with joined() as processes, processes.main_process_first():
        if settings.entities != "graph":
            parts[TEXT] = learn_text_vectors(
                job, WordSource(job.store.encoder, parts.get(WORDS)), settings.text
            )
        if settings.entities != "text":
            parts[GRAPH] = learn_graph_vectors(job, settings.graph)
    drop_unused(job, parts)
    return parts
