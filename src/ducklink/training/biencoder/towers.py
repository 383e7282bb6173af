"""What the trainer needs of a pair of encoders, whichever kind they are."""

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
from ducklink.training.biencoder.relations import Label
from ducklink.training.examples import Examples


class Towers(nn.Module, ABC):
    dim: int
    batch: int
    """How many to encode at once when no gradient is kept."""

    @abstractmethod
    def read(self, examples: Examples) -> Array:
        """What is kept of each mention for `mention_inputs`."""

    @abstractmethod
    def mention_inputs(self, kept: Array, context: int) -> Any: ...

    @abstractmethod
    def entity_inputs(self, rows: Array) -> Any: ...

    @abstractmethod
    def encode(self, inputs: Any, *, entities: bool) -> Tensor: ...

    @abstractmethod
    def relation_vectors(self, labels: Sequence[Label]) -> Tensor: ...

    @abstractmethod
    def export(self, folder: Path) -> None:
        """Write the files that this kind of `BiEncoder` loads."""

    def forward(self, inputs: Any, *, entities: bool) -> Tensor:
        """Vectors on the half sphere where the last coordinate is positive, so that no angle passes π."""
        vectors = self.encode(inputs, entities=entities).float()
        return torch.cat([vectors[:, :-1], vectors[:, -1:].abs()], dim=1)

    def mention_vectors(self, kept: Array, context: int) -> Array:
        return self._vectors(kept, lambda some: self.mention_inputs(some, context), entities=False)

    def entity_vectors(self, rows: Array) -> Array:
        return self._vectors(rows, self.entity_inputs, entities=True)

    def _vectors(self, items: Array, inputs: Callable[[Array], Any], *, entities: bool) -> Array:
        vectors, device = np.empty((len(items), self.dim), np.float32), next(self.parameters()).device
        self.eval()
        with torch.no_grad(), Accelerator().autocast():
            for start in range(0, len(items), self.batch):
                batch = send_to_device(inputs(items[start : start + self.batch]), device)
                vectors[start : start + self.batch] = self(batch, entities=entities).cpu().numpy()
        return vectors
