"""`train --method feedforward`"""

from collections.abc import Sequence

import numpy as np

from ducklink._core import progress
from ducklink.errors import InputError, require_extra
from ducklink.methods.graph_embedding.feedforward.doc2vec import learn_doc2vec
from ducklink.methods.graph_embedding.feedforward.fitting import Pairs, draw_pairs, fit_network
from ducklink.methods.graph_embedding.feedforward.method import ROLE, FeedForward, assemble, mix
from ducklink.methods.graph_embedding.feedforward.negatives import Negatives
from ducklink.methods.graph_embedding.feedforward.network import FeedForwardNetwork, InputEncoder
from ducklink.methods.graph_embedding.feedforward.settings import PRESETS, Settings
from ducklink.methods.graph_embedding.prior_training import Shortlists, prepare_data, require_labels
from ducklink.methods.graph_embedding.threshold import LabelledScores, Threshold
from ducklink.methods.graph_embedding.vectors import DOC2VEC, GRAPH, drop_unused, learn_graph_vectors
from ducklink.storage.parts import Part
from ducklink.training.detector import train_detector
from ducklink.training.job import Job
from ducklink.training.processes import joined

_PRIOR_WEIGHTS = (0.5, 0.65, 0.35, 0.8, 0.2, 0.9)
"""Of those that do equally well, the first is taken."""


def train(job: Job) -> list[str]:
    """Learn the vectors, train the network, and choose the threshold on dev. Returns the report."""
    settings = job.settings(PRESETS)
    require_labels(job, "feedforward")
    require_extra("train", "gensim")
    if not (settings.inputs.description or settings.inputs.graph):
        raise InputError(
            "The network would know nothing of an entity. Keep inputs.description or inputs.graph."
        )
    features = assemble(job.store, learn_vectors(job, settings), settings.inputs)
    data = prepare_data(job)
    train, dev = ([listed for listed in parts if not listed.given] for parts in (data.train, data.dev))
    negatives, random = Negatives(job.store, features.graph), np.random.default_rng(job.seed)

    def pairs_of(parts: Sequence[Shortlists]) -> Pairs | None:
        if not any(len(listed.examples.gold.values) for listed in parts):
            return None
        with progress.task("Drawing negatives"):
            return draw_pairs(
                (listed.examples for listed in parts), features, negatives, settings.negatives, random
            )

    if (pairs := pairs_of(train)) is None:
        raise InputError("Every label that is in the KB was held out for tuning. Give more labels, or --dev.")
    network = fit_network(job, settings, features, pairs, pairs_of(dev) if job.dev else None)
    weight, results = _choose_prior_weight(
        network, features, dev, _PRIOR_WEIGHTS if settings.prior else (0.0,)
    )
    method = FeedForward(network, features, data.prior, data.labels, weight, Threshold.fit(results))
    method.save(job.draft.new_part(ROLE), settings)
    role = "dev" if job.dev else "training"
    return [
        f"F1 on given spans in the {role} documents: {100 * results.sweep()[1]:.1f}.",
        *train_detector(job, method),
    ]


def learn_vectors(job: Job, settings: Settings) -> dict[str, Part]:
    """The parts with the doc2vec and graph vectors, by role."""
    with joined() as processes, processes.main_process_first():
        parts = {DOC2VEC: learn_doc2vec(job, settings.doc2vec)}
        if settings.inputs.graph:
            parts[GRAPH] = learn_graph_vectors(job, settings.graph)
    drop_unused(job, parts)
    return parts


def _choose_prior_weight(
    network: FeedForwardNetwork, features: InputEncoder, parts: Sequence[Shortlists], weights: Sequence[float]
) -> tuple[float, LabelledScores]:
    """The prior's weight in the score that gives the best F1, and the pairs as scored with it."""
    alone = LabelledScores.join(
        [
            listed.with_labels(
                network.score_pairs(
                    features,
                    features.encode(listed.examples.tokenised, listed.examples.spans),
                    *listed.priors[:2],
                )
            )
            for listed in parts
        ]
    )
    log_priors = np.concatenate([listed.priors.scores for listed in parts])
    mixed = [(weight, alone._replace(scores=mix(alone.scores, log_priors, weight))) for weight in weights]
    return max(mixed, key=lambda option: option[1].sweep()[1])
