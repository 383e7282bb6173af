"""The default ranker: a local pass, then rounds of collective disambiguation over its shortlist."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ducklink._core.mlp import MLP
from ducklink.features.collective import CollectiveFeatures
from ducklink.features.context_entities import ContextMentions
from ducklink.features.models import load_mlp, save_mlp
from ducklink.kb.store import Store
from ducklink.ranking.candidate_batch import CandidateBatch
from ducklink.ranking.given import defer_to_given
from ducklink.storage.parts import Part

PASSES = ("local", "round0", "round1")
"""The ranking models in the order in which they run, by their names on disk."""
LOCAL_SCORE_SCALE = 4
_SHORTLIST, _SHORTLIST_MARGIN = 32, 7.0


class Unranked(NamedTuple):
    """A batch with its local features, and what the collective ones are made from."""

    batch: CandidateBatch
    store: Store
    mentions: ContextMentions


def run_passes(
    parts: Sequence[Unranked], model_for: Callable[[int, Sequence[CandidateBatch]], MLP]
) -> list[CandidateBatch]:
    """Score candidates pass by pass, for linking and for fitting alike.

    Args:
        parts: The batches to rank.
        model_for: Gives the model of a pass, from its number and the batches as they enter it.

    Returns:
        Each batch's shortlist, with the features and scores of the last pass.
    """

    def scored(number: int, batches: Sequence[CandidateBatch]) -> Iterator[CandidateBatch]:
        model = model_for(number, batches)
        return (replace(batch, scores=model(batch.features)[:, 0]) for batch in batches)

    batches = [*map(_shortlist, scored(0, [part.batch for part in parts]))]
    providers = [
        CollectiveFeatures(part.store, part.mentions, batch.lists, batch.rows)
        for part, batch in zip(parts, batches, strict=True)
    ]
    for number in range(1, len(PASSES)):
        entering = [
            batch.with_features(collective(batch.lists.softmax(batch.scores), batch.features))
            for batch, collective in zip(batches, providers, strict=True)
        ]
        batches = [*scored(number, entering)]
    return batches


def _shortlist(batch: CandidateBatch) -> CandidateBatch:
    """Without the candidates that are too far behind for the other mentions to save them."""
    margins = batch.lists.margin(batch.scores)
    close = np.bincount(batch.lists.owners[margins > -_SHORTLIST_MARGIN], minlength=len(batch))
    return batch.with_features({"local_score": margins / LOCAL_SCORE_SCALE}).best(
        np.minimum(close, _SHORTLIST)
    )


@dataclass(frozen=True)
class Ranker:
    passes: tuple[MLP, ...]
    """One model for each of `PASSES`."""
    confidence: MLP

    @classmethod
    def load(cls, part: Part) -> "Ranker":
        return cls(tuple(load_mlp(part, name) for name in PASSES), load_mlp(part, "confidence"))

    def save(self, folder: Path) -> None:
        for name, model in zip((*PASSES, "confidence"), (*self.passes, self.confidence), strict=True):
            save_mlp(folder, name, model)

    def changed(self, change: Callable[[MLP], MLP]) -> "Ranker":
        """With the same change made to every model."""
        return Ranker(tuple(map(change, self.passes)), change(self.confidence))

    def rank(self, unranked: Unranked) -> CandidateBatch:
        """Each mention's shortlist, with its final scores."""
        [batch] = run_passes([unranked], lambda number, _: self.passes[number])
        return defer_to_given(batch, unranked.mentions.spans.sections)
