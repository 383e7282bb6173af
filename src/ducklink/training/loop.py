"""The one torch training loop. Through accelerate it runs on a CPU, a GPU or several processes."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import broadcast, send_to_device

from ducklink._core import progress
from ducklink._core.arrays import Array
from ducklink._core.native_threads import torch_threads
from ducklink.errors import InputError
from ducklink.training.checkpoints import (
    TrainerState,
    Weights,
    copy_weights,
    load_checkpoint,
    save_checkpoint,
)
from ducklink.training.job import Job
from ducklink.training.processes import join, joined

CHECKPOINT_SECONDS = 60.0

Batches = Callable[[int], Any]
"""From a batch's number to the argument of the model's `forward`. It must depend on nothing else."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    """Updates of the weights. Each takes `accumulation` batches in every process."""
    rate: float
    """The peak learning rate."""
    warmup: int = 0
    decay: bool = False
    """Whether the rate falls to zero in a straight line."""
    accumulation: int = 1
    validate_every: int | None = None
    """The weights are also validated before the first step and after the last."""
    patience: int | None = None
    """Stop after this many validations in a row with no gain."""
    weight_decay: float = 0.0
    clip: float | None = None
    """The largest norm of the gradient."""

    def factor(self, step: int) -> float:
        """The fraction of the full learning rate at a step, counted from 0."""
        rising = (step + 1) / self.warmup if self.warmup else 1.0
        falling = (self.steps - step) / max(self.steps - self.warmup, 1) if self.decay else 1.0
        return min(rising, falling, 1.0)


@contextmanager
def session(job: Job) -> Iterator[torch.device]:
    """The block in which a model is made and trained. It yields the device to train on.

    It joins the other processes, seeds torch and sets its threads. The host gets its own back afterwards.
    """
    with (
        torch_threads(job.threads),
        joined() as processes,
        torch.random.fork_rng(devices=range(torch.cuda.device_count())),
        torch.enable_grad(),
    ):
        torch.manual_seed(job.seed)
        yield processes.device


def steps_for(examples: float, batch: int, accumulation: int = 1) -> int:
    """The steps in which all processes together see this many examples."""
    return int(np.ceil(examples / (batch * accumulation * join().num_processes)))


def shuffled(count: int, size: int, seed: int) -> Callable[[int], Array]:
    """From a batch's number to its examples: epoch after epoch of `range(count)`, each in a new order."""
    size = min(size, count)

    @lru_cache(maxsize=2)
    def order(epoch: int) -> Array:
        return np.random.default_rng([seed, epoch]).permutation(count)

    def batch(number: int) -> Array:
        epoch, start = divmod(number * size, count)
        taken = order(epoch)[start : start + size]
        return taken if len(taken) == size else np.concatenate([taken, order(epoch + 1)[: size - len(taken)]])

    return batch


def fit(
    job: Job,
    name: str,
    model: torch.nn.Module,
    batches: Batches,
    schedule: Schedule,
    *,
    validate: Callable[[], float] | None = None,
    optimiser: Callable[[Iterable[torch.nn.Parameter]], torch.optim.Optimizer] | None = None,
    description: str = "Training",
) -> TrainerState:
    """Minimise the loss `model(batches(number))`, and leave the model in eval mode with its best weights.

    Call it inside `session`. It resumes from its checkpoint, if a killed run left one.

    Args:
        job: Gives the seed and the folder of checkpoints.
        name: Names this loop's checkpoint among the job's.
        model: Its whole `state_dict` is copied and saved, so register large frozen tables with
            `persistent=False`.
        batches: From a batch's number to the model's input.
        schedule: The steps, the learning rate and when to validate.
        validate: Gives the current weights a score, the higher the better.
        optimiser: Replaces AdamW. The rates of its groups replace the schedule's.
        description: For the progress bar.
    """
    loop = _Loop(job, name, model, schedule, optimiser)
    with progress.task(description, schedule.steps) as advance:
        advance(loop.state.step)
        if validate and loop.state.best_score is None and not loop.state.finished:
            loop.validate(validate)
        while not loop.state.finished:
            if loop.state.step < schedule.steps:
                loop.step(batches)
                advance(1)
            last = loop.state.step == schedule.steps
            if validate and (last or loop.state.step % (schedule.validate_every or schedule.steps) == 0):
                loop.validate(validate)
            if last or loop.state.stale_validations == schedule.patience:
                loop.finish()
            loop.save_if_due()
    loop.accelerator.unwrap_model(loop.wrapped, keep_fp32_wrapper=False).eval()
    return loop.state


