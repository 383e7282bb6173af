"""A stage's batches: its mentions, their gold entities and their negatives."""

import numpy as np
import torch

from ducklink._core.arrays import Array, Ragged, group_lists, owners_of
from ducklink.training.biencoder.corpus import Corpus
from ducklink.training.biencoder.objective import Batch
from ducklink.training.biencoder.relations import DuckTypes
from ducklink.training.biencoder.settings import Stage
from ducklink.training.biencoder.towers import Towers
from ducklink.training.examples import is_gold
from ducklink.training.loop import shuffled


def without_gold(lists: Ragged, gold: Ragged) -> Ragged:
    """Each mention's list without its gold rows."""
    wrong = ~is_gold(gold, lists.offsets, lists.values) & (lists.values >= 0)
    return group_lists(owners_of(lists.offsets)[wrong], lists.values[wrong], len(lists.offsets) - 1)


def _picked(lists: Ragged, which: Array, places: Array) -> Array:
    """(which, places): these places of these lists, or -1 where a list is too short."""
    positions = lists.offsets[which, None] + places
    picked = np.full(positions.shape, -1, np.int64)
    inside = positions < lists.offsets[which + 1, None]
    picked[inside] = lists.values[positions[inside]]
    return picked


def _padded(lists: Ragged) -> torch.Tensor:
    lengths = np.diff(lists.offsets)
    return torch.from_numpy(_picked(lists, np.arange(len(lengths)), np.arange(lengths.max())))


class Sampler:
    """Called with a batch's number. The batch depends on nothing else, so a run can resume anywhere."""

    def __init__(
        self,
        towers: Towers,
        corpus: Corpus,
        mined: Ragged,
        types: DuckTypes,
        stage: Stage,
        *,
        extra_entities: int,
        seed: int,
    ) -> None:
        self._towers, self._corpus, self._types, self._stage, self._seed = towers, corpus, types, stage, seed
        self._wrong, self._mined = without_gold(corpus.candidates, corpus.gold), mined
        self._mentions = shuffled(len(corpus), stage.batch, seed)
        self._typed = np.flatnonzero(np.diff(types.boxes.offsets))
        self._extra = min(extra_entities, len(self._typed))

    def __call__(self, number: int) -> Batch:
        rng = np.random.default_rng([self._seed, number])
        which = self._mentions(number)
        part = self._corpus.take(which)
        rows = self._entities(part.targets, self._negatives(which, rng))
        extra = rng.choice(self._typed, self._extra, replace=False)
        return Batch(
            self._towers.mention_inputs(part.inputs[part.places], self._stage.context),
            self._towers.entity_inputs(np.concatenate([rows, extra])),
            torch.from_numpy(rows),
            _padded(part.gold),
            _padded(part.candidates),
            torch.from_numpy(self._types.member(np.concatenate([part.targets, extra]))),
            self._stage.alpha,
        )

    def _negatives(self, which: Array, rng: np.random.Generator) -> Array:
        stage = self._stage
        others = self._wrong.offsets[which + 1] - self._wrong.offsets[which] - stage.priors
        # Squaring favours the higher priors, which are the harder negatives.
        drawn = (rng.random((len(which), stage.drawn)) ** 2 * others.clip(0)[:, None]).astype(np.int64)
        return np.hstack(
            [
                _picked(self._mined, which, np.arange(stage.mined)),
                _picked(self._wrong, which, np.arange(stage.priors)),
                _picked(self._wrong, which, stage.priors + drawn),
            ]
        )

    def _entities(self, targets: Array, negatives: Array) -> Array:
        """The targets, then every mention's first negative, then its second, and so on up to the limit."""
        listed = np.concatenate([targets, negatives.T[negatives.T >= 0]])
        firsts = np.sort(np.unique(listed, return_index=True)[1])
        limit = max(self._stage.max_entities or len(firsts), len(np.unique(targets)))
        return np.sort(listed[firsts[:limit]])
