"""Gold mentions aligned with predicted links. Every measure is a function of these outcomes."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ducklink.records import Document, Link


@dataclass(slots=True)
class Outcome:
    """A marked mention with its answer if it got one, or a link where nothing is marked."""

    document: int
    """The document's position in the corpus."""
    start: int
    end: int
    link: Link | None
    marked: bool = True
    """Whether the corpus has a mention on exactly this span."""
    gold: tuple[str, ...] = ()
    """The acceptable entities that the KB has; none means NIL."""
    label: str | None = None
    """The label as the corpus wrote it."""
    judged: bool = True
    """False for a link on the unmarked text of a partial document, which may well be right."""
    among_candidates: bool = False
    """Whether a gold entity is a candidate of the span."""
    prior_right: bool = False
    """Whether the candidate with the highest prior is gold."""
    seen: bool = False
    """Whether a gold entity was a label in training."""

    @property
    def entity(self) -> str | None:
        return self.link.entity if self.link else None

    @property
    def hit(self) -> bool:
        """A right link to an entity of the KB."""
        return self.entity in self.gold

    @property
    def said_nil(self) -> bool:
        return self.link is not None and self.link.entity is None

    @property
    def right(self) -> bool:
        """A right link, or an explicit NIL for a mention whose entity the KB lacks."""
        return self.hit or (self.marked and not self.gold and self.said_nil)


def align(
    documents: Sequence[Document], links: Sequence[Sequence[Link]], canonical: Mapping[str, str | None]
) -> list[Outcome]:
    """One outcome per labelled mention, in order, and after each document's those of its other links.

    An unlabelled mention has none, and neither has the link on it. `canonical` maps each label to its id
    in the KB, or to `None`.
    """
    return [
        outcome
        for number, (document, answers) in enumerate(zip(documents, links, strict=True))
        if is_scored(document)
        for outcome in _align_document(number, document, answers, canonical)
    ]


def is_scored(document: Document) -> bool:
    """Where every mention is unlabelled, no link could be right, so the wrong ones do not count either."""
    return not (document.mentions and all(mention.is_unlabelled for mention in document.mentions))


def _align_document(
    number: int, document: Document, links: Sequence[Link], canonical: Mapping[str, str | None]
) -> Iterator[Outcome]:
    unused: defaultdict[tuple[int, int], deque[Link]] = defaultdict(deque)
    for link in links:
        unused[link.start, link.end].append(link)
    for mention in document.mentions or ():
        if mention.rejected:
            continue
        on_span = unused[mention.start, mention.end]
        answer = on_span.popleft() if on_span else None
        if mention.gold is None:
            continue
        yield Outcome(
            number,
            mention.start,
            mention.end,
            answer,
            gold=tuple(dict.fromkeys(id_ for label in mention.gold if (id_ := canonical[label]) is not None)),
            label=next(iter(mention.gold), None),
        )
    for left_over in unused.values():
        for link in left_over:
            yield Outcome(number, link.start, link.end, link, marked=False, judged=not document.partial)
