"""What goes into a linker and what comes out. Offsets are code points, end excluded."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from math import inf
from numbers import Real
from typing import Any

from ducklink.errors import InputError

DEFAULT_BASE_IRI = "urn:ducklink:"
DEFAULT_MIN_SCORE = 0.35
"""In raw text, a link at least this likely to be right is output. F1 peaks where this is about half of it."""


class EntityField(StrEnum):
    """What a link can carry of its entity, besides the id and the name."""

    URI = "uri"
    TYPES = "types"


@dataclass(slots=True)
class Mention:
    """The span `text[start:end]` of a document, to be linked, with its label if it has one."""

    start: int
    end: int
    gold: tuple[str, ...] | None = None
    """The acceptable entity ids. `()` is the label NIL, and `None` is no label."""
    candidates: Mapping[str, float] | None = None
    """If given, the only ids to choose from, each with a prior weight."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Fields that ducklink does not know and passes through."""
    rejected: bool = False
    """The label "these words are no mention here"."""

    def __post_init__(self) -> None:
        if not (_is_whole(self.start) and _is_whole(self.end)):
            raise InputError(f"The span {self.start!r}:{self.end!r} is not two whole numbers. Give ints.")
        if isinstance(self.gold, str):
            raise InputError(f"gold is a tuple of ids, not a str. Write gold=({self.gold!r},).")
        if self.candidates is not None and not _are_weights(self.candidates):
            raise InputError(
                f"The candidates of the span {self.start}:{self.end} must map each id to a finite weight of "
                "0 or more, as in {'Q90': 2.5}. Where you have no weights, give each id 1."
            )

    @property
    def is_unlabelled(self) -> bool:
        """Whether the span is marked as a mention, with no word on what it names."""
        return self.gold is None and not self.rejected


def _is_whole(offset: int) -> bool:
    """Data frames hand over the offset 3 as a numpy int, or as 3.0."""
    try:
        return offset % 1 == 0
    except TypeError:
        return False


def _are_weights(candidates: Mapping[str, float]) -> bool:
    try:
        return all(0 <= weight < inf for weight in candidates.values())
    except (AttributeError, TypeError):
        return False


@dataclass(slots=True)
class Document:
    """A text to link, or to learn from."""

    text: str
    mentions: Sequence[Mention] | None = None
    """The spans to link, exactly these. With `None`, the linker finds them."""
    id: str | None = None
    partial: bool = False
    """Whether only some of the text's mentions are marked."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Fields that ducklink does not know and passes through."""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            remedy = "Decode it first" if isinstance(self.text, bytes) else "Pass the text itself"
            raise InputError(f"A text must be a str, not {type(self.text).__name__}. {remedy}.")
        if isinstance(self.mentions, Iterator):  # The check below would use it up.
            self.mentions = list(self.mentions)
        for mention in self.mentions or ():
            if not isinstance(mention, Mention):
                raise InputError(f"A mention is a {type(mention).__name__}. Give Mention(start, end).")
            require_inside(self.text, mention.start, mention.end)


def require_probability(min_score: object) -> None:
    """Raise unless `min_score` is `None` or lies from 0 to 1."""
    if min_score is None:
        return
    if isinstance(min_score, bool) or not isinstance(min_score, Real) or not 0 <= float(min_score) <= 1:
        raise InputError(f"min_score is {min_score!r}. Give a probability from 0 to 1, such as 0.5.")


def checked_fields(fields: str | Iterable[str]) -> tuple[str, ...]:
    """The fields that links are to carry, in the order of `EntityField`."""
    wanted = [fields] if isinstance(fields, str) else list(fields)
    if unknown := [name for name in wanted if name not in list(EntityField)]:
        raise InputError(f"A link has no field {unknown[0]!r}. Choose from {', '.join(EntityField)}.")
    return tuple(name.value for name in EntityField if name in wanted)


def require_inside(text: str, start: int, end: int) -> None:
    """Raise unless the span is not empty and lies in `text`."""
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"The span {start}:{end} is empty or lies outside its text of {len(text)} characters. "
            "Count code points from 0, with the end excluded."
        )


@dataclass(slots=True)
class Alternative:
    """One candidate, with the probability that it is the right one. NIL is listed when it is the answer."""

    entity: str | None
    name: str | None
    score: float


@dataclass(slots=True)
class Link:
    """The answer for one span. `entity` is `None` for NIL; `score` is the chance that this is right."""

    start: int
    end: int
    text: str
    entity: str | None
    name: str | None
    score: float
    alternatives: tuple[Alternative, ...] = ()
    uri: str | None = None
    """The entity's IRI, if it was asked for among the `fields`."""
    types: tuple[str, ...] | None = None
    """The entity's types, likewise."""


@dataclass(slots=True)
class Entity:
    """What the knowledge base holds about one entity."""

    id: str
    name: str
    description: str | None
    aliases: tuple[str, ...]
    popularity: float | None
    types: tuple[str, ...]
    uri: str
    other_ids: tuple[str, ...]
