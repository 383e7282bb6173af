"""A torch network in a linker folder, as plain arrays."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import torch

from ducklink._core.native_threads import torch_threads
from ducklink.storage.parts import Part, save_arrays

Module = TypeVar("Module", bound=torch.nn.Module)


def save_weights(folder: Path, network: torch.nn.Module) -> None:
    save_arrays(
        folder, **{f"net.{name}": value.cpu().numpy() for name, value in network.state_dict().items()}
    )


def load_network(part: Part, make: Callable[[], Module]) -> Module:
    """The network that `make` returns, in eval mode, with the weights that `save_weights` wrote."""
    # A new network draws its first weights from the host's generator. Its threads would not survive a fork.
    with torch.random.fork_rng(devices=[]), torch_threads(1):
        network = make()
        network.load_state_dict({name: torch.tensor(part[f"net.{name}"]) for name in network.state_dict()})
    return network.eval()
