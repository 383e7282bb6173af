"""Find the spans worth linking in raw text: propose them, let a method choose entities, then confirm."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, lengths_of
from ducklink._core.kernels import kernel
from ducklink._core.lists import Features
from ducklink._core.mlp import MLP
from ducklink.batch.splitting import slices_of_sections
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import make_queries
from ducklink.features.models import load_mlp, save_mlp
from ducklink.features.registry import SPAN_FEATURES
from ducklink.kb.names import NameIndex
from ducklink.kb.store import Store
from ducklink.mentions.candidate_spans import CandidateSpans, find_runs
from ducklink.mentions.casing import read_casing
from ducklink.mentions.confirmation import choice_features
from ducklink.mentions.crf import CRF, tag
from ducklink.mentions.crf_inputs import crf_inputs
from ducklink.mentions.features import span_features
from ducklink.mentions.kb_statistics import KBStatistics, kb_statistics
from ducklink.mentions.lookup import Source
from ducklink.mentions.short_forms import find_short_forms
from ducklink.ranking.decision import Decision, Method
from ducklink.storage.parts import Part, save_arrays

PROPOSED = 0.08
"""A span at least this likely to be a mention is put to the method."""
CONFIRMED = 0.35
"""A link at least this likely to be right is output. F1 peaks where this is about half of it."""
_PASSED_ON = ("span_odds", "named", "as_written", "one_word", "final_stop", "short_form", "kb_small")
"""What confirmation sees of a span's evidence. It is little, so that it stays right when spans are learnt."""


class Proposals(NamedTuple):
    """Spans that do not overlap, in order."""

    spans: Spans
    features: Features


class Answers(NamedTuple):
    """Proposals that have a candidate, with the method's decision and the evidence for its first choice."""

    spans: Spans
    decision: Decision
    features: Features


@dataclass(frozen=True)
class Detector:
    statistics: KBStatistics
    spans: MLP
    """Whether a run of words mentions an entity of the KB."""
    links: MLP
    """Whether a span and its entity are both right."""
    names: NameIndex | None = None
    """The names that labels have marked."""
    crf: CRF | None = None

    @classmethod
    def load(cls, store: Store, part: Part | None = None) -> "Detector":
        """The linker's own detector, or the one in `part`."""
        part = part or store.snapshot.parts["detector"]
        return cls(
            kb_statistics(store),
            load_mlp(part, "spans", SPAN_FEATURES),
            load_mlp(part, "links", SPAN_FEATURES),
            part.group("names", NameIndex) if "names.entities" in part else None,
            part.group("tagger", CRF) if "tagger.sparse" in part else None,
        )

    def save(self, folder: Path) -> None:
        save_mlp(folder, "spans", self.spans, SPAN_FEATURES)
        save_mlp(folder, "links", self.links, SPAN_FEATURES)
        if self.names is not None:
            save_arrays(folder, names=self.names)
        if self.crf is not None:
            save_arrays(folder, tagger=self.crf)

    def survey(self, tokenised: TokenisedBatch) -> tuple[CandidateSpans, Features]:
        """Every run that might be a mention, with its evidence."""
        casing, short_forms = read_casing(tokenised), find_short_forms(tokenised)
        lattice = tag(self.crf, crf_inputs(tokenised, casing, short_forms)) if self.crf else None
        suggested = lattice.suggestions() if lattice else np.empty((0, 2), np.int64)
        runs = find_runs(tokenised, casing, self._sources(tokenised.store), suggested, short_forms)
        features = span_features(tokenised, casing, self.statistics, runs)
        return runs, features | (lattice.features(runs) if lattice else {})

    def propose(self, tokenised: TokenisedBatch) -> Proposals:
        runs, features = self.survey(tokenised)
        features["span_odds"] = odds(self.spans, features)
        chances = _logistic(features["span_odds"])
        likely = np.flatnonzero(chances >= PROPOSED)
        firsts, lasts = runs.firsts[likely], runs.lasts[likely]
        # By length, so that a name is not lost to its own pieces; squared, so that a long shot loses to them.
        chosen = likely[_heaviest_disjoint(firsts, lasts, chances[likely] ** 2 * (lasts - firsts))]
        texts = np.searchsorted(tokenised.words.offsets, runs.firsts[chosen], side="right") - 1
        starts, ends = runs.places[chosen].T - tokenised.words.text_starts[texts]
        # Two neighbours may both lay claim to a mark between them.
        starts[1:] = np.maximum(starts[1:], np.where(texts[1:] == texts[:-1], ends[:-1], 0))
        passed_on = {name: features[name][chosen] for name in _PASSED_ON}
        return Proposals(tokenised.spans(texts, starts, ends), passed_on)

    def answers(
        self, tokenised: TokenisedBatch, method: Method, types: tuple[str, ...] = ()
    ) -> Iterator[Answers]:
        """Put the proposals to `method`, some sections at a time."""
        if not len(tokenised.words.starts):
            return
        spans, features = self.propose(tokenised)
        queries = make_queries(tokenised, spans)
        for part in slices_of_sections(spans):
            decision = method.decide(tokenised, spans[part], queries[part], types)
            contested = lengths_of(decision.offsets).nonzero()[0]
            decision, places = decision.take(contested), part.start + contested
            asked = [queries[place] for place in places.tolist()]
            chosen = choice_features(tokenised.store, self._sources(tokenised.store), asked, decision)
            yield Answers(
                spans[places], decision, {name: values[places] for name, values in features.items()} | chosen
            )

    def confirm(self, answers: Answers, *, nil: bool = True) -> tuple[Spans, Decision]:
        """The spans to output. Their probabilities now allow for the span itself being wrong.

        Without `nil`, a span that is likely to be a mention is kept however doubtful its entity.
        """
        spans, decision, features = answers
        probabilities = _allowing_for(chance(self.links, features), decision.probabilities, decision.offsets)
        chances = probabilities[decision.offsets[:-1]]
        wanted = chances if nil else np.maximum(chances, _logistic(features["span_odds"]))
        kept = (wanted >= CONFIRMED).nonzero()[0]
        return spans[kept], decision._replace(probabilities=probabilities).take(kept)

    def _sources(self, store: Store) -> list[Source]:
        excluded = store.excluded()
        sources = [
            Source(segment.names, mask) for segment, mask in zip(store.segments, excluded, strict=False)
        ]
        return sources if self.names is None else [*sources, Source(self.names, excluded[1], learnt=True)]


