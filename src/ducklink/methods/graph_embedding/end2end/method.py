"""Linking with the end2end network."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec
import numpy as np

from ducklink._core.native_threads import torch_threads
from ducklink.batch.splitting import slices_of_sections
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import Query, make_queries
from ducklink.features.models import load_mlp, save_mlp
from ducklink.kb.labels import Labels, load_labels
from ducklink.kb.store import Store
from ducklink.methods.graph_embedding.end2end.chunks import Chunker, Entities, score_chunks
from ducklink.methods.graph_embedding.end2end.joint import (
    JOINT_CANDIDATES,
    best_scores,
    disjoint,
    possible_spans,
    without_shared_punctuation,
)
from ducklink.methods.graph_embedding.end2end.network import End2EndNetwork
from ducklink.methods.graph_embedding.end2end.settings import Settings
from ducklink.methods.graph_embedding.end2end.text_vectors import text_vectors
from ducklink.methods.graph_embedding.end2end.words import WordSource
from ducklink.methods.graph_embedding.prior import CANDIDATES, Prior, Scored, find_named
from ducklink.methods.graph_embedding.saved import load_network, save_weights
from ducklink.methods.graph_embedding.threshold import Threshold
from ducklink.methods.graph_embedding.vectors import GRAPH, TEXT, WORDS, graph_vectors
from ducklink.ranking.decision import Decision, Finder
from ducklink.storage.parts import Part, save_json

ROLE = "end2end"


@dataclass(frozen=True)
class End2End:
    """For given spans. In raw text, the linker's detector finds them."""

    network: End2EndNetwork
    chunker: Chunker
    entities: Entities
    prior: Prior
    labels: Labels | None
    thresholds: Sequence[Threshold]
    """For given spans, and then for joint detection."""

    def decide(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query], types: tuple[str, ...]
    ) -> Decision:
        return self.thresholds[0].decide(self._score(tokenised, spans, queries, types, joint=False))

    def save(self, folder: Path, settings: Settings) -> None:
        save_weights(folder, self.network)
        save_mlp(folder, "prior", self.prior.network)
        save_json(folder / "settings.json", asdict(settings))
        save_json(folder / "thresholds.json", [asdict(threshold) for threshold in self.thresholds])

    def _score(
        self,
        tokenised: TokenisedBatch,
        spans: Spans,
        queries: Sequence[Query],
        types: tuple[str, ...],
        *,
        joint: bool,
    ) -> Scored:
        named = find_named(tokenised.store, self.labels, queries, types)
        priors = self.prior.shortlist(named, JOINT_CANDIDATES if joint else CANDIDATES)
        chunks = self.chunker.chunks(tokenised, spans, priors, joint=joint)
        # Chunk by chunk: a batch is rounded differently, which could turn a voter on or off.
        with torch_threads(1):  # More would round differently, and callers bring their own.
            scores = [score_chunks(self.network, [chunk], self.entities) for chunk in chunks]
        return priors._replace(scores=np.concatenate(scores))


class JointEnd2End(End2End, Finder):
    """It also finds the mentions itself."""

    def find(
        self, tokenised: TokenisedBatch, types: tuple[str, ...], min_score: float | None
    ) -> Iterator[tuple[Spans, Decision]]:
        all_spans, threshold = possible_spans(tokenised, self.labels), self.thresholds[1]
        queries = make_queries(tokenised, all_spans)
        for part in slices_of_sections(all_spans):
            scored = self._score(tokenised, all_spans[part], queries[part], types, joint=True)
            best = best_scores(scored)
            kept = disjoint(all_spans.firsts[part], all_spans.lasts[part], best)
            decision = threshold.decide(scored)
            if min_score is None:
                kept = kept[best[kept] >= threshold.value]
            else:
                kept = kept[decision.probabilities[decision.offsets[kept]] >= min_score]
            yield without_shared_punctuation(all_spans[part][kept]), decision.take(kept)


def assemble(store: Store, parts: Mapping[str, Part], settings: Settings) -> tuple[Chunker, Entities]:
    """What turns spans and rows into the network's input."""
    source = WordSource(store.encoder, parts.get(WORDS))
    text = None if settings.entities == "graph" else text_vectors(store, parts[TEXT], source)
    graph = None if settings.entities == "text" else graph_vectors(store, parts[GRAPH])
    return Chunker(source, text if settings.network.attention else None), Entities(text, graph)


def load(store: Store) -> End2End:
    """Load the method from the parts of a trained linker."""
    part = store.snapshot.parts[ROLE]
    settings = msgspec.convert(part.json("settings.json"), Settings)
    chunker, entities = assemble(store, store.snapshot.parts, settings)
    return (JointEnd2End if settings.network.joint else End2End)(
        load_network(part, lambda: End2EndNetwork(chunker.source.dim, entities.dim, settings.network)),
        chunker,
        entities,
        Prior(load_mlp(part, "prior")),
        load_labels(store.snapshot),
        [Threshold(**values) for values in part.json("thresholds.json")],
    )
