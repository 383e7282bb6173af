"""The processes that `accelerate launch` starts. All of them train, and the first writes the linker."""

import atexit
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from ducklink._core.threads import usable_cores
from ducklink.errors import InputError, require_extra

if TYPE_CHECKING:
    from accelerate import PartialState

_WORLD_SIZE_VARIABLES = ("WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE")
"""Where accelerate looks for the number of processes."""
_TIMEOUT = timedelta(hours=6)
"""The first process learns entity vectors and the detector alone, for longer than torch would wait."""

_LOCK = Lock()
_own_blocks: list["PartialState"] = []


def join() -> "PartialState":
    """Connect to the other processes, if there are any. Nothing may use accelerate before this."""
    require_extra("train", "torch", "accelerate")
    import torch
    from accelerate import PartialState
    from accelerate.utils import parse_flag_from_env

    if PartialState._shared_state:
        return PartialState()
    # Processes without a GPU join each other only if accelerate is told so here.
    on_cpu = parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.cuda.is_available()
    state = PartialState(cpu=on_cpu, timeout=_TIMEOUT)
    if _are_several():
        atexit.register(state.destroy_process_group)
    return state


@contextmanager
def joined() -> Iterator["PartialState"]:
    """`join` for a block, after which the host may set accelerate up in its own way.

    accelerate's settings are global and final. If ours were the first, the last block to end clears them.
    """
    require_extra("train", "torch", "accelerate")
    from accelerate.state import AcceleratorState, PartialState

    with _LOCK:
        is_ours = bool(_own_blocks) or not (PartialState._shared_state or _are_several())
        state = join()
        if is_ours:
            _own_blocks.append(state)
    try:
        yield state
    finally:
        with _LOCK:
            if is_ours:
                _own_blocks.pop()
            if is_ours and not _own_blocks:
                AcceleratorState._reset_state(reset_partial_state=True)


def _are_several() -> bool:
    """Read from the environment, because a lone process may lack torch."""
    return any(int(os.environ.get(name) or 1) > 1 for name in _WORLD_SIZE_VARIABLES)


def is_first_process() -> bool:
    """Whether this is the main process, or the only one."""
    return not _are_several() or join().is_main_process


def share_of_cores() -> int:
    """The machine's cores divided among its processes."""
    return max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE") or 1))


def wait_for_all() -> None:
    """A barrier across the processes."""
    if _are_several():
        join().wait_for_everyone()


def require_shared(checkpoints: Path) -> None:
    """Raise in every process unless all see the first one's `checkpoints`, named after its inputs."""
    if not _are_several():
        return
    state, token = join(), secrets.randbits(62)
    import torch
    from accelerate.utils import broadcast, gather

    if state.is_main_process:
        (checkpoints / f"run-{token}").touch()
    token = int(broadcast(torch.tensor([token], device=state.device)))
    seen = gather(torch.tensor([int((checkpoints / f"run-{token}").exists())], device=state.device)).tolist()
    if state.is_main_process:
        (checkpoints / f"run-{token}").unlink()
    if not all(seen):
        raise InputError(
            f"Process {seen.index(0)} does not share the first one's run. Put --out on a file system that "
            "every node sees, and give each the same linker, labels and options."
        )
