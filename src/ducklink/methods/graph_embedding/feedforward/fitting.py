"""Train the network to tell a mention's entity from its negatives."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch

from ducklink._core.arrays import Array, Ragged, offsets_of, owners_of, take_lists
from ducklink.evaluation import metrics
from ducklink.methods.graph_embedding.feedforward.negatives import Negatives, NegativeSettings
from ducklink.methods.graph_embedding.feedforward.network import (
    FeedForwardNetwork,
    InputEncoder,
    MentionVectors,
)
from ducklink.methods.graph_embedding.feedforward.settings import Settings
from ducklink.training import loop
from ducklink.training.examples import Examples
from ducklink.training.job import Job

_MIN_STEPS_BETWEEN_VALIDATIONS = 25
"""Between validations. A network first learns to say no to every pair, and needs time to get past that."""


class Pairs(NamedTuple):
    """Mention `m` has the pairs `offsets[m]:offsets[m + 1]`: its entity first, then its negatives."""

    encoded: MentionVectors
    offsets: Array
    rows: Array

    @property
    def right(self) -> Array:
        return np.isin(np.arange(len(self.rows)), self.offsets)

    def take(self, mentions: Array) -> "Pairs":
        encoded = MentionVectors(*(vectors[mentions] for vectors in self.encoded))
        return Pairs(encoded, *take_lists(Ragged(self.offsets, self.rows), mentions))


def draw_pairs(
    parts: Iterable[Examples],
    features: InputEncoder,
    negatives: Negatives,
    settings: NegativeSettings,
    random: np.random.Generator,
) -> Pairs:
    """Pair every mention of an entity in the KB with that entity and with its negatives."""
    encoded, lists = [], []
    for examples in parts:
        (offsets, gold), lemmas = examples.gold, examples.tokenised.terms
        in_kb = np.flatnonzero(np.diff(offsets))
        spans = examples.spans[in_kb]
        encoded.append(features.encode(examples.tokenised, spans))
        for mention, first, last in zip(in_kb, spans.firsts, spans.lasts, strict=True):
            own = gold[offsets[mention] : offsets[mention + 1]]
            lists.append(np.append(own[0], negatives.draw(lemmas[first:last], own, settings, random)))
    joined = MentionVectors(*map(np.concatenate, zip(*encoded, strict=True)))
    return Pairs(joined, offsets_of([*map(len, lists)]), np.concatenate(lists))


def classify(
    network: FeedForwardNetwork, features: InputEncoder, pairs: Pairs
) -> tuple[float, metrics.Scores]:
    """The accuracy over the pairs, and precision, recall and F1 of the positive class."""
    said, right = network.score_pairs(features, pairs.encoded, pairs.offsets, pairs.rows) > 0, pairs.right
    return float(np.mean(said == right)), metrics.scores((said & right).sum(), said.sum(), right.sum())


def fit_network(
    job: Job, settings: Settings, features: InputEncoder, train: Pairs, dev: Pairs | None
) -> FeedForwardNetwork:
    """Train a new network on `train`, and keep the weights with the best pair F1 on `dev`."""
    with loop.session(job):
        network = FeedForwardNetwork(features.dim, settings.hidden)
        owners, right = owners_of(train.offsets), torch.from_numpy(train.right)
        draw = loop.shuffled(len(owners), settings.batch, job.seed)

        def batch(number: int) -> tuple[torch.Tensor, torch.Tensor]:
            pairs = draw(number)
            return features(train.encoded, owners[pairs], train.rows[pairs]), right[pairs]

        epoch = loop.steps_for(len(owners), settings.batch)
        schedule = loop.Schedule(
            steps=min(settings.epochs * epoch, settings.max_steps),
            rate=settings.rate,
            validate_every=min(max(epoch, _MIN_STEPS_BETWEEN_VALIDATIONS), settings.validate_every),
            patience=settings.patience,
        )
        validate = None if dev is None else lambda: float(classify(network, features, dev)[1].f1)
        loop.fit(job, "feedforward", network, batch, schedule, validate=validate)
    return network
