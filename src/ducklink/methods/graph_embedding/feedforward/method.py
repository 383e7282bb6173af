"""Linking with the feed-forward network."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from ducklink._core.arrays import Array
from ducklink._core.native_threads import torch_threads
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import Query
from ducklink.features.models import load_mlp, save_mlp
from ducklink.kb.labels import Labels, load_labels
from ducklink.kb.store import Store
from ducklink.methods.graph_embedding.feedforward.doc2vec import Doc2Vec, description_vectors
from ducklink.methods.graph_embedding.feedforward.network import FeedForwardNetwork, InputEncoder, Inputs
from ducklink.methods.graph_embedding.feedforward.settings import Settings
from ducklink.methods.graph_embedding.prior import Prior, find_named
from ducklink.methods.graph_embedding.saved import load_network, save_weights
from ducklink.methods.graph_embedding.threshold import Threshold
from ducklink.methods.graph_embedding.vectors import DOC2VEC, GRAPH, graph_vectors
from ducklink.ranking.decision import Decision
from ducklink.storage.parts import Part, save_json

ROLE = "feedforward"


@dataclass(frozen=True)
class FeedForward:
    """Scores each candidate with the network, mixed with the candidate's log prior."""

    network: FeedForwardNetwork
    features: InputEncoder
    prior: Prior
    labels: Labels | None
    prior_weight: float
    threshold: Threshold

    def decide(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query], types: tuple[str, ...]
    ) -> Decision:
        priors = self.prior.shortlist(find_named(tokenised.store, self.labels, queries, types))
        encoded = self.features.encode(tokenised, spans)
        with torch_threads(1):  # More would round differently, and callers bring their own.
            scores = self.network.score_pairs(self.features, encoded, priors.offsets, priors.rows)
        return self.threshold.decide(priors._replace(scores=mix(scores, priors.scores, self.prior_weight)))

    def save(self, folder: Path, settings: Settings) -> None:
        save_weights(folder, self.network)
        save_mlp(folder, "prior", self.prior.network)
        save_json(folder / "settings.json", asdict(settings))
        save_json(
            folder / "decision.json", {"prior_share": self.prior_weight, "threshold": asdict(self.threshold)}
        )


def mix(scores: Array, log_priors: Array, prior_weight: float) -> Array:
    return (1 - prior_weight) * scores + prior_weight * log_priors


def assemble(store: Store, parts: Mapping[str, Part], inputs: Inputs) -> InputEncoder:
    """What turns spans and rows into the network's input."""
    graph = graph_vectors(store, parts[GRAPH]) if GRAPH in parts else None
    model = parts[DOC2VEC].group("model", Doc2Vec)
    return InputEncoder(inputs, model, description_vectors(store, parts[DOC2VEC]), graph)


def load(store: Store) -> FeedForward:
    """Load the method from the parts of a trained linker."""
    part = store.snapshot.parts[ROLE]
    settings, decision = msgspec.convert(part.json("settings.json"), Settings), part.json("decision.json")
    features = assemble(store, store.snapshot.parts, settings.inputs)
    return FeedForward(
        load_network(part, lambda: FeedForwardNetwork(features.dim, settings.hidden)),
        features,
        Prior(load_mlp(part, "prior")),
        load_labels(store.snapshot),
        decision["prior_share"],
        Threshold(**decision["threshold"]),
    )
