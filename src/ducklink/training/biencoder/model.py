"""Make the trainable model, start it from the linker's bi-encoder if that fits, and write it to a part."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load, save_file

from ducklink.embeddings.vectors import QuantisedVectors
from ducklink.encoders.protocol import SHAPE
from ducklink.encoders.registry import load_encoder
from ducklink.encoders.scorer import ROLE
from ducklink.kb.store import Store
from ducklink.storage.parts import Part, save_arrays, save_json
from ducklink.training.biencoder.boxes import Boxes
from ducklink.training.biencoder.objective import Objective
from ducklink.training.biencoder.relations import DuckTypes
from ducklink.training.biencoder.settings import Settings
from ducklink.training.biencoder.static_towers import StaticTowers
from ducklink.training.biencoder.towers import Towers
from ducklink.training.checkpoints import copy_weights

_WEIGHTS = "weights.safetensors"
_CHUNK = 50_000


def earlier_part(store: Store, settings: Settings) -> Part | None:
    """The linker's bi-encoder, if it has the shape in `settings` and training is to continue from it."""
    part = store.snapshot.parts.get(ROLE)
    return part if part and not settings.afresh and part.json(SHAPE) == _shape(settings) else None


def _shape(settings: Settings) -> dict[str, Any]:
    if settings.transformer.model:
        return {name: asdict(settings.transformer)[name] for name in ("model", "pooling", "shared")}
    return {name: asdict(settings.static)[name] for name in ("dim", "wired", "hidden")}


def make_towers(store: Store, settings: Settings, earlier: Part | None) -> Towers:
    """The encoders that `settings` describes, untrained or as pretrained."""
    if not settings.transformer.model:
        # Beside a ranker it is given spans alone, and the ranker weighs their fuller names.
        return StaticTowers(store, settings.static, fuller_names=not settings.beside_prior)
    from ducklink.training.biencoder.transformer_towers import TransformerTowers

    return TransformerTowers(store, settings, earlier)


def make_model(
    store: Store, settings: Settings, types: DuckTypes, earlier: Part | None, device: torch.device
) -> Objective:
    """The encoders and boxes on `device`, with the weights of `earlier` where there is such a part."""
    towers = make_towers(store, settings, earlier).to(device)
    weights = load(earlier.bytes(_WEIGHTS)) if earlier else {}
    if weights:
        towers.load_state_dict(_under("towers.", weights))
    boxes = None
    if types.labels:
        boxes = Boxes(towers.relation_vectors(types.labels), towers.dim, settings.types)
        # The relation encoder is frozen, so the earlier vectors go with the earlier boxes.
        if earlier and "boxes.json" in earlier and earlier.json("boxes.json") == _described(types, boxes):
            boxes.load_state_dict(_under("boxes.", weights))
    return Objective(towers, boxes, beside_prior=settings.beside_prior).to(device)


def _under(prefix: str, weights: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}


def _described(types: DuckTypes, boxes: Boxes) -> dict[str, Any]:
    return {"coordinates": boxes.settings.coordinates, "labels": [list(label) for label in types.labels]}


def write_part(
    folder: Path,
    store: Store,
    settings: Settings,
    model: Objective,
    types: DuckTypes,
    table: QuantisedVectors,
) -> None:
    """Write the encoders, their weights, the boxes, and `table`: all entities' vectors or none."""
    save_json(folder / SHAPE, _shape(settings))
    save_file({name: value.contiguous() for name, value in copy_weights(model).items()}, folder / _WEIGHTS)
    model.towers.export(folder)
    if model.boxes is not None:
        centres, widths = (corner.detach().cpu().numpy() for corner in model.boxes())
        save_arrays(folder, centres=centres, widths=widths)
        save_json(folder / "boxes.json", _described(types, model.boxes))
    encoder = load_encoder(Part(folder))
    chunks = np.array_split(np.arange(len(table.scales)), len(table.scales) // _CHUNK + 1)
    prints = np.concatenate([encoder.fingerprints(store, rows) for rows in chunks])
    save_arrays(folder, entities=table, fingerprints=prints)
