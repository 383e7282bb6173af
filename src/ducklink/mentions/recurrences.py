"""Where labelled names recur in raw text, and how their precedents vote on each being a mention."""

from functools import cached_property

import numpy as np

from ducklink._core.arrays import Array, places_in
from ducklink._core.lists import Features
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.kb.precedents import NIL, REJECTED, IndexedPrecedents
from ducklink.mentions.candidate_spans import CandidateSpans, span_keys, sums
from ducklink.mentions.casing import FUNCTION_WORD
from ducklink.mentions.markup import in_markup
from ducklink.mentions.selection import Scored
from ducklink.ranking.analogy import analogies, bearing
from ducklink.ranking.decision import Decision
from ducklink.text.words import LOWER

_FOR, _AGAINST, _NIL = "votes_for", "votes_against", "votes_nil"
_MENTION_VOTE, _REJECTED_VOTE, _UNMARKED_VOTE = 2.0, 3.0, 1.0
"""What one document's label counts for by its name alone. The detector counts for 1."""
_DISTINCT, _STEEPNESS = 0.9, 3
"""A word in lower case that is this rare is marked by its name alone. "Control" takes several labels."""
_INSIDE_WORD = 0.2
"""What is left of a label that cuts a word, which is often a slip of the mouse."""
_RUNS_AT_ONCE = 4000
_UNSEEN_ODDS = -8.0
"""The log odds of a run that the detector never considered."""


class Watched:
    """Some runs, sorted, and what the detector makes of each, be it too doubtful to propose."""

    def __init__(self, tokenised: TokenisedBatch, firsts: Array, lasts: Array) -> None:
        places = np.column_stack([tokenised.words.starts[firsts], tokenised.words.ends[lasts - 1]])
        features = {"span_odds": np.full(len(firsts), _UNSEEN_ODDS, np.float32)}
        self.runs = Scored(firsts, lasts, places, np.zeros(len(firsts)), features)

    def note(self, surveyed: CandidateSpans, chances: Array, features: Features) -> None:
        found = surveyed.find(np.column_stack([self.runs.firsts, self.runs.lasts]))
        own, theirs = np.flatnonzero(found >= 0), found[found >= 0]
        self.runs.places[own], self.runs.chances[own] = surveyed.places[theirs], chances[theirs]
        for name, values in features.items():
            self.runs.features.setdefault(name, np.zeros(len(found), values.dtype))[own] = values[theirs]


