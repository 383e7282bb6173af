"""Save and load the models that read features, checking their inputs against the registry."""

from pathlib import Path

from ducklink._core.mlp import MLP, Weights
from ducklink.errors import LinkerFolderError
from ducklink.features.registry import CANDIDATE_FEATURES, Registry
from ducklink.storage.parts import Part, save_arrays, save_json


def save_mlp(folder: Path, name: str, model: MLP, registry: Registry = CANDIDATE_FEATURES) -> None:
    save_json(folder / f"{name}.json", {feature: registry[feature].version for feature in model.inputs})
    save_arrays(folder, **{name: model.weights})


def load_mlp(part: Part, name: str, registry: Registry = CANDIDATE_FEATURES) -> MLP:
    versions: dict[str, int] = part.json(f"{name}.json")
    for feature, version in versions.items():
        if feature not in registry or registry[feature].version != version:
            raise LinkerFolderError(
                f"The model {name!r} in {part.path} reads version {version} of the feature {feature!r}, "
                "which this release does not compute. Upgrade ducklink."
            )
    return MLP(tuple(versions), part.group(name, Weights))
