"""What learning changed: which decisions now hold, and which other links are different."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ducklink.inspection.findings import Named
from ducklink.linker import Linker
from ducklink.records import Document, Mention

Span = tuple[int, int]
Answers = dict[Span, str]
"""The entity of each span that has one."""

_MOST_LISTED = 200
_CONTEXT = 70
_COMPARED_CHARACTERS = 500_000


@dataclass
class Change:
    """A span in its context, with the linker's entity for it before and after. `None` is no link."""

    left: str
    text: str
    right: str
    before: Named | None
    after: Named | None
    count: int = 1
    """How often these words changed in this way."""


@dataclass
class Changes:
    decisions: int = 0
    held_before: int = 0
    held_after: int = 0
    mended: list[Change] = field(default_factory=list)
    """Decisions that the linker used to contradict."""
    failing: list[Change] = field(default_factory=list)
    """Decisions that it still contradicts."""
    texts: int = 0
    changed: int = 0
    """How many undecided spans changed in those texts."""
    others: list[Change] = field(default_factory=list)
    """The commonest such changes."""


def compare(
    old: Linker, new: Linker, decided: Sequence[Document], others: Sequence[Document], threads: int
) -> Changes:
    """Link the decided texts and the first of `others` with both linkers.

    Each is linked as it would be in use: from raw text, unless it is among `others` with given spans.
    """
    labels = {d.text: [m for m in d.mentions or () if not m.is_unlabelled] for d in decided}
    documents = list(_to_compare(labels, others))
    changes, grouped = Changes(texts=len(documents)), dict[tuple[str | None, ...], Change]()
    answers = zip(documents, *(_answers(linker, documents, threads) for linker in (old, new)), strict=True)
    for document, before, after in answers:
        own = {(m.start, m.end): m for m in labels.get(document.text, ())}
        for span in sorted({*own, *(span for span, _ in before.items() ^ after.items())}):
            was, now = before.get(span), after.get(span)
            if span in own:
                wanted = _acceptable(new, own[span])
                changes.decisions += 1
                changes.held_before += was in wanted
                changes.held_after += now in wanted
                listed = changes.mended if now in wanted else changes.failing
                if not (was in wanted and now in wanted) and len(listed) < _MOST_LISTED:
                    listed.append(_change(document.text, span, _named(old, was), _named(new, now)))
                continue
            changes.changed += 1
            if (key := (document.text[slice(*span)], was, now)) in grouped:
                grouped[key].count += 1
            else:
                grouped[key] = _change(document.text, span, _named(old, was), _named(new, now))
    changes.others = sorted(grouped.values(), key=lambda change: -change.count)[:_MOST_LISTED]
    return changes


def _to_compare(labels: dict[str, list[Mention]], others: Sequence[Document]) -> Iterator[Document]:
    by_text = {document.text: document for document in others}
    for text, own in labels.items():
        if (given := by_text.pop(text, Document(text)).mentions) is None:
            yield Document(text)
        else:
            spans = {(m.start, m.end) for m in given}
            yield Document(text, [*given, *(m for m in own if (m.start, m.end) not in spans)])
    room = _COMPARED_CHARACTERS
    for document in by_text.values():
        if room > 0:
            yield document
        room -= len(document.text)


def _answers(linker: Linker, documents: Sequence[Document], threads: int) -> Iterator[Answers]:
    for links in linker.link_many(documents, threads=threads):
        yield {(link.start, link.end): link.entity for link in links if link.entity is not None}


def _acceptable(linker: Linker, decision: Mention) -> set[str | None]:
    """`None`, which is no link, for NIL, for "no mention", and for a label that the KB lacks."""
    known = set(linker.resolve(decision.gold)) - {None} if decision.gold and not decision.rejected else None
    return known or {None}


def _named(linker: Linker, id: str | None) -> Named | None:
    if id is None:
        return None
    entity = linker.entity(id)
    return Named(entity.id, entity.name, entity.description)


def _change(text: str, span: Span, before: Named | None, after: Named | None) -> Change:
    start, end = span
    left = "…" * (start > _CONTEXT) + text[max(start - _CONTEXT, 0) : start]
    right = text[end : end + _CONTEXT] + "…" * (end + _CONTEXT < len(text))
    return Change(left, text[start:end], right, before, after)
