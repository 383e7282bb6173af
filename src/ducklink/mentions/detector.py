"""Find the spans worth linking in raw text: propose them, let a method choose entities, then confirm."""

from collections.abc import Iterator, Sequence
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
from ducklink.kb.precedents import IndexedPrecedents, load_precedents
from ducklink.kb.store import Store
from ducklink.mentions.candidate_spans import CandidateSpans
from ducklink.mentions.confirmation import choice_features
from ducklink.mentions.crf import CRF
from ducklink.mentions.features import is_term
from ducklink.mentions.kb_statistics import KBStatistics, kb_statistics
from ducklink.mentions.lookup import Source, sources_of
from ducklink.mentions.recurrences import Recurrences, Watched, confirmed
from ducklink.mentions.selection import Scored, heaviest_disjoint
from ducklink.mentions.survey import survey
from ducklink.ranking.decision import Decision, Method
from ducklink.records import DEFAULT_MIN_SCORE
from ducklink.storage.parts import Part, save_arrays

PROPOSED = 0.1
"""A span at least this likely to be a mention is put to the method."""
_TERM_ODDS = 1.0
_MODELS = ("spans", "links", "proper_names")
_PASSED_ON = (
    *("span_odds", "named", "as_written", "one_word", "final_stop", "short_form", "kb_small", "coordinated"),
    *("first_capital", "plain", "rarity"),
)
"""What confirmation sees of a span's features. It is little, so that it stays right when spans are learnt."""


class Proposals(NamedTuple):
    """What the detector makes of a batch before any entity is chosen."""

    mentions: Scored
    """By their chance of mentioning an entity of the KB. See `Scored.with_fallbacks` for which overlap."""
    names: Scored | None
    """If asked for, the runs that are likely to be names at all. They may overlap."""


