"""The state of a training loop in one safetensors file, so that a killed run can go on without pickle."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from ducklink.storage.atomic import atomic_output

Weights = dict[str, torch.Tensor]


@dataclass
class TrainerState:
    """The progress of a training loop."""

    step: int = 0
    best_step: int = 0
    best_score: float | None = None
    """None if there is nothing to validate on."""
    stale_validations: int = 0
    """Validations in a row that did not beat the best."""
    finished: bool = False
    seconds: float = field(default=0.0, compare=False)
    """Spent in steps."""


def copy_weights(model: torch.nn.Module) -> Weights:
    return {name: value.detach().to("cpu", copy=True) for name, value in model.state_dict().items()}


def save_checkpoint(
    path: Path,
    state: TrainerState,
    model: torch.nn.Module,
    optimiser: torch.optim.Optimizer,
    best: Weights,
) -> None:
    """Write the state, the weights and, unless the loop is done, the optimiser and the `best` weights."""
    tensors = {f"model/{name}": value for name, value in copy_weights(model).items()}
    if not state.finished:
        tensors |= {f"best/{name}": value for name, value in best.items()}
        for number, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{name}": torch.as_tensor(value) for name, value in moments.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_output(path) as scratch:
        contiguous = {name: value.contiguous() for name, value in tensors.items()}
        save_file(contiguous, scratch, {"standing": json.dumps(asdict(state))})


def load_checkpoint(
    path: Path, model: torch.nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[TrainerState, Weights]:
    """Restore the model and the optimiser, and return the state with the best weights so far."""
    groups: defaultdict[str, Weights] = defaultdict(dict)
    with safe_open(path, "pt") as file:
        state = TrainerState(**json.loads(file.metadata()["standing"]))
        for key in file.keys():  # noqa: SIM118 (it is no dict)
            group, name = key.split("/", 1)
            groups[group][name] = file.get_tensor(key).clone()
    model.load_state_dict(groups.pop("model"))
    best = groups.pop("best", {})
    states = {int(number): moments for number, moments in groups.items()}
    optimiser.load_state_dict({"state": states, "param_groups": optimiser.state_dict()["param_groups"]})
    return state, best
