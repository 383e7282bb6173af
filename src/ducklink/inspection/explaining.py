"""Link a document while watching the ranker, and make the case for each candidate."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ducklink.batch.tokenised import TokenisedBatch
from ducklink.inspection.attribution import Trace, by_family
from ducklink.inspection.boxes import Boxes
from ducklink.inspection.connections import Connections
from ducklink.inspection.findings import DETECTOR, LABEL, Case, Explanation
from ducklink.inspection.nil import why_nil
from ducklink.inspection.objections import Objections
from ducklink.inspection.omissions import Omission
from ducklink.inspection.overrides import Overrides
from ducklink.inspection.reasons import Reasoner
from ducklink.methods.hybrid.method import Hybrid
from ducklink.pipeline import LinkOptions, Pipeline
from ducklink.ranking.candidate_batch import CandidateBatch
from ducklink.ranking.ranker import Ranker, Unranked
from ducklink.records import Document, Link, Mention

Span = tuple[int, int]

_BOXES = 5
_ROUNDING = 1e-4


@dataclass(frozen=True)
class _Recorder(Ranker):
    """A ranker that remembers what it was shown, so that the explanation is of the very run that answered."""

    traces: dict[Span, Trace] = field(default_factory=dict)

    def rank(self, unranked: Unranked) -> CandidateBatch:
        ranked, spans = super().rank(unranked), unranked.mentions.spans
        for number, span in enumerate(zip(spans.starts.tolist(), spans.ends.tolist(), strict=True)):
            self.traces[span] = Trace(Ranker(self.passes, self.confidence), unranked.batch, ranked, number)
        return ranked


def explain(
    pipeline: Pipeline, document: Document, options: LinkOptions, focus: Span | None
) -> Iterator[Explanation]:
    """Explain every link, or only the one at `focus`, which joins the others if it is not among them."""
    store = pipeline.store
    traces: dict[Span, Trace] = {}
    watched = pipeline
    if isinstance(method := pipeline.method, Hybrid):
        recorder = _Recorder(method.ranker.passes, method.ranker.confidence)
        watched, traces = replace(pipeline, method=replace(method, ranker=recorder)), recorder.traces
    # More than asked for: the answer needs a rival, and NIL may take a place.
    asked = replace(options, top_k=options.top_k + 2)
    [links] = watched.link([document], asked)
    tokenised, objections, omitted = TokenisedBatch([document.text], store), Objections(store), None
    overrides = Overrides(pipeline, tokenised)
    if focus is not None and focus not in ((link.start, link.end) for link in links):
        widened = _with_span(document, links, focus)
        if document.mentions is None:
            omitted = overrides.by_rule(focus, raw=True) or overrides.with_labels(
                focus, Omission(pipeline, tokenised, focus, links, options).verdict(objections)
            )
        document, [links] = widened, watched.link([widened], asked)
    connections, boxes = Connections(store), Boxes(store)
    reasoner = Reasoner(tokenised, links, connections)
    spans = [(link.start, link.end) for link in links]
    for place in range(len(links)) if focus is None else [spans.index(focus)]:
        link, trace = links[place], traces.get(spans[place])
        scores = {
            store.row(other.entity): other.score for other in link.alternatives if other.entity is not None
        }
        cases = {row: Case(connections.named(row), scores[row]) for row in list(scores)[: options.top_k]}
        for row, case in cases.items():
            case.reasons = overrides.reasons(spans[place], row)
            if trace is not None:
                case.reasons += reasoner.reasons(place, row)
                last_word = LABEL if overrides.has_precedents(spans[place]) else DETECTOR
                _weigh(case, row, scores, trace, connections, last_word)
        near = boxes.near_mention(document.text, *spans[place], _BOXES)
        given = None if document.mentions is None else document.mentions[place]
        nil = None
        if link.entity is None:
            nil = overrides.by_rule(spans[place], raw=False) or overrides.with_labels(
                spans[place], why_nil(pipeline, link, given, trace, options, objections)
            )
        yield Explanation(replace(link, alternatives=()), list(cases.values()), near, omitted, nil)


def _weigh(
    case: Case, row: int, scores: dict[int, float], trace: Trace, connections: Connections, last_word: str
) -> None:
    if (rival := next((other for other in scores if other != row), None)) is None:
        return
    is_ranked = trace.has(row) and trace.has(rival)
    case.rival, case.inputs = connections.named(rival), trace.gap(row, rival) if is_ranked else {}
    case.evidence = by_family(case.inputs)
    # Precedents, or in raw text the detector, have the last word on the scores.
    if scores[row] > 0 and scores[rival] > 0:
        moved = math.log(scores[row] / scores[rival]) - (trace.log_odds(row, rival) if is_ranked else 0)
        if abs(moved) > _ROUNDING:
            case.evidence[last_word] = case.evidence.get(last_word, 0) + moved
            case.inputs[last_word] = moved


def _with_span(document: Document, links: list[Link], span: Span) -> Document:
    """With `span` as a given mention, beside those of its mentions that do not overlap it."""
    start, end = span
    mentions = document.mentions or [Mention(link.start, link.end) for link in links]
    apart = [mention for mention in mentions if mention.end <= start or mention.start >= end]
    return Document(document.text, [*apart, Mention(start, end)])
