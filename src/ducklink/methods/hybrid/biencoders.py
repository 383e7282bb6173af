"""Bi-encoders for the ranker: one for the linker, and one for each fold, trained without that fold."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec

from ducklink.encoders.scorer import ROLE, Scorer, load_scorer
from ducklink.methods.hybrid.method import scorer_of
from ducklink.records import Document
from ducklink.storage.parts import Part
from ducklink.training.biencoder.settings import Settings, Stage, Static, Types
from ducklink.training.job import Job

FOR_HYBRID = Settings(
    static=Static(dim=64, wired=0, hidden=128),
    types=Types(weight=1.0, margin=3.0, negatives=32, relations=150, facts=50, extra_entities=64),
    first=Stage(priors=2, drawn=2),
    second=Stage(priors=1, drawn=1, mined=2, alpha=0.5, rate=1.5e-3),
    third=Stage(epochs=0),
    fine_tuning=Stage(epochs=2, priors=2, drawn=2, mined=3, alpha=1.0, rate=1e-3),
    weight_decay=0.05,
    beside_prior=True,
)
"""The bi-encoder whose score is a feature of the ranker. It can be small: other features compare names."""


class Biencoders:
    """Trains them. With too few labels or without torch, the source linker's, if any, is used as it is."""

    def __init__(self, job: Job, min_mentions: int, *, wanted: bool) -> None:
        self._job = job
        self.inherited = scorer_of(job.store) if wanted else None
        self.notes = _reasons_not_to_train(job, min_mentions) if wanted else []
        self._prepared = None
        if wanted and not self.notes:
            from ducklink.training.biencoder.fitting import prepare_static

            self._prepared = prepare_static(
                replace(job, dev=[d for d in job.dev if not d.partial] or job.dev), job.train, FOR_HYBRID
            )
        elif self.inherited is None:
            job.draft.drop(ROLE)

    def fit(self, documents: Sequence[Document], fold: int | None = None) -> Scorer | None:
        """Train on `documents`. Without `fold` this is the linker's own, and goes into its folder."""
        if self._prepared is None or not documents:
            return self.inherited
        from ducklink.training.biencoder.fitting import fit_static

        job, name = self._job, "all" if fold is None else f"fold {fold + 1}"
        folder = job.draft.new_part(ROLE) if fold is None else job.checkpoints / f"{ROLE} of {name}"
        complete = [document for document in documents if not document.partial]
        # As in the paper: train on everything, then fine-tune on the fully labelled documents.
        fine_tune_on = complete if len(complete) < len(documents) else ()
        fit_static(
            job,
            documents,
            folder,
            FOR_HYBRID,
            fine_tune_on=fine_tune_on,
            prepared=self._prepared,
            name=name,
            precompute=fold is None,
        )
        return load_scorer(job.store, Part(folder))


def _reasons_not_to_train(job: Job, min_mentions: int) -> list[str]:
    if not (find_spec("torch") and find_spec("accelerate")):
        return [
            "Only the ranker was fitted. To train the bi-encoder too, in a clone run: pip install '.[train]'"
        ]
    if sum(len(document.mentions or ()) for document in job.train) < min_mentions:
        return [f"Only the ranker was fitted: the bi-encoder needs {min_mentions:,} labelled mentions."]
    return []
