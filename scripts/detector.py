"""Fit the mention detector that comes with ducklink, on top of the shipped ranker.

With --held-out, also write a detector for each family of worlds, fitted without it, for `benchmarks.worlds`.
That folder must already hold the rankers of `scripts.ranker --held-out`.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.lists import Features
from ducklink._core.mlp import MLP
from ducklink.batch.splitting import batches
from ducklink.batch.tokenised import Spans
from ducklink.features.registry import SPAN_FEATURES
from ducklink.mentions.candidate_spans import CandidateSpans, span_keys
from ducklink.mentions.detector import Detector
from ducklink.mentions.kb_statistics import kb_statistics
from ducklink.methods.hybrid.method import Hybrid
from ducklink.ranking.ranker import Ranker
from ducklink.storage.parts import Part
from ducklink.training import detector_examples as ex
from ducklink.training.optimiser import OptimiserSettings
from ducklink.weights import SHIPPED
from scripts.detector_data import DetectorData, Source
from scripts.worlds import WORLDS, Worlds


class Shape(NamedTuple):
    """Of a network and its fitting."""

    bias: float
    units: int
    fitting: OptimiserSettings


SPANS = Shape(
    -2.0, 40, OptimiserSettings(linear_prior=5, hidden_prior=8, steps=14_000, batch=1024, rate=0.01)
)
LINKS = Shape(0.0, 16, OptimiserSettings(linear_prior=20, hidden_prior=30, steps=2500, batch=512))
NAMES = Shape(-2.0, 24, OptimiserSettings(linear_prior=5, hidden_prior=20, steps=3000, batch=512))
WEIGHT_A_WORLD = 3000
MEMBERS, SWAPPED = 3, 0.02
"""Single fits differ by points on a new KB, so several are averaged, each with some of its inputs swapped."""
_NOISE = {"kb_small": 0.15, "kb_lower_case": 0.05, "kb_ordinary": 0.08, "kb_concepts": 0.15}
_BLANK = MLP.linear([{}, {}], width=1)


class Gathered(NamedTuple):
    source: Source
    marked: list[ex.Marked]
    spans: ex.BinaryExamples
    names: ex.BinaryExamples | None
    scale: float
    """What one example counts for."""


def detector_for(source: Source, spans: MLP = _BLANK, links: MLP = _BLANK, names: MLP = _BLANK) -> Detector:
    return Detector(kb_statistics(source.store), spans, links, names, trust_in_terms=0)


def _may_be_mentions(runs: CandidateSpans, features: Features, marked: Spans) -> Array:
    """The names of the KB that nothing speaks against, away from what is marked."""
    against = features["in_compound"] + features["before_in_identifier"] + features["after_in_identifier"]
    against += (features["miscased"] > 0.5) + features["miscased_symbol"] + features["lacks_ending"]
    is_name = (
        features["named"] & (against == 0) & (features["inside_name"] < 0.4) & (features["rarity"] > -0.3)
    )
    reach = np.maximum.accumulate(np.append(0, marked.lasts))[marked.firsts.searchsorted(runs.lasts)]
    return (is_name | features["plain"] & (against == 0) | features["code_like"]) & (reach <= runs.firsts)


def _is_famous(features: Features) -> Array:
    is_name = (features["as_written"] > 0) & (features["own_name"] > 0) & (features["plain"] > 0)
    return is_name & features["telling_capital"] & (features["prior"] > 0.55)


def gather(source: Source, rng: np.random.Generator) -> Gathered:
    documents = [document for document in source.documents if any(map(str.isalnum, document.text))]
    marked, detector = list(ex.read_marked(source.store, documents)), detector_for(source)
    of_spans, of_names = [], []
    for part, batch in zip(marked, batches(documents), strict=True):
        in_kb, every = part.spans[np.argsort(part.spans.firsts)], part.tokenised.given_spans(batch)[0]
        for runs, features in detector.survey(part.tokenised):
            weights = 1.0 - source.unmarked_names * _may_be_mentions(runs, features, in_kb)
            weights *= ~(source.unmarked_famous & _is_famous(features))
            weights = weights * ex.error_weights(runs, features, in_kb)
            of_spans.append(
                ex.thinned(
                    ex.BinaryExamples(features, np.isin(span_keys(runs), span_keys(in_kb)), weights), rng
                )
            )
            if source.every_name:
                is_name = np.isin(span_keys(runs), span_keys(every))
                of_names.append(ex.thinned(ex.BinaryExamples(features, is_name, np.ones(len(is_name))), rng))
    spans = ex.joined(of_spans)
    scale = source.weight * WEIGHT_A_WORLD / max(sum(len(part.spans) for part in marked), 1000)
    names = blurred(ex.joined(of_names), source, scale, rng) if of_names else None
    return Gathered(source, marked, blurred(spans, source, scale, rng), names, scale)


def blurred(
    examples: ex.BinaryExamples, source: Source, scale: float, rng: np.random.Generator
) -> ex.BinaryExamples:
    """With noise on the KB's statistics, so that they cannot serve to tell these few KBs apart."""
    features, right, weights = examples
    noisy = {
        name: features[name] + rng.normal(0, size, len(right))
        for name, size in _NOISE.items()
        if name in features
    }
    if "count" in features and not features["count"].any():
        noisy["count"] = features["named"] * np.maximum(rng.uniform(-2, 1, len(right)), 0)
    if source.any_size:
        noisy["kb_small"] = rng.random(len(right))
    return ex.BinaryExamples(
        features | {name: values.astype(np.float16) for name, values in noisy.items()}, right, weights * scale
    )


