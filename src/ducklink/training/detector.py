"""Teach the mention detector which spans this user marks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ducklink._core import progress
from ducklink._core.progress import counted
from ducklink.features.registry import SPAN_FEATURES
from ducklink.kb.store import Store
from ducklink.mentions.crf import CRF
from ducklink.mentions.detector import Detector, chance
from ducklink.ranking.decision import Method
from ducklink.records import DEFAULT_MIN_SCORE, Document
from ducklink.training import detector_examples as ex
from ducklink.training.detector_crf import fit_crf, read_tagged
from ducklink.training.detector_names import NameCounts, count_names, index_counts, load_counts, save_counts
from ducklink.training.examples import gold_rows, with_unlabelled
from ducklink.training.job import Job
from ducklink.training.optimiser import OptimiserSettings

MAX_CHARACTERS = 8_000_000
"""Of more complete text than this, a sample teaches the tagger and the networks. All of it gives names."""
_MAX_DEV_CHARACTERS = 1_000_000
_FOLDS = 4
_RECASED = 0.12
_NAMES_SHOWN = 0.6
"""The span network learns with only this share of the marked names, or it would never meet an unknown one."""
_TRUST_IN_CRF = {"tagged": -SPAN_FEATURES["tagged"].weight}
"""How much a tagged span takes from the output "no" before any labels have been weighed."""
_SPAN_FITTING = OptimiserSettings(linear_prior=25, hidden_prior=300, steps=2500, batch=512, rate=0.006)
_LINK_FITTING = OptimiserSettings(linear_prior=10, hidden_prior=30, steps=600, batch=512, rate=0.006)


def train_detector(job: Job, method: Method) -> list[str]:
    """Write the part "detector". `method` has been trained on `job.train`, so it is only run on `job.dev`."""
    if not job.train:
        return []
    store, rng = job.store, np.random.default_rng(job.seed)
    earlier = load_counts(store.snapshot.parts["detector"])
    counts = earlier + count_names(store, job.train)
    start = replace(Detector.load(store), names=index_counts(store, counts), precedents=None)
    train = _complete(job.train, MAX_CHARACTERS, rng)
    dev = _complete(job.dev, _MAX_DEV_CHARACTERS, rng)
    known = counted(len({name for name, _ in counts}), "names")
    lines = [f"Mention detection knows {known} from the labels."]
    detector = start
    if sum(bool(d.mentions) and any(map(str.isalnum, d.text)) for d in train) > 1:
        detector = _learn_spans(store, start, train, counts, rng)
        lines += [f"It learnt which spans to mark from {len(train):,} documents that are not partial."]
    if (mentions := np.count_nonzero(np.diff(gold_rows(store, dev).offsets))) > 0:
        detector, line = _tune(store, method, start, detector, dev, int(mentions), rng)
        lines += [line]
    if job.held_out:
        counts += count_names(store, job.dev)
        detector = replace(detector, names=index_counts(store, counts))
    folder = job.draft.new_part("detector")
    detector.save(folder)
    save_counts(folder, counts)
    return lines


def _complete(documents: Sequence[Document], characters: int, rng: np.random.Generator) -> list[Document]:
    """The documents whose unmarked text holds no mention, shuffled, up to about so many characters."""
    order = rng.permutation(len(documents))
    shuffled = [with_unlabelled(documents[place]) for place in order if not documents[place].partial]
    return shuffled[: np.searchsorted(np.cumsum([len(d.text) for d in shuffled]), characters) + 1]


def _learn_spans(
    store: Store, start: Detector, documents: list[Document], counts: NameCounts, rng: np.random.Generator
) -> Detector:
    """The span network sees each document as a new one: through a tagger and names that have not met it."""
    folds = [documents[fold::_FOLDS] for fold in range(min(_FOLDS, len(documents)))]
    widened = [fold + ex.recased(fold, _RECASED, rng) for fold in folds]
    tagged = [read_tagged(store, fold) for fold in widened]
    before, examples = start.crf or CRF.blank(), []
    with progress.task("Learning to find mentions", len(folds) + 1) as advance:
        for held, fold in enumerate(folds):
            others = [part for number, parts in enumerate(tagged) if number != held for part in parts]
            names = index_counts(store, _thinned(counts - count_names(store, fold), rng))
            blind = replace(start, names=names, crf=fit_crf(before, others, rng))
            examples += [ex.span_examples(blind, part, rng) for part in ex.read_marked(store, widened[held])]
            advance(1)
        crf = fit_crf(before, [part for parts in tagged for part in parts], rng)
        spans = ex.fit(start.spans.with_inputs(_TRUST_IN_CRF), ex.joined(examples), _SPAN_FITTING, rng)
    return replace(start, crf=crf, spans=spans)


def _thinned(counts: NameCounts, rng: np.random.Generator) -> NameCounts:
    shown = rng.random(len(counts)) < _NAMES_SHOWN
    return Counter(dict(compress(sorted(counts.items()), shown)))


def _tune(
    store: Store,
    method: Method,
    start: Detector,
    learnt: Detector,
    dev: list[Document],
    mentions: int,
    rng: np.random.Generator,
) -> tuple[Detector, str]:
    """Calibrate on `dev`, and go back to the earlier spans if the learnt ones are clearly worse there."""
    marked = list(ex.read_marked(store, dev))

    def calibrated(detector: Detector) -> tuple[Detector, float]:
        parts = [examples for part in marked for examples in ex.link_examples(detector, method, part)]
        if not parts:
            return detector, 0.0
        examples = ex.joined(parts)
        links = ex.fit(detector.links, examples, _LINK_FITTING, rng)
        output = chance(links, examples.features) >= DEFAULT_MIN_SCORE
        return replace(detector, links=links), 200 * examples.right[output].sum() / (output.sum() + mentions)

    detector, f1 = calibrated(learnt)
    if learnt is not start:
        fallback, earlier_f1 = calibrated(start)
        # About one standard error.
        if earlier_f1 > f1 + 40 / np.sqrt(mentions):
            return (
                fallback,
                f"Those spans did worse on dev (F1 {f1:.1f}, not {earlier_f1:.1f}) and are not used.",
            )
    return detector, f"On the dev documents as raw text, F1 is {f1:.1f}."
