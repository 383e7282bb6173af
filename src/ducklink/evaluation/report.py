"""One self-contained HTML page: figures, plots, and the errors by cause and in context."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from operator import attrgetter
from typing import Any, NamedTuple

import jinja2
import numpy as np

from ducklink.evaluation import headlines, metrics
from ducklink.evaluation.causes import Cause
from ducklink.evaluation.evaluator import Evaluable, Evaluation
from ducklink.evaluation.outcomes import Outcome
from ducklink.evaluation.summary import Figures, judged_answers
from ducklink.records import Document, Entity, Link

# Browsers crawl on far longer pages. The page says how many it leaves out.
ERRORS_SHOWN = 5000
_CONTEXT = 110
_CURVE_POINTS = 300


@dataclass(frozen=True)
class Section:
    """One file's part of the report."""

    name: str
    evaluation: Evaluation
    against: Figures | None = None


class Excerpt(NamedTuple):
    place: str
    before: str
    mention: str
    after: str


def render_report(linker: Evaluable, title: str, sections: Sequence[Section]) -> str:
    """The HTML page for one `Section` a file. `linker` gives the names and descriptions of entities."""

    @cache
    def entity(entity_id: str) -> Entity | None:
        """An id that the other linker gave may be unknown to this one."""
        (known,) = linker.resolve([entity_id])
        return None if known is None else linker.entity(known)

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    template = environment.from_string((files(__package__) / "report.html").read_text(encoding="utf-8"))
    views = [_view(section) for section in sections]
    return template.render(title=title, sections=views, entity=entity, words=headlines, limit=ERRORS_SHOWN)


def _view(section: Section) -> dict[str, Any]:
    evaluation = section.evaluation

    def excerpt(position: int, start: int, end: int) -> Excerpt:
        return _excerpt(evaluation.documents[position], position, start, end)

    return {
        "name": section.name,
        "figures": evaluation.figures,
        "against": section.against,
        "excerpt": excerpt,
        "curve": _curve(evaluation),
        "bins": metrics.reliability(*judged_answers(evaluation.outcomes)),
        "causes": [_cause_view(cause, cases, evaluation) for cause, cases in evaluation.errors.items()],
    }


def _curve(evaluation: Evaluation) -> list[tuple[float, float, float]]:
    """Threshold, precision and recall, thinned to what a plot can show."""
    links = [(o.link.score, o.hit) for o in evaluation.outcomes if o.link and o.entity is not None]
    if not links:
        return []
    confidences, hits = zip(*links, strict=True)
    points = np.column_stack(metrics.precision_recall_curve(confidences, hits, evaluation.figures["in_kb"]))
    kept = np.unique(np.linspace(0, len(points) - 1, _CURVE_POINTS).round().astype(int))
    return [tuple(point) for point in points[kept].tolist()]


def _cause_view(cause: Cause, cases: list[Outcome], evaluation: Evaluation) -> dict[str, Any]:
    """Repeats of one mistake are grouped, the commonest first, since one alias often mends them all."""
    stray = _links_off_the_marks(evaluation) if cause is Cause.BOUNDARIES else {}
    repeats, linked_instead = defaultdict(list), {}
    for case in cases:
        words = evaluation.documents[case.document].text[case.start : case.end]
        overlapping = _overlapping(stray.get(case.document, []), case)
        # Labels outside the KB differ only in `label`.
        key = words, case.gold or case.label, case.entity, *((link.text, link.entity) for link in overlapping)
        repeats[key].append(case)
        linked_instead[key] = overlapping
    groups, room = [], ERRORS_SHOWN
    for key, group in sorted(repeats.items(), key=lambda item: -len(item[1])):
        if room > 0:
            groups.append({"count": len(group), "cases": group[:room], "linked_instead": linked_instead[key]})
            room -= len(group)
    return {"title": cause.title, "advice": cause.advice, "count": len(cases), "groups": groups}


def _links_off_the_marks(evaluation: Evaluation) -> dict[int, list[Link]]:
    """By document, the links that match no marked span. Found in raw text, they are apart and in order."""
    links = defaultdict(list)
    for outcome in sorted(evaluation.outcomes, key=attrgetter("start")):
        if not outcome.marked and outcome.link:
            links[outcome.document].append(outcome.link)
    return links


def _overlapping(links: list[Link], case: Outcome) -> list[Link]:
    first = bisect_right(links, case.start, key=attrgetter("end"))
    return links[first : bisect_left(links, case.end, key=attrgetter("start"))]


def _excerpt(document: Document, position: int, start: int, end: int) -> Excerpt:
    text = document.text
    before = ("…" if start > _CONTEXT else "") + text[max(start - _CONTEXT, 0) : start]
    after = text[end : end + _CONTEXT] + ("…" if end + _CONTEXT < len(text) else "")
    return Excerpt(
        f"{document.id or f'document {position + 1}'}, {start}:{end}", before, text[start:end], after
    )
