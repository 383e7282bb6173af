"""Train the default method: remember the labels, fit the ranker on what it has not seen, calibrate on dev."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ducklink._core import progress
from ducklink.errors import InputError
from ducklink.features.registry import BI_ENCODER, CANDIDATE_FEATURES, FAMILIES, LABELS, in_families
from ducklink.methods.hybrid.biencoders import Biencoders
from ducklink.methods.hybrid.few_labels import remember_only
from ducklink.methods.hybrid.fitting import (
    PARTIAL_NIL_WEIGHT,
    RankerSettings,
    RankingExamples,
    calibrate,
    fit_ranker,
    ranking_examples,
)
from ducklink.methods.hybrid.method import Hybrid
from ducklink.ranking.ranker import Ranker
from ducklink.records import Document
from ducklink.training.detector import train_detector
from ducklink.training.examples import read_examples
from ducklink.training.folds import split_by_topic
from ducklink.training.job import Job
from ducklink.training.labelled import describe_held_out
from ducklink.training.memory import Memory, remember, save_memory, summarise, unseen
from ducklink.training.optimiser import OptimiserSettings

_PLENTY_OF_MENTIONS, _LEAST_TRUST = 1000, 0.4
_WIDTH = 64
_HIDDEN_ENTITIES = 0.3
_LEAST_PARTIAL_WEIGHT = 0.2


@dataclass(frozen=True)
class Settings:
    folds: int = 4
    """The ranker sees each document with labels and a bi-encoder learnt from the other folds only."""
    ranker_mentions: int = 120_000
    """The ranker is fitted on a sample of about this size. Aliases and priors come from all labels."""
    refit_mentions: int = 500
    """With fewer labelled mentions than this, the networks stay as they are."""
    biencoder_mentions: int = 1000
    """With fewer labelled mentions than this, no bi-encoder is trained."""
    linear_prior: float = 8.0
    hidden_prior: float = 12.0
    """How firmly the ranker holds to the weights that it starts with."""
    steps: int = 3000
    without: tuple[str, ...] = ()
    """Families of features to leave out."""

    def __post_init__(self) -> None:
        if unknown := set(self.without) - set(FAMILIES):
            raise InputError(
                f"{unknown.pop()!r} is no family of features. Choose from {', '.join(FAMILIES)}."
            )
        if self.folds < 2 or min(self.ranker_mentions, self.steps) < 1:
            raise InputError("folds must be 2 or more, and ranker_mentions and steps 1 or more.")

    def of_ranker(self, plenty: float) -> RankerSettings:
        ranking = OptimiserSettings(self.linear_prior / plenty, self.hidden_prior / plenty, self.steps)
        confidence = OptimiserSettings(self.linear_prior, self.hidden_prior, self.steps // 2)
        return RankerSettings(ranking, confidence, self.without, _WIDTH)


PRESETS = {"default": Settings()}


@dataclass(frozen=True)
class TrainingData:
    """What the ranker is fitted on, and what it will be served with."""

    method: Hybrid
    """With the ranker that fitting starts from."""
    examples: list[RankingExamples]
    memory: Memory
    notes: list[str]


def train(job: Job) -> list[str]:
    settings, rng = job.settings(PRESETS), np.random.default_rng(job.seed)
    if not job.train:
        from ducklink.methods.hybrid.from_kb import train_from_kb

        return train_from_kb(job)
    if not _is_enough_to_refit(job, settings):
        return remember_only(job, settings.without)
    data = gather(job, settings, rng)
    method = fit(job, data, settings, rng)
    method.ranker.save(job.draft.new_part("ranker"))
    memory = remember(job.store, job.learnt) if job.held_out else data.memory
    save_memory(job.draft.new_part("labels"), job.store, memory)
    return describe_held_out(job.dev if job.held_out else []) + data.notes + train_detector(job, method)


def _is_enough_to_refit(job: Job, settings: Settings) -> bool:
    mentions = sum(len(document.mentions or ()) for document in job.learnt)
    return mentions >= min(settings.refit_mentions, settings.biencoder_mentions)


def gather(job: Job, settings: Settings, rng: np.random.Generator) -> TrainingData:
    with progress.task("Reading the labels"):
        memory = remember(job.store, job.train)
    biencoders = Biencoders(job, settings.biencoder_mentions, wanted=BI_ENCODER not in settings.without)
    scorer = biencoders.fit(job.train)
    start = _starting_ranker(job, settings, scored=scorer is not None)
    examples = []
    for number, fold in enumerate(split_by_topic(job.store, job.train, settings.folds, rng)):
        # Every bi-encoder here descends from the inherited one, and knows its documents too well.
        fresh = fold if biencoders.inherited is None else unseen(job.store, fold)
        if not fresh:
            continue
        held = set(map(id, fresh))
        others = [document for document in job.train if id(document) not in held]
        shown = _with_entities_hidden(memory.without(fresh), rng)
        method = Hybrid.trained(start, summarise(job.store, shown), biencoders.fit(others, number))
        with progress.task(f"Computing features, fold {number + 1}"):
            examples += _examples(
                job, method, _sample(fresh, settings.ranker_mentions // settings.folds, rng)
            )
    return TrainingData(
        Hybrid.trained(start, summarise(job.store, memory), scorer), examples, memory, biencoders.notes
    )


def _with_entities_hidden(memory: Memory, rng: np.random.Generator) -> Memory:
    """Or the ranker would learn that an entity without labels is hardly ever the answer."""
    rows = np.unique(memory.rows[memory.rows >= 0])
    return memory.take(~np.isin(memory.rows, rows[rng.random(len(rows)) < _HIDDEN_ENTITIES]))


def fit(job: Job, data: TrainingData, settings: Settings, rng: np.random.Generator) -> Hybrid:
    ranker, fitting = data.method.ranker, settings.of_ranker(_plenty(job))
    if data.examples:
        ranker = fit_ranker(ranker, data.examples, fitting, rng)
    dev = _examples(job, data.method, _sample(job.dev, settings.ranker_mentions // 4, rng))
    return replace(data.method, ranker=calibrate(ranker, dev, rng))


def _plenty(job: Job) -> float:
    """Under 1 where the labels are so few that they tell more about their own documents than about others."""
    return min(sum(len(document.mentions or ()) for document in job.train) / _PLENTY_OF_MENTIONS, 1) or 1


def _starting_ranker(job: Job, settings: Settings, *, scored: bool) -> Ranker:
    """The linker's ranker, in which labels and a bi-encoder count before any label has weighed them."""
    without = {*settings.without, *([] if scored else [BI_ENCODER])}
    start = Ranker.load(job.store.snapshot.parts["ranker"])
    trust = max(_plenty(job), _LEAST_TRUST)
    new = {name: CANDIDATE_FEATURES[name] for name in in_families(CANDIDATE_FEATURES, [LABELS, BI_ENCODER])}
    weights = {name: f.weight * (trust if f.family == LABELS else 1) for name, f in new.items() if f.weight}
    local, *rounds = start.passes
    confidence = start.confidence.with_inputs({name: f.listed for name, f in new.items() if f.listed})
    start = Ranker((local.with_inputs(weights), *rounds), confidence)
    return start.changed(lambda model: model.without_inputs(in_families(model.inputs, without)))