class _Loop:
    def __init__(
        self,
        job: Job,
        name: str,
        model: torch.nn.Module,
        schedule: Schedule,
        optimiser: Callable[[Iterable[torch.nn.Parameter]], torch.optim.Optimizer] | None,
    ) -> None:
        # A batch need not reach every weight: one with no typed entity leaves the boxes out.
        distributed = DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
        self.accelerator = Accelerator(kwargs_handlers=[distributed])
        self.model, self.schedule, self.seed = model.to(self.accelerator.device), schedule, job.seed
        self.path = job.checkpoints / f"{name}.safetensors"
        self.trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.raw_optimiser = (
            optimiser(self.trained)
            if optimiser
            else torch.optim.AdamW(
                self.trained, schedule.rate, weight_decay=schedule.weight_decay, fused=True
            )
        )
        self.rates = [group["lr"] for group in self.raw_optimiser.param_groups]
        self.best: Weights = {}
        self.state = TrainerState()
        self.accelerator.wait_for_everyone()
        if self.path.exists():
            self.state, self.best = load_checkpoint(self.path, model, self.raw_optimiser)
            progress.note(f"Resuming {name} after step {self.state.step:,} of {schedule.steps:,}.")
        self.wrapped, self.optimiser = self.accelerator.prepare(model, self.raw_optimiser)
        self.wrapped.train()
        self.saved = time.monotonic()

    def step(self, batches: Batches) -> None:
        accelerator, schedule, step = self.accelerator, self.schedule, self.state.step
        began = time.monotonic()
        for group, rate in zip(self.raw_optimiser.param_groups, self.rates, strict=True):
            group["lr"] = rate * schedule.factor(step)
        for part in range(schedule.accumulation):
            number = (step * schedule.accumulation + part) * accelerator.num_processes
            number += accelerator.process_index
            self._seed_batch(number)
            with nullcontext() if part == schedule.accumulation - 1 else accelerator.no_sync(self.wrapped):
                loss = self.wrapped(send_to_device(batches(number), accelerator.device))
                accelerator.backward(loss / schedule.accumulation)
        if not torch.isfinite(loss):
            raise InputError(f"The loss is not finite at step {step + 1}. Lower the rate in the config.")
        if schedule.clip:
            accelerator.clip_grad_norm_(self.trained, schedule.clip)
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.state.step += 1
        self.state.seconds += time.monotonic() - began

    def _seed_batch(self, number: int) -> None:
        """Dropout follows from the batch's number, so a resumed run needs no generator's state."""
        seed = int(np.random.SeedSequence([self.seed, number]).generate_state(1)[0])
        on_cpu = self.accelerator.device.type == "cpu"
        (torch.default_generator.manual_seed if on_cpu else torch.manual_seed)(seed)

    def validate(self, validate: Callable[[], float]) -> None:
        self.model.eval()
        with torch.no_grad(), self.accelerator.autocast():
            # All processes must stop together, so all go by the first one's score.
            score = broadcast(torch.tensor([validate()], device=self.accelerator.device)).item()
        self.model.train()
        state = self.state
        best = -np.inf if state.best_score is None else state.best_score
        state.stale_validations = 0 if score > best else state.stale_validations + 1
        # A tie goes to the later weights: they have learnt what the score is too coarse to show.
        if score >= best:
            state.best_step, state.best_score, self.best = (
                state.step,
                score,
                copy_weights(self.model),
            )

    def finish(self) -> None:
        if self.best:
            self.model.load_state_dict(self.best)
        self.state.finished = True

    def save_if_due(self) -> None:
        due = self.state.finished or time.monotonic() - self.saved >= CHECKPOINT_SECONDS
        if due and self.accelerator.is_main_process:
            save_checkpoint(self.path, self.state, self.model, self.raw_optimiser, self.best)
            self.saved = time.monotonic()