class Answers(NamedTuple):
    """Proposals that have a candidate, with the method's decision and the features of its first choice."""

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
    proper_names: MLP
    """Whether a run of words is a proper name, be it in the KB or not."""
    names: NameIndex | None = None
    """The names that labels have marked."""
    crf: CRF | None = None
    precedents: IndexedPrecedents | None = None
    trust_in_terms: float = 0.45
    """How far a doubted term of the KB is pulled up toward `_TERM_ODDS`, until labels have taught spans."""

    @classmethod
    def load(cls, store: Store, part: Part | None = None) -> "Detector":
        """The linker's own detector, or the one in `part`."""
        part = part or store.snapshot.parts["detector"]
        spans, links, proper_names = (load_mlp(part, name, SPAN_FEATURES) for name in _MODELS)
        names = part.group("names", NameIndex) if "names.entities" in part else None
        crf = part.group("tagger", CRF) if "tagger.sparse" in part else None
        return cls(kb_statistics(store), spans, links, proper_names, names, crf, load_precedents(store))

    def save(self, folder: Path) -> None:
        for name, model in zip(_MODELS, (self.spans, self.links, self.proper_names), strict=True):
            save_mlp(folder, name, model, SPAN_FEATURES)
        if self.names is not None:
            save_arrays(folder, names=self.names)
        if self.crf is not None:
            save_arrays(folder, tagger=self.crf)

    def survey(self, tokenised: TokenisedBatch) -> Iterator[tuple[CandidateSpans, Features]]:
        """Every run that might be a mention, with its features, some passages at a time."""
        return survey(tokenised, self.statistics, self._sources(tokenised.store), self.crf)

    def span_odds(self, features: Features) -> Array:
        """The log odds of each run being a mention.

        Corpora differ in which terms they mark, so on an unfamiliar KB the network may doubt them all.
        """
        log_odds = odds(self.spans, features)
        if self.crf is None:
            log_odds += self.trust_in_terms * is_term(features) * np.maximum(_TERM_ODDS - log_odds, 0)
        return log_odds

    def propose(
        self, tokenised: TokenisedBatch, min_score: float = DEFAULT_MIN_SCORE, *, unknown: bool = False
    ) -> Proposals:
        """Score the candidate spans of a batch that has at least one word."""
        if self.precedents is None:
            mentions, names = self.score(tokenised, min_score, unknown=unknown)
            return Proposals(mentions.with_fallbacks(tokenised.sections), names)
        recurrences = Recurrences(self.precedents, tokenised)
        mentions, names = self.score(tokenised, min_score, unknown=unknown, watched=recurrences)
        mentions = recurrences.among_mentions(mentions, _least(min_score))
        return Proposals(
            mentions.with_fallbacks(tokenised.sections),
            names and recurrences.among_names(names, max(min_score, PROPOSED)),
        )

    def score(
        self,
        tokenised: TokenisedBatch,
        min_score: float,
        *,
        unknown: bool = False,
        watched: Watched | None = None,
    ) -> Proposals:
        """As `propose`, by the networks alone, and with mentions that may still overlap."""
        mentions, names = [], []
        for runs, features in self.survey(tokenised):
            features["span_odds"] = self.span_odds(features)
            passed_on = {name: features[name] for name in _PASSED_ON}
            likelihoods = _logistic(features["span_odds"])
            mentions.append(Scored.of(runs, likelihoods, passed_on, _least(min_score)))
            if watched is not None:
                watched.note(runs, likelihoods, passed_on)
            if unknown:
                # Labels show what this user takes for a name, which need not be a proper one.
                chances = np.maximum(chance(self.proper_names, features), features.get("tagged", 0))
                names.append(Scored.of(runs, chances, {"named": features["named"]}, max(min_score, PROPOSED)))
        return Proposals(Scored.join(mentions), Scored.join(names) if unknown else None)

    def answers(
        self, tokenised: TokenisedBatch, mentions: Scored, method: Method, types: tuple[str, ...] = ()
    ) -> Iterator[Answers]:
        """Put the proposed `mentions` to `method`, some sections at a time."""
        spans = mentions.spans(tokenised)
        queries = make_queries(tokenised, spans)
        for part in slices_of_sections(spans):
            decision = method.decide(tokenised, spans[part], queries[part], types)
            answered = lengths_of(decision.offsets).nonzero()[0]
            decision, places = decision.take(answered), part.start + answered
            asked = [queries[place] for place in places.tolist()]
            features = choice_features(tokenised.store, self._sources(tokenised.store), asked, decision)
            features |= {name: values[places] for name, values in mentions.features.items()}
            yield Answers(spans[places], decision, features)

    def confirm(
        self, answers: Answers, min_score: float = DEFAULT_MIN_SCORE, *, nil: bool = True
    ) -> tuple[Spans, Decision]:
        """The spans to output. Their probabilities now allow for the span itself being wrong.

        Without `nil`, a span that is likely to be a mention is kept however doubtful its entity.
        """
        spans, decision, features = answers
        chances = confirmed(chance(self.links, features), features, decision)
        probabilities = _allowing_for(chances, decision.probabilities, decision.offsets)
        chances = probabilities[decision.offsets[:-1]]
        wanted = (
            chances if nil else np.maximum(chances, confirmed(_logistic(features["span_odds"]), features))
        )
        kept = heaviest_disjoint(spans.firsts, spans.lasts, wanted.astype(np.float64) ** 2)
        kept = (kept & (wanted >= min_score)).nonzero()[0]
        return spans[kept], decision._replace(probabilities=probabilities).take(kept)

    def _sources(self, store: Store) -> Sequence[Source]:
        return sources_of(store, self.names)


def _least(min_score: float) -> float:
    """Doubtful spans are proposed only to a caller who wants doubtful links."""
    return max(min(PROPOSED, min_score), 0.01)


def odds(model: MLP, features: Features) -> Array:
    """The log odds of "yes", from a model whose outputs are "no" and "yes"."""
    outputs = model(features)
    return outputs[:, 1] - outputs[:, 0]


def chance(model: MLP, features: Features) -> Array:
    return _logistic(odds(model, features))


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
