"""Run a linker on labelled documents, with the labels hidden, and score it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from typing import Protocol, TypeVar

from ducklink._core import progress
from ducklink.errors import InputError
from ducklink.evaluation.causes import Cause, errors_by_cause
from ducklink.evaluation.outcomes import Outcome, align, is_scored
from ducklink.evaluation.summary import Figures, answer_figures, candidate_figures
from ducklink.records import Document, Entity, Link, Mention

Resolve = Callable[[Sequence[str]], Sequence[str | None]]
Item = TypeVar("Item")


class Given(StrEnum):
    """What the linker is told about each document."""

    SPANS = "spans"
    CANDIDATES = "candidates"
    TEXT = "text"


class Evaluable(Protocol):
    """The part of a linker that evaluation uses."""

    def link_many(
        self, documents: Iterable[Document], *, nil: bool, min_score: float | None, unknown: bool
    ) -> Iterable[Sequence[Link]]: ...
    def candidates(self, documents: Iterable[Document]) -> Iterable[Sequence[Sequence[str]]]: ...
    def resolve(self, ids: Sequence[str], /) -> Sequence[str | None]: ...
    def seen(self, ids: Sequence[str], /) -> Sequence[bool]: ...
    def entity(self, entity_id: str, /) -> Entity: ...


class LabelError(InputError):
    """Documents whose labels allow no score."""


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`."""

    figures: Figures
    """What `evaluate --json` prints."""
    documents: Sequence[Document]
    outcomes: Sequence[Outcome]
    """One for each labelled mention, and for each link on unmarked text."""
    errors: dict[Cause, list[Outcome]]
    """The wrong outcomes, with the commonest cause first."""


def evaluate(
    linker: Evaluable,
    documents: Iterable[Document],
    *,
    given: Given | str = Given.SPANS,
    nil: bool = True,
    min_score: float | None = None,
    unknown: bool = False,
) -> Evaluation:
    """Score a linker on labelled documents.

    Args:
        linker: A `Linker`. It never sees the labels.
        documents: Each with its `mentions`. Unlabelled mentions are counted, and not scored.
        given: What the linker is told: "spans", "candidates" (spans with their lists) or only the "text".
        nil: Whether it may answer NIL. Published disambiguation accuracies usually do without.
        min_score, unknown: As for `Linker.link`. `unknown` needs `given="text"`.

    Raises:
        LabelError: If there is no document, or no label that the KB knows.
    """
    given, labelled = Given(given), list(documents)
    if unknown and given is not Given.TEXT:
        raise InputError("Unknown names are looked for only in raw text. Pass --given text with --unknown.")
    canonical = _canonical_labels(labelled, linker.resolve, lambda: _some_candidate(linker, labelled))
    has_lists = any(m.candidates is not None for document in labelled for m in document.mentions or ())
    if given is Given.CANDIDATES and not has_lists:
        progress.note("These documents have no candidate lists, so the linker is given their spans alone.")
        given = Given.SPANS
    with_spans = [_without_labels(document, given) for document in labelled]
    asked = [Document(document.text) for document in labelled] if given is Given.TEXT else with_spans
    answers = linker.link_many(asked, nil=nil, min_score=min_score, unknown=unknown)
    links = list(_with_progress("Linking", answers, len(asked)))
    outcomes = align(labelled, links, canonical)
    _record_candidates(linker, labelled, with_spans, outcomes, given)
    _record_seen(linker, outcomes)
    errors = errors_by_cause(outcomes, spans_given=given is not Given.TEXT)
    figures = {
        "given": given.value,
        "nil": nil,
        "min_score": min_score,
        "unknown": unknown,
        **answer_figures(outcomes, labelled),
        **candidate_figures(outcomes),
        "partial_documents": sum(document.partial and is_scored(document) for document in labelled),
        "errors": {cause.name.lower(): len(cases) for cause, cases in errors.items()},
    }
    return Evaluation(figures, labelled, outcomes, errors)


def score_links(documents: Sequence[Document], links: Sequence[Sequence[Link]], resolve: Resolve) -> Figures:
    """Score the links of any system, with the figures that need no candidates.

    Args:
        documents: The labelled documents.
        links: For each document, the system's links.
        resolve: Maps a list of labels to the KB's ids, with `None` for a label that it lacks.
    """
    return answer_figures(align(documents, links, _canonical_labels(documents, resolve)), documents)


def _canonical_labels(
    documents: Sequence[Document], resolve: Resolve, some_id: Callable[[], str | None] = lambda: None
) -> dict[str, str | None]:
    if not documents:
        raise LabelError("There is no document to evaluate. Name a file of labelled documents.")
    for number, document in enumerate(documents, 1):
        if document.mentions is None:
            raise LabelError(
                f"Document {document.id or number} has no marked mentions. Give it `mentions`, each with its "
                "`entity`, or an empty list if it has none."
            )
    labels = list(dict.fromkeys(label for d in documents for m in d.mentions or () for label in m.gold or ()))
    if not labels:
        raise LabelError(
            "No mention has a label. Give each its `entity`, or for a table pass --label-column."
        )
    ids = resolve(labels)
    if not any(ids):
        example = f", such as {id_!r}" if (id_ := some_id()) else ""
        raise LabelError(
            f"None of the labels, such as {labels[0]!r}, is an id of this linker's KB{example}. "
            "Use its ids, or list the labels in the KB's `other_ids` column."
        )
    return dict(zip(labels, ids, strict=True))


def _some_candidate(linker: Evaluable, documents: Sequence[Document]) -> str | None:
    lists = linker.candidates([_without_labels(document, Given.SPANS) for document in documents[:10]])
    return next((ids[0] for ids in chain.from_iterable(lists) if ids), None)


def _is_asked(mention: Mention, given: Given) -> bool:
    """Under given candidates a mention without a list goes unanswered, as in the published benchmarks."""
    return not mention.rejected and (given is not Given.CANDIDATES or mention.candidates is not None)


def _without_labels(document: Document, given: Given) -> Document:
    mentions = [
        Mention(
            mention.start, mention.end, candidates=mention.candidates if given is Given.CANDIDATES else None
        )
        for mention in document.mentions or ()
        if _is_asked(mention, given)
    ]
    return Document(document.text, mentions)


def _record_candidates(
    linker: Evaluable,
    labelled: list[Document],
    with_spans: list[Document],
    outcomes: list[Outcome],
    given: Given,
) -> None:
    marked = (outcome for outcome in outcomes if outcome.marked)
    lists = chain.from_iterable(
        _with_progress("Checking candidates", linker.candidates(with_spans), len(with_spans))
    )
    for mention in (mention for document in labelled for mention in document.mentions or ()):
        candidates = next(lists) if _is_asked(mention, given) else ()
        if mention.gold is None or mention.rejected:
            continue
        outcome = next(marked)
        outcome.among_candidates = any(entity in candidates for entity in outcome.gold)
        outcome.prior_right = any(entity in candidates[:1] for entity in outcome.gold)


def _record_seen(linker: Evaluable, outcomes: list[Outcome]) -> None:
    ids = list({entity for outcome in outcomes for entity in outcome.gold})
    seen = dict(zip(ids, linker.seen(ids), strict=True))
    for outcome in outcomes:
        outcome.seen = any(seen[entity] for entity in outcome.gold)


def _with_progress(description: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    with progress.task(description, total) as advance:
        for item in items:
            advance(1)
            yield item
