"""What a command costs, from the start of its process to its end."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

DUCKLINK = Path(sys.executable).with_name("ducklink")
# Bytecode is cached as on a user's machine, whatever this shell says.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    """Of all its threads and children."""
    megabytes: float
    """Its peak resident memory, mapped files included."""


def cost_of(*command: object, **variables: str) -> Cost:
    """It starts from a small process between: Linux counts a parent's peak memory as its child's too."""
    between = [sys.executable, __file__, *map(str, command)]
    done = subprocess.run(between, capture_output=True, text=True, env=ENVIRONMENT | variables, check=False)
    if done.returncode:
        raise SystemExit(f"{str(command)[:500]} failed:\n{done.stderr}")
    return Cost(*json.loads(done.stdout))


def _run(command: list[str]) -> Cost:
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"Exit status {os.waitstatus_to_exitcode(status)}.")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


if __name__ == "__main__":
    print(json.dumps(_run(sys.argv[1:])))
