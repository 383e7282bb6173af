"""Why some words of a raw text were not linked: follow them through the detector to where they were lost."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from ducklink._core.lists import Features
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.inspection.findings import Cause, Verdict
from ducklink.inspection.objections import Objections
from ducklink.mentions.candidate_spans import CandidateSpans
from ducklink.mentions.detector import PROPOSED
from ducklink.mentions.markup import in_markup
from ducklink.mentions.selection import Scored
from ducklink.pipeline import LinkOptions, Pipeline
from ducklink.ranking.decision import Finder
from ducklink.records import Link

_ALIKE = 0.3
"""A name of lower `similarity` has hardly anything in common with the words."""
_CLEAR = 0.8
"""Nothing that weighs against a span this likely is worth telling."""


class Omission:
    """One span of the only text of `tokenised`, which is not among the text's `links`."""

    def __init__(
        self,
        pipeline: Pipeline,
        tokenised: TokenisedBatch,
        span: tuple[int, int],
        links: Sequence[Link],
        options: LinkOptions,
    ) -> None:
        self._pipeline, self._tokenised, self._links, self._options = pipeline, tokenised, links, options
        self._start, self._end = span
        self._span = tokenised.spans(np.zeros(1, np.int64), np.array([self._start]), np.array([self._end]))
        self._first, self._last = int(self._span.firsts[0]), int(self._span.lasts[0])

    def verdict(self, objections: Objections) -> Verdict:
        overlap = self._overlapping_link()
        if isinstance(self._pipeline.method, Finder):
            return overlap or Verdict(
                Cause.DOUBTFUL_SPAN, "The method finds the mentions itself, and did not choose these words."
            )
        if (found := self._run()) is None:
            return overlap or self._never_considered()
        run, features = found
        detector = self._pipeline.detector
        likelihood = float(expit(detector.span_odds(features)[0]))
        against = objections.to_span(detector, features) if likelihood < _CLEAR else []
        opinion = f"The detector gives these words a chance of {likelihood:.2f} of mentioning an entity"
        if overlap:
            return Verdict(Cause.OVERLAP, f"{overlap.text} {opinion}.", likelihood, against)
        proposals = detector.propose(self._tokenised, self._options.threshold).mentions
        touching = proposals.take(
            np.flatnonzero((proposals.firsts < self._last) & (proposals.lasts > self._first))
        )
        if self._first in touching.firsts and self._last in touching.lasts and len(touching.firsts) == 1:
            cause, text = self._unconfirmed(proposals, opinion)
        elif len(touching.firsts) and likelihood >= PROPOSED:
            rival = self._tokenised.surfaces(touching.spans(self._tokenised))[0]
            cause = Cause.OVERLAP
            text = f"They lost to “{rival}”, which overlaps them, and then got no link itself. {opinion}."
        elif not run.named["namesakes"][0] and run.match["similarity"][0] < _ALIKE:
            return Verdict(Cause.NO_NAME, _NO_NAME, likelihood)
        else:
            cause, text = Cause.DOUBTFUL_SPAN, f"{opinion}, too little to choose one for them."
        return Verdict(cause, text, likelihood, against)

    def _overlapping_link(self) -> Verdict | None:
        for link in self._links:
            if link.entity is not None and link.start < self._end and link.end > self._start:
                text = f"They lost to “{link.text}”, which overlaps them and is linked to {link.name}."
                return Verdict(Cause.OVERLAP, text)
        return None

    def _run(self) -> tuple[CandidateSpans, Features] | None:
        """The candidate span that has just these words, with its features."""
        if self._first < self._last and not self._cuts_word():
            for runs, features in self._pipeline.detector.survey(self._tokenised):
                if (place := runs.find(np.array([[self._first, self._last]])))[0] >= 0:
                    return runs.take(place), {name: values[place] for name, values in features.items()}
        return None

    def _cuts_word(self) -> bool:
        words = self._tokenised.words
        return bool(words.starts[self._first] < self._start or words.ends[self._last - 1] > self._end)

    def _never_considered(self) -> Verdict:
        if self._first == self._last or self._cuts_word():
            return Verdict(Cause.NOT_PROSE, "A mention is one or more whole words, and this is not.")
        if in_markup(self._tokenised)[self._first : self._last].any():
            return Verdict(Cause.NOT_PROSE, "They stand inside a URL, an e-mail address or a tag.")
        spelt = np.concatenate(self._tokenised.matches)[:, :2]
        if (spelt == (self._first, self._last)).all(axis=1).any():
            return Verdict(
                Cause.DOUBTFUL_SPAN,
                "A name of the KB has these letters, but written like this they are everyday words or loose "
                "letters, which are never taken for a mention.",
            )
        return Verdict(Cause.NO_NAME, _NO_NAME)

    def _unconfirmed(self, proposals: Scored, opinion: str) -> tuple[Cause, str]:
        """The span was put to the method, together with all the other `proposals`."""
        pipeline, options = self._pipeline, self._options
        for answers in pipeline.detector.answers(self._tokenised, proposals, pipeline.method, options.types):
            spans, decision = pipeline.detector.confirm(answers, 0)
            for place in self._places(spans):
                best = decision.offsets[place]
                [name] = pipeline.store.values("name", decision.rows[best : best + 1])
                return Cause.LOW_SCORE, (
                    f"Their link to {name} scores {decision.probabilities[best]:.2f}, below the threshold of "
                    f"{options.threshold:g}. {opinion}, and if they do, the chance that it is this one is "
                    f"{answers.decision.probabilities[best]:.2f}."
                )
        return Cause.NO_NAME, f"{no_candidate(options)} {opinion}."

    def _places(self, spans: Spans) -> list[int]:
        return np.flatnonzero((spans.firsts == self._first) & (spans.lasts == self._last)).tolist()


_NO_NAME = "No name of the KB is like these words. If they do name an entity, add them as its alias."


def no_candidate(options: LinkOptions) -> str:
    wanted = f" of the type {' or '.join(options.types)}" if options.types else " of the KB"
    return f"No entity{wanted} has a name like these words."
