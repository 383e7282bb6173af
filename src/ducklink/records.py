"""What goes into a linker and what comes out. Offsets are code points, end excluded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ducklink.errors import InputError


@dataclass(slots=True)
class Mention:
    """A span to resolve, with its label if it has one."""

    start: int
    end: int
    gold: tuple[str, ...] = ()
    """The acceptable entity ids; none means NIL."""
    candidates: Mapping[str, float] | None = None
    """If given, the only ids to choose from, each with a prior weight."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Fields that ducklink does not know and passes through."""


@dataclass(slots=True)
class Document:
    """A text, with the spans to resolve, or with `None` for the linker to find them."""

    text: str
    mentions: Sequence[Mention] | None = None
    id: str | None = None
    partial: bool = False
    """Whether only some of the text's mentions are marked."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Fields that ducklink does not know and passes through."""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InputError(f"A text must be a str, not {type(self.text).__name__}. Decode it first.")
        for mention in self.mentions or ():
            if not 0 <= mention.start < mention.end <= len(self.text):
                raise InputError(
                    f"The span {mention.start}:{mention.end} is empty or lies outside its text of "
                    f"{len(self.text)} characters. Count code points from 0, with the end excluded."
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