def odds(network: MLP, features: Features) -> Array:
    """The log odds of "yes", from a network whose outputs are "no" and "yes"."""
    outputs = network(features)
    return outputs[:, 1] - outputs[:, 0]


def chance(network: MLP, features: Features) -> Array:
    return _logistic(odds(network, features))


def _logistic(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-log_odds.astype(np.float64), 30)))


@kernel
def _allowing_for(chances: Array, probabilities: Array, offsets: Array) -> Array:
    """Rescale each span's probabilities, given the chance that both it and its first candidate are right."""
    rescaled = np.empty(len(probabilities))
    for span in range(len(chances)):
        start, end = offsets[span], offsets[span + 1]
        first, rest, squares = np.float64(probabilities[start]), 0.0, 1e-60
        for pair in range(start, end):
            rest += probabilities[pair] * (pair > start)
            squares += np.float64(probabilities[pair]) ** 2
        # However sure the span is, one of n level candidates is right only once in n times.
        rescaled[start] = chance = min(chances[span], first**2 / squares)
        # The other candidates shrink if that is what it takes for all to add up to at most 1.
        factor = min(chance / max(first, 1e-30), (1 - chance) / max(rest, 1e-30))
        for pair in range(start + 1, end):
            rescaled[pair] = probabilities[pair] * factor
    return rescaled


@kernel
def _heaviest_disjoint(firsts: Array, lasts: Array, weights: Array) -> Array:
    """Of runs sorted by first word, those that do not overlap and weigh most together."""
    count = len(firsts)
    following, best = np.searchsorted(firsts, lasts), np.zeros(count + 1, np.int64)
    taken = np.zeros(count, np.bool_)
    for run in range(count - 1, -1, -1):
        # Whole numbers, so that the choice does not depend on the sum of what follows in the batch.
        total = np.int64(weights[run] * 1e6) + best[following[run]]
        taken[run], best[run] = total >= best[run + 1], max(total, best[run + 1])
    free = 0
    for run in range(count):
        taken[run] &= run >= free
        if taken[run]:
            free = following[run]
    return taken
