"""The static bi-encoder: a small trained head on each side, over frozen sums of word vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ducklink._core.arrays import Array
from ducklink.embeddings.vectors import unit
from ducklink.encoders import static_inputs as f
from ducklink.encoders.static import Head
from ducklink.errors import InputError
from ducklink.kb.store import Store
from ducklink.storage.parts import save_arrays
from ducklink.training.biencoder.relations import BoxLabel
from ducklink.training.biencoder.settings import Static
from ducklink.training.biencoder.towers import Towers
from ducklink.training.examples import Examples

Skip = tuple[tuple[int, float], tuple[int, float]]
"""A skip connection: the pool and initial gain for the name dimensions, then for the context dimensions."""
_MENTION_SKIPS: list[Skip] = [((f.NAME, 0.6), (f.SECTION, 0.4)), ((f.SECTION, 0.1), (f.WINDOW, 0.2))]
_ENTITY_SKIPS: list[Skip] = [((0, 0.5), (1, 0.5))]


class _Head(nn.Module):
    """Trains an `encoders.static.Head`. Its skip connections compare names, and contexts, from the start."""

    sources: Tensor

    def __init__(self, inputs: int, table: int, skips: Sequence[Skip], settings: Static) -> None:
        super().__init__()
        self.hidden, self.output = (
            nn.Linear(inputs, settings.hidden),
            nn.Linear(settings.hidden, settings.dim),
        )
        self.dropout = nn.Dropout(settings.dropout)
        wired = min(settings.wired, table)
        sources = torch.zeros(len(skips) if wired else 0, settings.dim, dtype=torch.int64)
        gains = torch.zeros(sources.shape)
        for number, skip in enumerate(skips[: len(sources)]):
            for half, (pool, gain) in enumerate(skip):
                outputs = slice(half * wired, (half + 1) * wired)
                sources[number, outputs], gains[number, outputs] = pool * table + torch.arange(wired), gain
        self.register_buffer("sources", sources)
        self.gains = nn.Parameter(gains)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = self.output(self.dropout(self.hidden(inputs).relu()))
        for sources, gains in zip(self.sources, self.gains, strict=True):
            outputs = outputs + inputs.gather(1, sources.expand(len(inputs), -1)) * gains
        return outputs

    def served(self) -> Head:
        weights = (*self.hidden.parameters(), *self.output.parameters(), self.sources, self.gains)
        return Head(*(tensor.detach().cpu().numpy() for tensor in weights))


class StaticTowers(Towers):
    batch = 2048

    def __init__(self, store: Store, settings: Static, *, fuller_names: bool) -> None:
        super().__init__()
        if 2 * settings.wired > settings.dim:
            raise InputError(
                f"static.wired is {settings.wired}, over half of static.dim ({settings.dim}). Lower it."
            )
        self.store, self.dim, self.fuller_names = store, settings.dim, fuller_names
        table = store.encoder.dim
        self.mention = _Head(f.mention_width(table), table, _MENTION_SKIPS, settings)
        self.entity = _Head(f.entity_width(store), table, _ENTITY_SKIPS, settings)

    def read(self, examples: Examples) -> Array:
        queries = examples.queries if self.fuller_names else None
        features = f.mention_features(examples.tokenised, examples.spans, queries)
        return torch.from_numpy(features).half().numpy()

    def mention_inputs(self, kept: Array, context: int) -> Tensor:
        return torch.from_numpy(kept).float()

    def entity_inputs(self, rows: Array) -> Tensor:
        return torch.from_numpy(f.entity_features(self.store, rows))

    def encode(self, inputs: Tensor, *, entities: bool) -> Tensor:
        return self.entity(inputs) if entities else self.mention(self.mention.dropout(inputs))

    def relation_vectors(self, labels: Sequence[BoxLabel]) -> Tensor:
        encode = self.store.encoder.encode
        names, texts = (
            encode([label.name for label in labels]),
            encode([label.description for label in labels]),
        )
        return torch.from_numpy(unit(unit(names) + unit(texts) / 2) * np.float32(f.POOL_LENGTH))

    def export(self, folder: Path) -> None:
        save_arrays(folder, mention=self.mention.served(), entity=self.entity.served())
