"""What an inspection finds."""

from dataclasses import dataclass, field
from enum import StrEnum

from ducklink.records import Entity, Link

DETECTOR = "detector"
"""The one kind of evidence that is not the ranker's."""
LABEL, RULE = "labels", "rule"
"""The kinds of reason that can overrule the ranker."""


@dataclass(frozen=True, slots=True)
class Named:
    """An entity in brief. An edge's object that lies outside the KB has its id for a name."""

    id: str
    name: str
    description: str | None = None
    in_kb: bool = True


@dataclass(frozen=True, slots=True)
class Edge:
    subject: Named
    relation: str
    object: Named

    def __str__(self) -> str:
        return f"{self.subject.name} → {self.relation} → {self.object.name}"


@dataclass(frozen=True, slots=True)
class Reason:
    """A fact behind one kind of evidence."""

    kind: str
    text: str


@dataclass(slots=True)
class Case:
    """What speaks for one candidate and against it."""

    entity: Named
    score: float
    rival: Named | None = None
    """The likeliest other candidate."""
    evidence: dict[str, float] = field(default_factory=dict)
    """By kind, in log odds against the rival. The values add up to `log(score / the rival's score)`."""
    inputs: dict[str, float] = field(default_factory=dict)
    """The same sum, by input of the ranker, largest first."""
    reasons: list[Reason] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Box:
    """The region of DUCK's space for a relation, and how far an entity or a mention lies from it."""

    name: str
    distance: float
    stated: bool | None
    """Whether the KB gives the entity this relation. `None` for a mention."""


@dataclass(frozen=True, slots=True)
class Member:
    """An entity near a box."""

    entity: Named
    distance: float
    stated: bool


@dataclass(frozen=True, slots=True)
class Relative:
    """An entity with relations like another's, and how many of them both have and only one has."""

    entity: Named
    shared: int
    differing: int


class Cause(StrEnum):
    """Why words have no link to an entity."""

    NO_NAME = "no_name"
    NOT_PROSE = "not_prose"
    DOUBTFUL_SPAN = "doubtful_span"
    OVERLAP = "overlap"
    LOW_SCORE = "low_score"
    NOT_IN_KB = "not_in_kb"
    RULE = "rule"


@dataclass(frozen=True, slots=True)
class Objection:
    """A feature that weighs against a link."""

    feature: str
    text: str
    """Whether it is there or not, or high or low, and what it means."""
    weight: float
    """In log odds, against clear mentions of the same KB."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """Why words have no link to an entity, in a sentence or two."""

    cause: Cause
    text: str
    chance: float | None = None
    """The detector's chance that the words mention an entity, if it weighed them."""
    against: list[Objection] = field(default_factory=list)
    """The few features that weigh most against a link, the heaviest first."""


@dataclass(slots=True)
class Explanation:
    """An answer, and the case for each of the likeliest candidates, best first."""

    link: Link
    cases: list[Case]
    boxes: list[Box]
    """The relation boxes nearest the mention, if the linker has been trained with any."""
    why_not_linked: Verdict | None = None
    """If these words of a raw text got no link. `link` and `cases` are then what a given span would get."""
    why_nil: Verdict | None = None
    """If `link` is NIL."""


@dataclass(frozen=True, slots=True)
class Neighbour:
    entity: Named
    similarity: float
    """A cosine."""


@dataclass(slots=True)
class Portrait:
    """An entity among the others. `edges_from` and `edges_to` hold the first few of the edges counted."""

    entity: Entity
    edges_from: list[Edge]
    edges_from_count: int
    edges_to: list[Edge]
    edges_to_count: int
    nearest_by_text: list[Neighbour]
    nearest_by_graph: list[Neighbour]
    similar_relations: list[Relative]
    """The entities whose sets of relations differ least from its own."""
    boxes: list[Box]
    """The nearest relation boxes, if the linker has been trained with any."""
    missing_relations: list[Box]
    """The nearest of the boxes that the KB does not give it."""
    rules: list[str] = field(default_factory=list)
    """Its rules from the aliases table, in words."""


@dataclass(slots=True)
class Subgraph:
    """Some entities, the neighbours through which they are tied, and the edges among all these."""

    entities: list[Named]
    connectors: list[Named]
    edges: list[Edge]
