"""The ranker: a local pass, rounds in which the mentions vote, then the confidence in the result."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ducklink._core.arrays import Array, best_in_lists, lengths_of, reduce_lists
from ducklink._core.lists import Features, Lists
from ducklink._core.mlp import MLP
from ducklink.batch.tokenised import Spans
from ducklink.features.collective import CollectiveFeatures
from ducklink.features.context_entities import ContextMentions
from ducklink.features.local import GIVEN_SCALE
from ducklink.features.models import load_mlp, save_mlp
from ducklink.kb.store import Store
from ducklink.ranking.decision import Decision
from ducklink.ranking.given import DEFERENCE, deference
from ducklink.storage.parts import Part

ROUNDS = 2
LISTED, UNLISTED, NIL = range(3)
"""The confidence network's outputs: the entity is a candidate, is elsewhere in the KB, or is not in it."""
_SHORTLIST, _SHORTLIST_MARGIN = 32, 7.0


@dataclass
class CandidateBatch:
    """The candidates of some spans, and how they stand so far."""

    spans: Spans
    voters: ContextMentions
    lists: Lists
    rows: Array
    evidence: Features
    scores: Array | None = None

    def shortlisted(self, scores: Array) -> "CandidateBatch":
        """Without the candidates that are too far behind for the votes to save them."""
        behind = self.lists.behind(scores)
        close = np.bincount(self.lists.owners[behind > -_SHORTLIST_MARGIN], minlength=len(self.spans))
        offsets, kept = best_in_lists(scores, self.lists.offsets, np.minimum(close, _SHORTLIST))
        evidence = {name: values[kept] for name, values in self.evidence.items()}
        evidence["local_score"] = behind[kept] / 4
        return CandidateBatch(
            self.spans, self.voters, Lists(offsets), self.rows[kept], evidence, scores[kept]
        )

    def agreement(self, store: Store) -> CollectiveFeatures:
        return CollectiveFeatures(store, self.voters, self.lists, self.rows)

    def vote(self, agreement: CollectiveFeatures) -> None:
        """Renew the evidence from the other mentions, with the scores as they stand."""
        assert self.scores is not None
        matches = [self.evidence[name] for name in ("fuller_ends", "fuller_initials", "short_form")]
        matches += [self.evidence["similarity"] ** 2, self.evidence.get("label_share", matches[0])]
        matches += [0.7 * self.evidence[name] for name in ("acronym", "contraction", "derived")]
        self.evidence |= agreement.evidence(self.lists.softmax(self.scores), np.maximum.reduce(matches))

    def defer(self) -> None:
        """Lean toward the heaviest of the caller's candidates."""
        assert self.scores is not None
        if (log_weights := GIVEN_SCALE * self.evidence["given_prior"]).any():
            self.evidence[DEFERENCE] = deference(self.lists, self.spans.sections, self.scores, log_weights)
            self.scores = self.scores + self.evidence[DEFERENCE]

    def leaders(self) -> tuple[Array, Features]:
        """The spans that have candidates, and the evidence for each one's best."""
        assert self.scores is not None
        offsets, best = best_in_lists(self.scores, self.lists.offsets, 1)
        logs = self.lists.log_softmax(self.scores)
        doubt = -reduce_lists(np.add, np.exp(logs) * logs, self.lists.offsets)
        contested = lengths_of(offsets).nonzero()[0]
        evidence = {name: values[best] for name, values in self.evidence.items()}
        return contested, evidence | {"share": np.exp(logs[best]), "doubt": doubt[contested] / 2}


@dataclass(frozen=True)
class Ranker:
    local: MLP
    rounds: tuple[MLP, ...]
    confidence: MLP

    @classmethod
    def load(cls, part: Part) -> "Ranker":
        rounds = tuple(load_mlp(part, f"round{number}") for number in range(ROUNDS))
        return cls(load_mlp(part, "local"), rounds, load_mlp(part, "confidence"))

    def save(self, folder: Path) -> None:
        save_mlp(folder, "local", self.local)
        save_mlp(folder, "confidence", self.confidence)
        for number, network in enumerate(self.rounds):
            save_mlp(folder, f"round{number}", network)

    def rank(self, store: Store, contest: CandidateBatch) -> CandidateBatch:
        contest = contest.shortlisted(self.local(contest.evidence)[:, 0])
        agreement = contest.agreement(store)
        for network in self.rounds:
            contest.vote(agreement)
            contest.scores = network(contest.evidence)[:, 0]
        contest.defer()
        return contest

    def decide(self, ranked: CandidateBatch) -> Decision:
        assert ranked.scores is not None
        contested, evidence = ranked.leaders()
        outcomes = np.zeros((len(ranked.spans), 3), np.float32)
        outcomes[:, NIL] = 1
        logits = self.confidence(evidence).ravel()
        outcomes[contested] = Lists(np.arange(0, len(logits) + 1, 3)).softmax(logits).reshape(-1, 3)
        probabilities = ranked.lists.softmax(ranked.scores) * outcomes[ranked.lists.owners, LISTED]
        return Decision.sorted(ranked.lists.offsets, ranked.rows, probabilities, outcomes[:, NIL])
