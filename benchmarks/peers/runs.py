"""Build what is missing, then run each system on each world, one process to a core."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from benchmarks.peers.environments import RunError, run_worker
from benchmarks.peers.exchange import read_json
from benchmarks.peers.systems import DUCKLINK, System
from benchmarks.peers.worker import RECEIPT

Job = TypeVar("Job")


@dataclass(frozen=True)
class Run:
    system: System
    world: str
    trained: bool
    raw_text: bool = False

    @property
    def variant(self) -> str:
        return f"{self.world}-trained" if self.trained else self.world

    @property
    def name(self) -> str:
        return f"{self.system.name}-{self.variant}{'-raw' if self.raw_text else ''}"


@dataclass
class Bench:
    work: Path
    linkers: Path
    cores: Sequence[int]
    failures: dict[str, str] = field(default_factory=dict)

    def inputs(self, world: str) -> Path:
        return self.work / "inputs" / world

    def built(self, run: Run) -> Path:
        return self.work / "built" / run.system.name / run.variant

    def build_seconds(self, run: Run) -> dict[str, float] | None:
        receipt = self.built(run) / RECEIPT
        return read_json(receipt) if receipt.exists() else None

    def build(self, runs: Sequence[Run]) -> None:
        missing = [run for run in runs if not run.raw_text and not self.build_seconds(run)]

        def build_all(system: System, core: int) -> None:
            builds = [(self.inputs(r.world), r.trained, self.built(r)) for r in missing if r.system is system]
            self._work(system, core, f"{system.name}-build", {"builds": builds})

        self._on_cores(build_all, list(dict.fromkeys(run.system for run in missing)))

    def measure(self, runs: Sequence[Run]) -> dict[Run, dict[str, Any]]:
        """What the worker reports of each run that did not fail."""
        own = [run for run in runs if run.system is DUCKLINK]
        # A build has warmed each peer's bytecode. This does so for ducklink, and for its compiled kernels.
        self._on_cores(lambda run, core: self._measure(run, core, "first"), [r for r in own if r.raw_text])
        ready = [run for run in runs if run in own or self.build_seconds(run)]
        reports = self._on_cores(self._measure, ready)
        return {run: report for run, report in zip(ready, reports, strict=True) if report}

    def _measure(self, run: Run, core: int, split: str | None = None) -> dict[str, Any] | None:
        out = self.work / "answers" / f"{run.name}.json"
        out.parent.mkdir(exist_ok=True)
        order = {
            "inputs": self.inputs(run.world),
            "folder": self.linkers / run.variant if run.system is DUCKLINK else self.built(run),
            "loader": "load_for_raw_text" if run.raw_text else "load",
            "warm_up": "short-warm-up" if run.system.sampled else "warm-up",
            "split": split or ("test-sample" if run.system.sampled else "test"),
            "out": out,
        }
        return read_json(out) if self._work(run.system, core, run.name, order) else None

    def _work(self, system: System, core: int, name: str, order: dict[str, object]) -> bool:
        print(f"{name} on core {core}", file=sys.stderr)
        try:
            run_worker(system, self.work, core, name, order)
        except RunError as error:
            self.failures[name] = str(error)
            return False
        return True

    def _on_cores(self, function: Callable[[Job, int], Any], jobs: Sequence[Job]) -> list[Any]:
        free: SimpleQueue[int] = SimpleQueue()
        for core in self.cores:
            free.put(core)

        def on_a_free_core(job: Job) -> Any:
            core = free.get()
            try:
                return function(job, core)
            finally:
                free.put(core)

        with ThreadPoolExecutor(len(self.cores)) as pool:
            return list(pool.map(on_a_free_core, jobs))
