"""The trainable side of a bi-encoder. `encoders.protocol` is the side that linking runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch import Tensor, nn

from ducklink._core.arrays import Array
from ducklink.training.biencoder.relations import BoxLabel
from ducklink.training.examples import Examples


class Towers(nn.Module, ABC):
    """A mention encoder and an entity encoder in torch. Each kind of encoder subclasses it."""

    dim: int
    batch: int
    """How many to encode at once when no gradient is kept."""

    @abstractmethod
    def read(self, examples: Examples) -> Array:
        """Preprocess mentions once for all epochs, into an array with a row for each."""

    @abstractmethod
    def mention_inputs(self, kept: Array, context: int) -> Any:
        """The input of `encode` for some rows from `read`, with at most `context` tokens each."""

    @abstractmethod
    def entity_inputs(self, rows: Array) -> Any:
        """The input of `encode` for the entities at `rows` of the store."""

    @abstractmethod
    def encode(self, inputs: Any, *, entities: bool) -> Tensor:
        """(batch, dim), from the entity encoder or the mention encoder."""

    @abstractmethod
    def relation_vectors(self, labels: Sequence[BoxLabel]) -> Tensor:
        """(labels, width): the frozen vectors from which the boxes are computed."""

    @abstractmethod
    def export(self, folder: Path) -> None:
        """Write the files that this kind of `BiEncoder` loads."""

    def forward(self, inputs: Any, *, entities: bool) -> Tensor:
        """Vectors on the half sphere where the last coordinate is positive, so that no angle passes π."""
        vectors = self.encode(inputs, entities=entities).float()
        return torch.cat([vectors[:, :-1], vectors[:, -1:].abs()], dim=1)

    def mention_vectors(self, kept: Array, context: int) -> Array:
        """(mentions, dim), in eval mode and without gradients."""
        return self._vectors(kept, lambda some: self.mention_inputs(some, context), entities=False)

    def entity_vectors(self, rows: Array) -> Array:
        """(rows, dim), in eval mode and without gradients."""
        return self._vectors(rows, self.entity_inputs, entities=True)

    def _vectors(self, items: Array, inputs: Callable[[Array], Any], *, entities: bool) -> Array:
        vectors, device = np.empty((len(items), self.dim), np.float32), next(self.parameters()).device
        self.eval()
        with torch.no_grad(), Accelerator().autocast():
            for start in range(0, len(items), self.batch):
                batch = send_to_device(inputs(items[start : start + self.batch]), device)
                vectors[start : start + self.batch] = self(batch, entities=entities).cpu().numpy()
        return vectors
