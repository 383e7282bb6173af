"""From bare names with their context to matches, each with a status."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import chain, starmap

from ducklink._core.threads import map_in_order
from ducklink.batch.splitting import batches
from ducklink.matching.readings import MATCH_SCORE, Readings, candidates_of, has_rival
from ducklink.pipeline import LinkOptions, Pipeline
from ducklink.records import Alternative, Document, Link

REVIEW_SCORE = 0.3
"""A candidate this likely is worth a look even where NIL is likelier still."""
TOSS_UP_SCORE = 0.55
"""Below this a lone candidate is hardly likelier than NIL, and a wrong join costs more than an empty cell."""
COLUMNS = ("entity", "name", "score", "status", "candidate", "candidate_name", "candidate_score")

_REMEMBERED_ROWS = 50_000
_NOBODY = Alternative(None, None, 0.0)


class Status(StrEnum):
    MATCH = "match"
    REVIEW = "review"
    NONE = "none"


@dataclass(frozen=True, slots=True)
class Match:
    """The answer for one row."""

    link: Link | None
    """`None` for an empty cell."""
    status: Status
    candidate: Alternative
    """The likeliest entity, whatever the status."""

    def cells(self) -> tuple[str | float | None, ...]:
        """For `COLUMNS`. A row without an entity scores 0, so that it sorts last."""
        answer = _NOBODY if self.link is None or self.link.entity is None else self.link
        own, best = ((one.entity, one.name, round(float(one.score), 6)) for one in (answer, self.candidate))
        return *own, self.status.value, *best


_EMPTY = Match(None, Status.NONE, _NOBODY)
_Key = tuple[str, int]


class Matcher:
    """Columns repeat themselves, so it remembers its latest answers."""

    def __init__(self, pipeline: Pipeline, options: LinkOptions) -> None:
        self._pipeline, self._options = pipeline, options
        self._remembered: dict[_Key, Match] = {}

    def match_many(self, documents: Iterable[Document], threads: int) -> Iterator[Match]:
        """Each document is a row: it begins with its one mention, or has none if its cell is empty."""
        return chain.from_iterable(map_in_order(self._match, batches(documents), threads))

    def _match(self, documents: Sequence[Document]) -> list[Match]:
        if len(self._remembered) > _REMEMBERED_ROWS:
            self._remembered = {}
        known = self._remembered  # Another thread may start a new one meanwhile.
        keys = [(d.text, d.mentions[0].end) if d.mentions else None for d in documents]
        new = {key: d for key, d in zip(keys, documents, strict=True) if key and key not in known}
        asked = list(new.values())
        readings = Readings(self._pipeline.store, asked, self._link(asked))
        matches = list(starmap(self._judged, readings.choose(self._link(readings.others))))
        self._pipeline.add_fields((match.link for match in matches if match.link), self._options.fields)
        known.update(zip(new, matches, strict=True))
        return [known[key] if key else _EMPTY for key in keys]

    def _link(self, documents: list[Document]) -> list[Link]:
        """NIL is always weighed, since the status depends on it."""
        options = replace(self._options, nil=True, top_k=self._options.top_k + 2, fields=())
        return [own[0] for own in self._pipeline.link(documents, options)] if documents else []

    def _judged(self, link: Link, names_one: bool) -> Match:
        options, candidates = self._options, candidates_of(link)
        best = candidates[0] if candidates else _NOBODY
        if link.entity is None:
            # NIL may win with a small score, where many namesakes share the rest.
            is_open = candidates and (best.score >= REVIEW_SCORE or link.score < 0.5)
            status = Status.REVIEW if is_open else Status.NONE
        else:
            least = MATCH_SCORE if options.min_score is None else options.min_score
            status = Status.MATCH if link.score >= least and names_one else Status.REVIEW
        is_toss_up = options.min_score is None and best.score < TOSS_UP_SCORE and not has_rival(candidates)
        if link.entity is not None and is_toss_up:
            nil = Alternative(None, None, 1 - best.score)
            link = Link(link.start, link.end, link.text, None, None, nil.score, (nil, *candidates))
        if candidates and not options.nil:
            link = Link(link.start, link.end, link.text, best.entity, best.name, best.score, (*candidates,))
        link.alternatives = link.alternatives[: options.top_k]
        return Match(link, status, best)
