"""From ranked candidates to probabilities, NIL's among them."""

import numpy as np

from ducklink._core.arrays import Array, lengths_of, reduce_lists
from ducklink._core.lists import Features, Lists
from ducklink._core.mlp import MLP
from ducklink.ranking.candidate_batch import CandidateBatch
from ducklink.ranking.decision import Decision

LISTED, UNLISTED, NIL = OUTCOMES = range(3)
"""A confidence model's outputs: the entity is a candidate, is elsewhere in the KB, or is not in it."""


def confidence_inputs(batch: CandidateBatch) -> tuple[Array, Features]:
    """The mentions that have candidates, and the features of each one's best."""
    best, logs = batch.best(1), batch.lists.log_softmax(batch.scores)
    mentions = lengths_of(best.lists.offsets).nonzero()[0]
    entropy = -reduce_lists(np.add, np.exp(logs) * logs, batch.lists.offsets)
    probability = np.exp(reduce_lists(np.maximum, logs, batch.lists.offsets))
    return mentions, best.features | {"probability": probability[mentions], "entropy": entropy[mentions] / 2}


def decide(confidence: MLP, batch: CandidateBatch) -> Decision:
    """Share the probability of `LISTED` among each mention's candidates, by a softmax of their scores."""
    mentions, features = confidence_inputs(batch)
    outcomes = np.zeros((len(batch), len(OUTCOMES)), np.float32)
    outcomes[:, NIL] = 1
    logits = confidence(features)
    rows = Lists(np.arange(0, logits.size + 1, len(OUTCOMES)))
    outcomes[mentions] = rows.softmax(logits.ravel()).reshape(logits.shape)
    probabilities = batch.lists.softmax(batch.scores) * outcomes[batch.lists.owners, LISTED]
    return Decision.sorted(batch.lists.offsets, batch.rows, probabilities, outcomes[:, NIL])
