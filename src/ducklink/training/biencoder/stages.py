"""Train the bi-encoder stage by stage, mining negatives with the best weights of the stage before."""

import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ducklink._core.arrays import Array, Ragged, best_in_lists, owners_of, take_lists
from ducklink.embeddings.index import VectorIndex
from ducklink.embeddings.vectors import QuantisedVectors
from ducklink.encoders.scorer import pair_products, quantise_with_lengths
from ducklink.encoders.search import INDEX, nearest, write_index
from ducklink.errors import InputError
from ducklink.storage.parts import Part
from ducklink.training import loop
from ducklink.training.biencoder.corpus import Corpus
from ducklink.training.biencoder.encoding import encode_entities
from ducklink.training.biencoder.objective import Objective
from ducklink.training.biencoder.relations import DuckTypes, relation_sets
from ducklink.training.biencoder.sampling import Sampler, without_gold
from ducklink.training.biencoder.settings import Settings, Stage
from ducklink.training.examples import is_gold
from ducklink.training.job import Job

_MAX_REPEATS = 4
_MIN_DEV_MENTIONS = 30
"""With fewer, the choice of a checkpoint would be left to chance."""
_BOX_RATE = 1e-3
"""With `centred`, the boxes learn at least this fast: a transformer's rate would hardly move them."""


@dataclass(frozen=True)
class Stages:
    job: Job
    settings: Settings
    model: Objective
    types: DuckTypes
    train: Corpus
    dev: Corpus

    def run(self, name: str, stage: Stage) -> str:
        """Train one stage, whose checkpoints are known by `name`, and say how it went."""
        settings, corpus = self.settings, self._with_enough_relations(stage)
        sampler = Sampler(
            self.model.towers,
            corpus,
            self._mine(name, corpus, stage) if stage.mined else corpus.candidates,
            self.types,
            stage,
            extra_entities=settings.types.extra_entities,
            seed=zlib.crc32(f"{self.job.seed} {name}".encode()),
        )
        epoch = np.clip(settings.small_corpus, len(corpus), _MAX_REPEATS * len(corpus))
        steps = stage.steps or loop.steps_for(stage.epochs * epoch, stage.batch, stage.accumulation)
        schedule = loop.Schedule(
            steps,
            stage.rate,
            stage.warmup,
            settings.decay,
            stage.accumulation,
            settings.validate_every,
            settings.patience,
        )
        state = loop.fit(
            self.job,
            name,
            self.model,
            sampler,
            schedule,
            validate=self.accuracy if len(self.dev) >= _MIN_DEV_MENTIONS else None,
            optimiser=lambda _: self._optimiser(stage.rate),
            description=f"Training the bi-encoder ({name})",
        )
        pace = state.step / max(state.seconds, 1e-9)
        summary = f"{state.step:,} steps ({pace:.2f} a second) on {len(corpus):,} mentions"
        if state.best_score is None:
            return summary
        return f"{summary}; dev accuracy {state.best_score:.1%} at step {state.best_step:,}"

    def accuracy(self) -> float:
        """The share of dev mentions whose best candidate is right."""
        towers, (offsets, rows) = self.model.towers, self.dev.candidates
        distinct, places = np.unique(rows, return_inverse=True)
        entities = quantise_with_lengths(towers.entity_vectors(distinct))
        scores = self._scores(self.dev, self.settings.transformer.context, entities, places)
        best = best_in_lists(scores, offsets, 1)[1]
        return float(is_gold(self.dev.gold, offsets, rows)[best].sum() / len(self.dev))

    def _optimiser(self, rate: float) -> torch.optim.Optimizer:
        towers = list(self.model.towers.parameters())
        others = [value for name, value in self.model.named_parameters() if not name.startswith("towers.")]
        groups = [{"params": towers, "lr": rate}]
        groups += [{"params": others, "lr": max(rate, _BOX_RATE * self.settings.types.centred)}] * bool(
            others
        )
        return torch.optim.AdamW(groups, weight_decay=self.settings.weight_decay, fused=True)

    def _with_enough_relations(self, stage: Stage) -> Corpus:
        if not stage.min_relations:
            return self.train
        counts = np.diff(relation_sets(self.job.store, self.train.targets).offsets)
        if counts.max() < stage.min_relations:
            raise InputError(
                f"No labelled entity has {stage.min_relations} relations; the most is {counts.max()}. "
                "Lower min_relations for each stage in the config, or choose another preset."
            )
        return self.train.take(np.flatnonzero(counts >= stage.min_relations))

    def _mentions(self, corpus: Corpus, context: int) -> Array:
        pieces = np.array_split(corpus.places, len(corpus) // 10_000 + 1)
        return np.concatenate(
            [self.model.towers.mention_vectors(corpus.inputs[at], context) for at in pieces]
        )

    def _scores(self, corpus: Corpus, context: int, entities: QuantisedVectors, places: Array) -> Array:
        """Of each mention's candidates, which are `entities[places]`."""
        offsets = corpus.candidates.offsets
        scores = pair_products(self._mentions(corpus, context), offsets, entities, places)
        if self.model.rank_weight is not None:
            ranks = np.arange(len(places)) - offsets[owners_of(offsets)]
            scores -= self.model.rank_weight.item() * np.log1p(ranks)
        return scores

    def _mine(self, name: str, corpus: Corpus, stage: Stage) -> Ragged:
        """Each mention's hardest negatives, the hardest first."""
        towers, folder = self.model.towers, self.job.checkpoints / f"{name}-entities"
        wanted = stage.mined + int(np.diff(corpus.gold.offsets).max())
        if self.settings.mining == "candidates":
            distinct, places = np.unique(corpus.candidates.values, return_inverse=True)
            scores = self._scores(corpus, stage.context, encode_entities(towers, distinct, folder), places)
            offsets, best = best_in_lists(scores, corpus.candidates.offsets, wanted)
            return without_gold(Ragged(offsets, corpus.candidates.values[best]), corpus.gold)
        present = np.setdiff1d(np.arange(self.job.store.rows), self.job.store.removed_rows)
        table = encode_entities(towers, present, folder)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            write_index(Path(scratch), table, self.job.seed)
            index = VectorIndex.load(Part(Path(scratch)), INDEX)
            if self.settings.mining == "mentions":
                found = nearest(index, self._mentions(corpus, stage.context), wanted)
            else:
                targets, owners = np.unique(np.searchsorted(present, corpus.targets), return_inverse=True)
                queries = QuantisedVectors(table.values[targets], table.scales[targets]).to_float()
                found = take_lists(nearest(index, queries, wanted), owners)
        return without_gold(Ragged(found.offsets, present[found.values]), corpus.gold)
