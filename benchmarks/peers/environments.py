"""An environment of its own for each peer, and processes that run in it on one core."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.peers.systems import System

_ROOT = Path(__file__).parents[2]
_THREAD_POOLS = "OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "RAYON"
_SETTINGS = {f"{pool}_NUM_THREADS": "1" for pool in _THREAD_POOLS} | {
    "POLARS_MAX_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "",  # A load time must not include compiling the libraries.
}


class RunError(Exception):
    """A system could not be installed, built or run."""


def interpreter(system: System, work: Path) -> Path:
    """The Python that has the system, which is installed first if need be."""
    if not system.requirements:
        return Path(sys.executable)
    folder = work / "environments" / system.name
    python, receipt, wanted = folder / "bin" / "python", folder / "wanted.txt", "\n".join(system.requirements)
    if not receipt.exists() or receipt.read_text() != wanted:
        uv, log = [sys.executable, "-m", "uv"], work / "logs" / f"{system.name}-install.log"
        _run([*uv, "venv", "--clear", "--python", sys.executable, folder], log)
        _run([*uv, "pip", "install", "--python", python, *system.requirements], log)
        receipt.write_text(wanted)
    return python


def run_worker(system: System, work: Path, core: int, name: str, order: dict[str, object]) -> None:
    """Have `benchmarks.peers.worker` carry out `order` in a new process."""
    command = [interpreter(system, work), "-m", "benchmarks.peers.worker"]
    homes = {"PYSTOW_HOME": str(work / "homes"), "ADEFT_HOME": str(work / "homes")}  # gilda makes them.
    order = order | {"module": system.module, "core": core, "started": time.monotonic()}
    _run([*command, json.dumps(order, default=str)], work / "logs" / f"{name}.log", _SETTINGS | homes)


def _run(command: list[str | Path], log: Path, settings: dict[str, str] | None = None) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    environment = os.environ | (settings or {})
    with log.open("w") as output:
        status = subprocess.run(command, cwd=_ROOT, env=environment, stdout=output, stderr=output).returncode
    if status:
        raise RunError(f"It ended with status {status}. See {log}.")
