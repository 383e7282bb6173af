"""Save and load the models that read features."""

from pathlib import Path

from ducklink._core.mlp import MLP, Weights
from ducklink.storage.parts import Part, save_arrays, save_json


def save_mlp(folder: Path, name: str, model: MLP) -> None:
    save_json(folder / f"{name}.json", model.inputs)
    save_arrays(folder, **{name: model.weights})


def load_mlp(part: Part, name: str) -> MLP:
    return MLP(tuple(part.json(f"{name}.json")), part.group(name, Weights))
