"""Any Hugging Face encoder as the bi-encoder, with the paper's markers and [CLS] or with span pooling."""

import json
from collections.abc import Sequence
from copy import deepcopy
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ducklink._core.arrays import Array
from ducklink.encoders.transformer import entity_texts, section_texts
from ducklink.encoders.transformer_passages import Passage, Passages
from ducklink.errors import InputError
from ducklink.kb.store import Store
from ducklink.storage.parts import Part, save_json
from ducklink.training.biencoder.relations import BoxLabel
from ducklink.training.biencoder.settings import Settings
from ducklink.training.biencoder.towers import Towers
from ducklink.training.biencoder.transformer_model import (
    TokenEncoder,
    export_quantised,
    load_pretrained,
    rebuild,
)
from ducklink.training.examples import Examples

_CONFIG = "transformer.json"
_CACHED_ENTITIES = 500_000


class Inputs(NamedTuple):
    tokens: Tensor
    """(passages, length), padded."""
    present: Tensor
    pooling: Tensor
    """Each token's weight in its passage's vector."""


class TransformerTowers(Towers):
    def __init__(self, store: Store, settings: Settings, earlier: Part | None) -> None:
        """With `earlier` nothing is downloaded: its weights are loaded next."""
        super().__init__()
        self.store, self.settings = store, settings.transformer
        markers = self.settings.pooling == "markers"
        if earlier:
            model, self.passages = rebuild(earlier.json(_CONFIG)), Passages.load(earlier)
        else:
            model, self.passages = load_pretrained(str(self.settings.model), markers=markers)
        self.mention = TokenEncoder(model, head=not markers)
        self.entity = None if self.settings.shared else deepcopy(self.mention)
        self.dim, self.batch = model.config.hidden_size, 512 if torch.cuda.is_available() else 32
        self._entities: dict[int, Passage] = {}
        stages = (settings.first, settings.second, settings.third, settings.fine_tuning)
        lengths = (self.settings.context, self.settings.entity_length, self.settings.relation_length)
        if (longest := max(*lengths, *(stage.context for stage in stages))) > self.mention.max_tokens:
            raise InputError(
                f"{self.settings.model} reads at most {self.mention.max_tokens} tokens, and the settings "
                f"ask for {longest}. Lower each context and length in the config."
            )

    def read(self, examples: Examples) -> Array:
        return np.array(self.passages.place(*section_texts(examples.tokenised, examples.spans)), object)

    def mention_inputs(self, kept: Array, context: int) -> Inputs:
        return self._inputs([self.passages.mention(place, context) for place in kept])

    def entity_inputs(self, rows: Array) -> Inputs:
        if len(self._entities) > _CACHED_ENTITIES:
            self._entities.clear()
        new = [row for row in rows.tolist() if row not in self._entities]
        texts = entity_texts(self.store, np.array(new, np.int64))
        passages = self.passages.titled(
            texts, self.settings.entity_length, parallel=torch.get_num_threads() > 1
        )
        self._entities.update(zip(new, passages, strict=True))
        return self._inputs([self._entities[row] for row in rows.tolist()])

    def _inputs(self, passages: Sequence[Passage]) -> Inputs:
        lists, starts, ends = zip(*passages, strict=True)
        lengths, first, last = (np.array(values)[:, None] for values in (list(map(len, lists)), starts, ends))
        places = np.arange(lengths.max())
        tokens = np.full((len(passages), len(places)), self.mention.padding)
        tokens[places < lengths] = np.fromiter(chain.from_iterable(lists), np.int64)
        pooling = (((first <= places) & (places < last)) / (last - first)).astype(np.float32)
        return Inputs(*map(torch.from_numpy, (tokens, (places < lengths).astype(np.int64), pooling)))

    def encode(self, inputs: Inputs, *, entities: bool) -> Tensor:
        encoder = self.entity if entities and self.entity is not None else self.mention
        return encoder.pooled(*inputs)

    def relation_vectors(self, labels: Sequence[BoxLabel]) -> Tensor:
        """By the encoder as it stands before training."""
        length = self.settings.relation_length
        passages = self.passages.titled([(label.name, label.description) for label in labels], length)
        vectors = self._vectors(
            np.arange(len(labels)), lambda at: self._inputs([passages[i] for i in at]), entities=True
        )
        return torch.from_numpy(vectors)

    def export(self, folder: Path) -> None:
        self.passages.save(folder)
        save_json(folder / _CONFIG, json.loads(self.mention.model.config.to_json_string(use_diff=False)))
        save_json(
            folder / "lengths.json", {"mention": self.settings.context, "entity": self.settings.entity_length}
        )
        export_quantised(self.mention, folder / "mention.onnx")
        if self.entity is not None:
            export_quantised(self.entity, folder / "entity.onnx")
