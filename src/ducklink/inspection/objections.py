"""Which features weigh most against a span or a candidate, compared with clear mentions of the same KB."""

from functools import cached_property

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.lists import Features
from ducklink._core.mlp import MLP
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import make_queries
from ducklink.features.registry import CANDIDATE_FEATURES, SPAN_FEATURES, Registry
from ducklink.inspection.attribution import mean_slopes
from ducklink.inspection.findings import Objection
from ducklink.kb.store import Store
from ducklink.mentions.detector import Detector
from ducklink.methods.hybrid.method import Hybrid
from ducklink.ranking import confidence

_SAMPLE, _CLEAREST = 48, 16
_BEFORE, _AFTER = "They also wrote about ", " in that report."
_MOST, _LEAST_WEIGHT = 4, 0.25


class Objections:
    """The clear mentions are a fixed sample of the KB's own names, each in a plain sentence."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def to_span(self, detector: Detector, features: Features) -> list[Objection]:
        """Against the one run that `features` describes being a mention."""
        return _weightiest(detector.spans, np.array([-1, 1]), features, self._runs(detector), SPAN_FEATURES)

    def to_candidate(self, method: Hybrid, features: Features) -> list[Objection]:
        """For NIL, against the best candidate of one mention, whose `confidence_inputs` are `features`."""
        tokenised, spans = self._clear
        ranked = method.ranker.rank(method.candidates(tokenised, spans, make_queries(tokenised, spans)))
        contrast = np.zeros(len(confidence.OUTCOMES))
        contrast[[confidence.LISTED, confidence.NIL]] = 1, -1
        clear = confidence.confidence_inputs(ranked)[1]
        return _weightiest(method.ranker.confidence, contrast, features, clear, CANDIDATE_FEATURES)

    def _runs(self, detector: Detector) -> Features:
        (tokenised, spans), parts = self._clear, []
        for runs, features in detector.survey(tokenised):
            places = runs.find(np.column_stack([spans.firsts, spans.lasts]))
            parts.append(detector.spans.matrix(features)[:, places[places >= 0]])
        return dict(zip(detector.spans.inputs, np.hstack(parts), strict=True))

    @cached_property
    def _clear(self) -> tuple[TokenisedBatch, Spans]:
        store = self._store
        rows = np.unique(np.linspace(0, store.rows - 1, _SAMPLE).astype(np.int64))
        rows = rows[~store.excluded()[1][rows]]
        names = [name.partition(" (")[0] for name in store.values("name", rows) if name] or ["Name"]
        tokenised = TokenisedBatch([f"{_BEFORE}{name}{_AFTER}" for name in names], store)
        starts = np.full(len(names), len(_BEFORE))
        return tokenised, tokenised.spans(
            np.arange(len(names)), starts, starts + np.array([*map(len, names)])
        )


def _weightiest(
    model: MLP, contrast: Array, features: Features, clear: Features, registry: Registry
) -> list[Objection]:
    """Integrated gradients of `outputs @ contrast`, averaged over the clearest examples as baselines."""
    own = model.matrix(features).astype(np.float64)[:, 0]
    clearest = np.argsort(-model(clear) @ contrast, kind="stable")[:_CLEAREST]
    baselines = model.matrix(clear).astype(np.float64).T[clearest]
    if not len(baselines):
        return []
    weights = np.mean([mean_slopes(model, start, own, contrast) * (own - start) for start in baselines], 0)
    objections = []
    for place in np.argsort(weights)[:_MOST].tolist():
        if weights[place] < -_LEAST_WEIGHT:
            name, state = model.inputs[place], _state(own[place], baselines[:, place])
            objections.append(Objection(name, f"{state}: {registry[name].means}", float(weights[place])))
    return objections


def _state(value: float, usual: Array) -> str:
    if np.isin([value, *usual], (0, 1)).all():
        return "yes" if value else "no"
    return "high" if value > usual.mean() else "low"