def _sample(documents: Sequence[Document], mentions: int, rng: np.random.Generator) -> list[Document]:
    order = rng.permutation(len(documents))
    sizes = np.cumsum([len(documents[place].mentions or ()) for place in order])
    return [documents[place] for place in np.sort(order[: np.searchsorted(sizes, mentions) + 1])]


def _partial_weight(documents: Sequence[Document]) -> float:
    """Partly marked text is plentiful and follows others' conventions. It should not drown the rest."""
    complete, partial = (
        sum(len(d.mentions or ()) for d in documents if d.partial is kind) for kind in (False, True)
    )
    return float(np.clip(complete / partial, _LEAST_PARTIAL_WEIGHT, 1)) if complete and partial else 1.0


def _examples(job: Job, method: Hybrid, documents: Sequence[Document]) -> list[RankingExamples]:
    """Candidates are always the linker's own. The lists that documents bring give further examples."""
    store, weight = job.store, _partial_weight(job.train)
    listed = [
        replace(document, mentions=mentions)
        for document in documents
        if (mentions := [m for m in document.mentions or () if m.candidates])
    ]
    partial = read_examples(store, [d for d in documents if d.partial])
    return [
        *ranking_examples(method, read_examples(store, [d for d in documents if not d.partial])),
        *ranking_examples(method, partial, weight=weight, nil_weight=PARTIAL_NIL_WEIGHT / weight),
        *ranking_examples(method, read_examples(store, listed, given=True), weight=0.5, nil_weight=0),
    ]
