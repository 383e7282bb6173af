"""What the graph-embedding paper's two experiments share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ducklink import Document
from ducklink._core.arrays import Array
from ducklink._core.threads import usable_cores
from ducklink.kb.store import Store
from ducklink.storage.draft import drafting
from ducklink.training.job import Job


@contextmanager
def scratch_job(store: Store, train: Sequence[Document] = (), dev: Sequence[Document] = ()) -> Iterator[Job]:
    """A job whose linker is never written: these models are trained on test sets, and serve nothing else."""
    # The labels that a trained linker remembers are no part of the experiment.
    parts = {role: part for role, part in store.snapshot.parts.items() if role != "labels"}
    store = Store(replace(store.snapshot, parts=parts))
    with TemporaryDirectory() as folder, drafting(Path(folder, "linker")) as draft:
        yield Job(store, train, dev, "default", {}, 0, usable_cores(), draft, draft.scratch)


def one_run(job: Job, name: str, seed: int) -> Job:
    """On one thread, which makes it repeatable, and with checkpoints that no other run resumes."""
    return replace(job, seed=seed, threads=1, checkpoints=job.checkpoints / f"{name}-{seed}")


def spreads(runs: Array) -> list[str]:
    """`runs` has a row a run: each column's mean and standard deviation."""
    return [f"{column.mean():.3f} ± {column.std(ddof=1):.3f}" for column in runs.T]


def print_claim(claim: str, gains: Array) -> None:
    """Whether the runs bear out a gain that the paper reports."""
    mean, error = gains.mean(), gains.std(ddof=1) / np.sqrt(len(gains))
    verdict = "holds" if mean > 0 else "does not hold"
    doubt = ", within noise" if abs(mean) < 2 * error else ""
    print(f"- {claim}: {mean:+.3f} ± {error:.3f} (standard error), {verdict}{doubt}.")
