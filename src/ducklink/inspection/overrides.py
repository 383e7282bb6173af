"""The rules and the labels that bear on a span, in words."""

import numpy as np

from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.inspection.findings import LABEL, RULE, Cause, Reason, Verdict
from ducklink.kb.precedents import NIL, REJECTED, UNMARKED
from ducklink.mentions.rulings import Ruling
from ducklink.pipeline import Pipeline
from ducklink.ranking.analogy import analogies

_NEGATIVE = {NIL: "labelled NIL", REJECTED: "rejected", UNMARKED: "left unmarked"}


class Overrides:
    """For spans of the only text of `tokenised`."""

    def __init__(self, pipeline: Pipeline, tokenised: TokenisedBatch) -> None:
        self._tokenised, self._precedents = tokenised, pipeline.detector.precedents
        self._rulings = pipeline.rulebook.rulings(tokenised) if pipeline.rulebook else {}

    def reasons(self, span: tuple[int, int], row: int) -> list[Reason]:
        """What speaks for the entity at `row`, and which rivals a rule has taken out."""
        ruling, reasons = self._ruling(span), []
        if ruling is not None:
            rules = [ruling.always[1]] if ruling.always and ruling.always[0] == row else []
            reasons += [Reason(RULE, str(rule)) for rule in (*rules, *ruling.barred.values())]
        if labelled := self._labelled(span, row):
            reasons.append(Reason(LABEL, f"these words were labelled with it {labelled}"))
        return reasons

    def has_precedents(self, span: tuple[int, int]) -> bool:
        return (
            self._precedents is not None
            and len(analogies(self._precedents, self._tokenised, self._spans(span)).spans) > 0
        )

    def by_rule(self, span: tuple[int, int], *, raw: bool) -> Verdict | None:
        """Why a rule leaves the span without a link. In `raw` text, one on longer words covers it too."""
        around = [r for r in self._rulings.values() if raw and r.start <= span[0] and span[1] <= r.end]
        own = self._ruling(span)
        rules = [r.silenced for r in (own, *around) if r and r.silenced] or (own and [*own.barred.values()])
        return Verdict(Cause.RULE, f"A rule says that {rules[0]}.") if rules else None

    def with_labels(self, span: tuple[int, int], verdict: Verdict) -> Verdict:
        """`verdict`, after the labels that speak against a link."""
        said = [f"{what} {times}" for row, what in _NEGATIVE.items() if (times := self._labelled(span, row))]
        if not said:
            return verdict
        text = f"In training, these words were {' and '.join(said)}. {verdict.text}"
        return Verdict(verdict.cause, text, verdict.chance, verdict.against)

    def _ruling(self, span: tuple[int, int]) -> Ruling | None:
        spans = self._spans(span)
        return self._rulings.get((int(spans.firsts[0]), int(spans.lasts[0])))

    def _labelled(self, span: tuple[int, int], row: int) -> str:
        if self._precedents is None:
            return ""
        found = analogies(self._precedents, self._tokenised, self._spans(span))
        own = found.outcomes["row"] == row
        if not own.any():
            return ""
        times = "once" if own.sum() == 1 else "several times"
        return f"{times}, in a like context" if found.by_context[own].max() > 1 else times

    def _spans(self, span: tuple[int, int]) -> Spans:
        return self._tokenised.spans(np.zeros(1, np.int64), np.array(span[:1]), np.array(span[1:]))
