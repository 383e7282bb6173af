"""A torch network in a linker folder, as plain arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import torch

from ducklink.storage.parts import Part, save_arrays

Module = TypeVar("Module", bound=torch.nn.Module)


def save_weights(folder: Path, network: torch.nn.Module) -> None:
    save_arrays(
        folder, **{f"net.{name}": value.cpu().numpy() for name, value in network.state_dict().items()}
    )


def load_weights(part: Part, network: Module) -> Module:
    network.load_state_dict({name: torch.tensor(part[f"net.{name}"]) for name in network.state_dict()})
    return network.eval()


@contextmanager
def one_thread() -> Iterator[None]:
    """Callers bring their own threads. torch's would round differently, and do not survive a fork."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
