"""Choose the mentions of unlabelled text that are most worth labelling."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ducklink.records import DEFAULT_MIN_SCORE, Document, Link

MIN_SCORE = 0.1
"""Raw text is linked down to this score, so that narrowly missed mentions can be chosen too."""


@dataclass(slots=True)
class Pick:
    """One occurrence of a name, which stands for all of them."""

    position: int
    """The document's place in the corpus."""
    document: Document
    place: int
    """The link's place among the document's links."""
    link: Link
    occurrences: int = 0


def choose(linked: Iterable[tuple[Document, Sequence[Link]]], count: int) -> list[Pick]:
    """The `count` best picks, best first.

    A name is worth the number of errors expected among its occurrences, since one label tends to mend them
    all. Its most doubtful occurrence is picked.
    """
    picks: dict[str, Pick] = {}
    errors: dict[str, float] = {}
    for position, (document, links) in enumerate(linked):
        for place, link in enumerate(links):
            name, doubt = " ".join(link.text.casefold().split()), _doubt(document, link)
            pick = picks.get(name)
            if pick is None or doubt > _doubt(pick.document, pick.link):
                pick = picks[name] = Pick(position, document, place, link, pick.occurrences if pick else 0)
            pick.occurrences += 1
            errors[name] = errors.get(name, 0) + doubt
    return [picks[name] for name in heapq.nlargest(count, errors, key=errors.__getitem__)]


def _doubt(document: Document, link: Link) -> float:
    """The chance that the answer is wrong. In raw text, the answer for a low score is to link nothing."""
    is_output = document.mentions is not None or link.score >= DEFAULT_MIN_SCORE
    return 1 - link.score if is_output else link.score