class Recurrences(Watched):
    """The runs of a batch that have precedents."""

    def __init__(self, indexed: IndexedPrecedents, tokenised: TokenisedBatch) -> None:
        super().__init__(tokenised, *indexed.names.scan(tokenised.phrases))
        self._indexed, self._tokenised = indexed, tokenised

    def among_mentions(self, mentions: Scored, least: float) -> Scored:
        """`mentions` and these runs, each with its votes, and with the chance by which it competes."""
        runs = self._voted
        votes_for, against, nil = (runs.features[name] for name in (_FOR, _AGAINST, _NIL))
        chances = (runs.chances + votes_for + nil) / (1 + votes_for + nil + against)
        # A rejected run keeps its place, or its pieces would be linked instead. It yields only to a label.
        wanted = np.flatnonzero(votes_for + nil > against)
        covered = np.zeros(len(self._tokenised.words.starts) + 1)
        np.add.at(covered, runs.firsts[wanted], 1)
        np.add.at(covered, runs.lasts[wanted], -1)
        contested = sums(covered.cumsum(), runs.firsts, runs.lasts) > 0
        chances = np.where(contested, chances, np.maximum(chances, runs.chances))
        # What the labels vouch for is a name like the KB's own, and does not fall back on its pieces.
        runs.features["named"] = np.maximum(runs.features["named"], votes_for + nil > np.maximum(against, 1))
        none = np.zeros(len(mentions.firsts))
        mentions = mentions._replace(features=mentions.features | {_FOR: none, _AGAINST: none, _NIL: none})
        return _replacing(mentions, runs._replace(chances=chances), least)

    def among_names(self, names: Scored, least: float) -> Scored:
        """The likely `names`, without the rejected ones and with those labelled NIL."""
        runs = self._voted
        against, nil = runs.features[_AGAINST], runs.features[_NIL]
        chances = np.append(names.chances, 0)[places_in(span_keys(names), span_keys(runs))]
        return _replacing(names, runs._replace(chances=(chances + nil) / (1 + nil + against)), least)

    @cached_property
    def _voted(self) -> Scored:
        """Some runs at a time, since each is paired with every precedent of its name."""
        distinctness, count = self._distinctness(), len(self.runs.firsts)
        parts = np.split(np.arange(count), range(_RUNS_AT_ONCE, count, _RUNS_AT_ONCE))
        return Scored.join([self._vote(self.runs.take(part), distinctness[part]) for part in parts])

    def _vote(self, runs: Scored, distinctness: Array) -> Scored:
        tokenised, precedents = self._tokenised, self._indexed.precedents
        owners, members, outcomes, by_name, by_context, by_topic = analogies(
            self._indexed, tokenised, spans_of(tokenised, runs)
        )
        rows, here, there = outcomes["row"], runs.chances[owners], outcomes["span_chance"]
        carried = np.where(
            rows >= NIL,
            _MENTION_VOTE * bearing(here, there) * distinctness[owners],
            np.where(rows == REJECTED, _REJECTED_VOTE, _UNMARKED_VOTE) * bearing(1 - here, 1 - there),
        )
        # Where the labels disagree on a name, the name alone says little.
        marked = np.bincount(owners, by_name * (rows >= 0))[owners] / (
            np.bincount(owners, by_name)[owners] + 1e-9
        )
        carried *= np.where(rows >= 0, marked, 1)
        carried *= np.where((precedents.occurrences["margins"][members] < 0).any(axis=1), _INSIDE_WORD, 1)
        votes = by_name * carried * np.where(rows >= NIL, by_topic, 1) + by_context
        excluded = tokenised.store.excluded()[1][rows.clip(0)]
        kinds = {_FOR: (rows >= 0) & ~excluded, _AGAINST: rows < NIL, _NIL: rows == NIL}
        totals = {name: np.bincount(owners, votes * kind, len(runs.firsts)) for name, kind in kinds.items()}

        order = np.lexsort((-votes * (rows >= NIL), owners))
        for pair in order[np.unique(owners[order], return_index=True)[1]].tolist():
            if rows[pair] >= NIL:
                margins = precedents.occurrences["margins"][members[pair]].tolist()
                if any(margins) or votes[pair] > 1:
                    self._place(runs, owners[pair], precedents.surface(members[pair]), *margins)
        return runs._replace(features=runs.features | totals)

    def _distinctness(self) -> Array:
        """Near 0 for everyday words in lower case and inside addresses: there only the context can tell."""
        tokenised, runs = self._tokenised, self.runs
        rarities = np.where(tokenised.words.shapes == LOWER, tokenised.rarities[:, 0], 1)
        telling = sums(
            ((rarities - FUNCTION_WORD) / (_DISTINCT - FUNCTION_WORD)).clip(0.02, 1), runs.firsts, runs.lasts
        )
        return np.minimum(telling, 1) ** _STEEPNESS * (
            sums(in_markup(tokenised), runs.firsts, runs.lasts) == 0
        )

    def _place(self, runs: Scored, run: int, name: str, before: int, after: int) -> None:
        """Give a run the very edges that its precedent was marked with, if the text has the same there."""
        words = self._tokenised.words
        start, end = words.starts[runs.firsts[run]], words.ends[runs.lasts[run] - 1]
        text = words.text_starts.searchsorted(start, side="right") - 1
        origin = words.text_starts[text]
        written = self._tokenised.texts[text][
            max(start - max(before, 0) - origin, 0) : end + max(after, 0) - origin
        ]
        if written.casefold() == name.casefold():
            runs.places[run] = start - before, end + after


def confirmed(chances: Array, features: Features, decision: Decision | None = None) -> Array:
    """The networks' `chances` for some proposals, with the precedents' votes if they have any.

    With a `decision`, the chances are of the span and its first candidate both being right.
    """
    if _FOR not in features:
        return chances
    entity = 1 if decision is None else decision.probabilities[decision.offsets[:-1]]
    # The decision has already heard the votes for NIL, and the network may not believe it.
    chances = np.where(features[_NIL] > 0, np.minimum(chances, entity), chances)
    return (chances + features[_FOR] * entity) / (1 + features[_FOR] + features[_AGAINST])


def spans_of(tokenised: TokenisedBatch, runs: Scored) -> Spans:
    """Of runs that may overlap."""
    texts = tokenised.words.offsets.searchsorted(runs.firsts, side="right") - 1
    return tokenised.spans(texts, *(runs.places.T - tokenised.words.text_starts[texts]))


def _replacing(runs: Scored, others: Scored, least: float) -> Scored:
    """In order, with those of `others` whose chance is at least `least` in place of the same runs."""
    kept = runs.take(np.flatnonzero(places_in(span_keys(others), span_keys(runs)) < 0))
    every = Scored.join([kept, others.take(np.flatnonzero(others.chances >= least))])
    return every.take(span_keys(every).argsort())
