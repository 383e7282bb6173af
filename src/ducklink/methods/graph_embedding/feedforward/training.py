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
from ducklink.methods.graph_embedding.prior_training import Listed, lay_groundwork, require_labels
from ducklink.methods.graph_embedding.threshold import Judged, Threshold
from ducklink.methods.graph_embedding.vectors import DOC2VEC, GRAPH, drop_unused, learn_graph_vectors
from ducklink.storage.parts import Part
from ducklink.training.detector import train_detector
from ducklink.training.job import Job
from ducklink.training.processes import joined

_PRIOR_SHARES = (0.5, 0.65, 0.35, 0.8, 0.2, 0.9)
"""Of those that do equally well, the first is taken."""


def train(job: Job) -> list[str]:
    settings = job.settings(PRESETS)
    require_labels(job, "feedforward")
    require_extra("train", "gensim")
    if not (settings.inputs.description or settings.inputs.graph):
        raise InputError(
            "The network would know nothing of an entity. Keep inputs.description or inputs.graph."
        )
    features = assemble(job.store, learn_vectors(job, settings), settings.inputs)
    ground = lay_groundwork(job)
    train, dev = ([listed for listed in parts if not listed.given] for parts in (ground.train, ground.dev))
    negatives, random = Negatives(job.store, features.graph), np.random.default_rng(job.seed)

    def pairs_of(parts: Sequence[Listed]) -> Pairs | None:
        if not any(len(listed.examples.gold.values) for listed in parts):
            return None
        with progress.task("Drawing negatives"):
            return draw_pairs(
                (listed.examples for listed in parts), features, negatives, settings.negatives, random
            )

    if (pairs := pairs_of(train)) is None:
        raise InputError("Every label that is in the KB was held out for tuning. Give more labels, or --dev.")
    network = fit_network(job, settings, features, pairs, pairs_of(dev) if job.dev else None)
    share, judged = _choose_share(network, features, dev, _PRIOR_SHARES if settings.prior else (0.0,))
    method = FeedForward(network, features, ground.prior, ground.labels, share, Threshold.fit(judged))
    method.save(job.draft.new_part(ROLE), settings)
    role = "dev" if job.dev else "training"
    return [
        f"F1 on given spans in the {role} documents: {100 * judged.sweep()[1]:.1f}.",
        *train_detector(job, method),
    ]


def learn_vectors(job: Job, settings: Settings) -> dict[str, Part]:
    with joined() as processes, processes.main_process_first():
        parts = {DOC2VEC: learn_doc2vec(job, settings.doc2vec)}
        if settings.inputs.graph:
            parts[GRAPH] = learn_graph_vectors(job, settings.graph)
    drop_unused(job, parts)
    return parts


def _choose_share(
    network: FeedForwardNetwork, features: InputEncoder, parts: Sequence[Listed], shares: Sequence[float]
) -> tuple[float, Judged]:
    """The prior's share of the score that gives the best F1, and the pairs as scored with it."""
    alone = Judged.join(
        [
            listed.judge(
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
    mixed = [(share, alone._replace(scores=mix(alone.scores, log_priors, share))) for share in shares]
    return max(mixed, key=lambda option: option[1].sweep()[1])
