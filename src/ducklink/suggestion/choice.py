"""Choose the mentions of unlabelled text that are most worth labelling."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import NamedTuple

from ducklink.records import DEFAULT_MIN_SCORE, Document, Link

MIN_SCORE = 0.1
"""Raw text is linked down to this score, so that narrowly missed mentions can be chosen too."""


class Name(NamedTuple):
    """What a linker knows of some words, out of context."""

    key: Hashable
    """The same for all forms of one name."""
    labelled_nil: bool


@dataclass(slots=True)
class Pick:
    """One mention, which stands for others like it."""

    position: int
    """The document's place in the corpus."""
    document: Document
    place: int
    """The link's place among the document's links."""
    link: Link
    occurrences: int = 0
    gain: float = 0.0
    """About how many errors its label would mend."""


def choose(
    linked: Iterable[tuple[Document, Sequence[Link]]],
    names_of: Callable[[Sequence[str]], Iterable[Name]],
    count: int,
) -> list[Pick]:
    """The `count` best picks, best first, one for each name.

    One label tends to mend all of a name's occurrences, so their gains add up. It is taken from the name's
    commonest form and answer, since an odd use would teach the wrong thing for the others.
    """
    readings = _readings(linked)
    by_name = defaultdict(list)
    for pick, name in zip(readings, names_of([pick.link.text for pick in readings]), strict=True):
        if not (name.labelled_nil and pick.link.entity is None):
            by_name[name.key].append(pick)
    return heapq.nlargest(count, map(_pooled, by_name.values()), key=lambda pick: pick.gain)


def _readings(linked: Iterable[tuple[Document, Sequence[Link]]]) -> list[Pick]:
    """For each distinct pair of words and answer, the mention that best stands for it."""
    picks: dict[tuple[str, str | None], Pick] = {}
    for position, (document, links) in enumerate(linked):
        places = defaultdict(list)
        for place, link in enumerate(links):
            places[link.text, link.entity].append(place)
        aptness = [_aptness(document, link) for link in links]
        for reading, own in places.items():
            place = max(own, key=aptness.__getitem__)
            pick = picks.setdefault(reading, Pick(position, document, place, links[place]))
            if aptness[place] > _aptness(pick.document, pick.link):
                pick.position, pick.document, pick.place, pick.link = position, document, place, links[place]
            pick.occurrences += len(own)
            # Repeats within a document say less about other texts than the same number spread over many.
            pick.gain += sum(_doubt(document, links[place]) for place in own) / sqrt(len(own))
    return list(picks.values())


def _pooled(readings: list[Pick]) -> Pick:
    commonest = max(readings, key=lambda pick: (pick.occurrences, pick.gain))
    occurrences, gain = sum(pick.occurrences for pick in readings), sum(pick.gain for pick in readings)
    return replace(commonest, occurrences=occurrences, gain=gain)


def _aptness(document: Document, link: Link) -> float:
    """Of given spans the most doubtful teaches most. In raw text that one is often part of a longer name."""
    return link.score if document.mentions is None else _doubt(document, link)


def _doubt(document: Document, link: Link) -> float:
    """The chance that the answer is wrong.

    In raw text, the answer for a low score is to link nothing. NIL is not trusted: it is also the answer
    for a name that the KB has under other words, where a label gains most.
    """
    if document.mentions is None and link.score < DEFAULT_MIN_SCORE:
        return link.score
    if link.entity is None:
        return 1 - max((other.score for other in link.alternatives if other.entity is not None), default=0)
    return 1 - link.score