def link_examples(
    gathered: Gathered, spans: MLP, ranker: Ranker, rng: np.random.Generator
) -> Iterator[ex.BinaryExamples]:
    detector = detector_for(gathered.source, spans)
    parts = [
        e
        for part in gathered.marked
        for e in ex.link_examples(detector, Hybrid(ranker), part, partial=gathered.source.unmarked_names)
    ]
    if gathered.source.unmarked_famous:  # The spans that look surest are mostly those.
        parts = [part._replace(weights=part.weights * (part.features["span_odds"] < 1.5)) for part in parts]
    if parts:
        yield blurred(ex.joined(parts), gathered.source, gathered.scale, rng)


def fit_model(every: ex.BinaryExamples, shape: Shape, rng: np.random.Generator) -> MLP:
    weights = {name: SPAN_FEATURES[name].weight for name in every.features}
    sums = [dict.fromkeys(weights, 0.0), weights | {"bias": shape.bias}]
    start = MLP.linear(sums, width=shape.units, seed=int(rng.integers(1 << 30)))
    return ex.fit(start, every, shape.fitting, rng)


def swapped(examples: ex.BinaryExamples, rng: np.random.Generator) -> ex.BinaryExamples:
    """With a few values of each feature taken from other examples, so that no single one is relied on."""
    count, features = len(examples.right), {}
    for name, values in examples.features.items():
        features[name] = values.copy()
        targets, sources = rng.integers(count, size=(2, int(SWAPPED * count)))
        features[name][targets] = values[sources]
    return examples._replace(features=features)


def fit_ensemble(examples: Sequence[ex.BinaryExamples], shape: Shape, rng: np.random.Generator) -> MLP:
    """One network whose outputs are the mean of several fits'."""
    every = ex.joined(examples)
    members = [fit_model(swapped(every, rng), shape, rng) for _ in range(MEMBERS)]
    return reduce(MLP.plus, members).scaled(1 / MEMBERS)


def fit(gathered: Sequence[Gathered], ranker: Ranker, without: Sequence[str] = ()) -> Detector:
    rng = np.random.default_rng(0)
    used = [part for part in gathered if part.source.families.isdisjoint(without)]
    spans = fit_ensemble([part.spans for part in used], SPANS, rng)
    of_links = [examples for part in used for examples in link_examples(part, spans, ranker, rng)]
    links = fit_ensemble(of_links, LINKS, rng)
    # Only one family marks every proper name, so this model is never fitted without it.
    names = fit_model(ex.joined([part.names for part in gathered if part.names]), NAMES, rng)
    return detector_for(used[0].source, spans, links, names)


def main() -> None:
    parser = Worlds.parser(__doc__)
    parser.add_argument("--held-out", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    sources = DetectorData(Worlds(arguments.data, arguments.linkers), rng).sources()
    gathered = [gather(source, rng) for source in sources]
    fit(gathered, Ranker.load(Part(SHIPPED / "ranker"))).save(SHIPPED / "detector")
    families = {world.family for world in WORLDS.values() if world.running_text}
    for family in sorted(families) if arguments.held_out else ():
        folder = arguments.held_out / family
        fit(gathered, Ranker.load(Part(folder / "ranker")), [family]).save(folder / "detector")


if __name__ == "__main__":
    main()
