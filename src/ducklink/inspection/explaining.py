"""Link a document while watching the ranker, and make the case for each candidate."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace

from ducklink.batch.tokenised import TokenisedBatch
from ducklink.inspection.attribution import Trace, by_kind
from ducklink.inspection.boxes import Boxes
from ducklink.inspection.connections import Connections
from ducklink.inspection.findings import DETECTOR, Case, Explanation
from ducklink.inspection.reasons import Reasoner
from ducklink.kb.store import Store
from ducklink.methods.hybrid.method import Hybrid
from ducklink.pipeline import LinkOptions, Pipeline
from ducklink.ranking.ranker import CandidateBatch, Ranker
from ducklink.records import Document, Link, Mention

Span = tuple[int, int]

_BOXES = 5
_ROUNDING = 1e-4


@dataclass(frozen=True)
class _Recorder(Ranker):
    """A ranker that remembers what it was shown, so that the explanation is of the very run that answered."""

    hearings: dict[Span, Trace] = field(default_factory=dict)

    def rank(self, store: Store, contest: CandidateBatch) -> CandidateBatch:
        ranked = super().rank(store, contest)
        for number, span in enumerate(
            zip(ranked.spans.starts.tolist(), ranked.spans.ends.tolist(), strict=True)
        ):
            self.hearings[span] = Trace(self, contest, ranked, number)
        return ranked


def explain(
    pipeline: Pipeline, document: Document, wishes: LinkOptions, focus: Span | None
) -> Iterator[Explanation]:
    """Explain every link, or only the one at `focus`, which joins the others if it is not among them."""
    store = pipeline.store
    hearings: dict[Span, Trace] = {}
    if isinstance(method := pipeline.method, Hybrid):
        witness = _Recorder(
            **{part.name: getattr(method.ranker, part.name) for part in fields(method.ranker)}
        )
        pipeline, hearings = replace(pipeline, method=replace(method, ranker=witness)), witness.hearings
    # More than asked for: the answer needs a rival, and NIL may take a place.
    links = _links(pipeline, document, replace(wishes, top_k=wishes.top_k + 2), focus)
    ties, boxes = Connections(store), Boxes(store)
    reasoner = Reasoner(TokenisedBatch([document.text], store), links, ties)
    spans = [(link.start, link.end) for link in links]
    for place in range(len(links)) if focus is None else [spans.index(focus)]:
        link, hearing = links[place], hearings.get(spans[place])
        scores = {
            store.row(other.entity): other.score for other in link.alternatives if other.entity is not None
        }
        cases = {row: Case(ties.named(row), scores[row]) for row in list(scores)[: wishes.top_k]}
        if hearing is not None:
            for row, case in cases.items():
                case.reasons = reasoner.reasons(place, row)
                _weigh(case, row, scores, hearing, ties)
        near = boxes.near_mention(document.text, *spans[place], _BOXES)
        yield Explanation(replace(link, alternatives=()), list(cases.values()), near)


def _weigh(case: Case, row: int, scores: dict[int, float], hearing: Trace, ties: Connections) -> None:
    if (rival := next((other for other in scores if other != row), None)) is None:
        return
    case.rival, case.inputs = ties.named(rival), hearing.gap(row, rival)
    case.evidence = by_kind(case.inputs)
    # In raw text the detector has the last word on the leader's score, and the others make room for it.
    if scores[row] > 0 and scores[rival] > 0:
        moved = math.log(scores[row] / scores[rival]) - hearing.log_odds(row, rival)
        if abs(moved) > _ROUNDING:
            case.evidence[DETECTOR] = case.inputs[DETECTOR] = moved


def _links(pipeline: Pipeline, document: Document, wishes: LinkOptions, focus: Span | None) -> list[Link]:
    [links] = pipeline.link([document], wishes)
    if focus is None or focus in ((link.start, link.end) for link in links):
        return links
    start, end = focus
    mentions = document.mentions or [Mention(link.start, link.end) for link in links]
    apart = [mention for mention in mentions if mention.end <= start or mention.start >= end]
    return pipeline.link([Document(document.text, [*apart, Mention(start, end)])], wishes)[0]
