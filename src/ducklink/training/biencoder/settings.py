"""A bi-encoder's shape and training. Each method has its own presets of these settings."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

NonNegativeInt = Annotated[int, Meta(ge=0)]
PositiveInt = Annotated[int, Meta(ge=1)]
Length = Annotated[int, Meta(ge=16)]
NonNegativeFloat = Annotated[float, Meta(ge=0)]
Fraction = Annotated[float, Meta(ge=0, lt=1)]


@dataclass(frozen=True)
class Static:
    """A small network on each side, over the linker's own frozen token table."""

    dim: Annotated[int, Meta(ge=2)] = 320
    wired: NonNegativeInt = 128
    """This many dimensions start out comparing names, and as many comparing context with description."""
    hidden: PositiveInt = 256
    dropout: Fraction = 0.2


@dataclass(frozen=True)
class Transformer:
    model: str | None = None
    """A Hugging Face encoder, by name or folder. Without one the bi-encoder is static."""
    pooling: Literal["spans", "markers"] = "spans"
    """One pass for all the mentions in a window, or the paper's pass for each mention, read at [CLS]."""
    shared: bool = True
    """Whether mentions and entities go through the same weights."""
    entity_length: Length = 64
    relation_length: Length = 64
    context: Length = 128
    """The tokens of one pass when linking."""


@dataclass(frozen=True)
class Types:
    weight: NonNegativeFloat = 2.0
    """λ_Duck. At 0 there are no boxes."""
    coordinates: Literal["polar", "cartesian"] = "polar"
    width_penalty: NonNegativeFloat = 0.1
    margin: NonNegativeFloat = 4.0
    """γ"""
    cartesian_margin: NonNegativeFloat = 10.0
    """γ in Cartesian coordinates, where distances are on another scale."""
    sharpness: NonNegativeFloat = 5.0
    """What distances and the margin are multiplied by, in the loss and in sampling. The paper has 1."""
    min_width: Annotated[float, Meta(ge=0, le=1)] = 0.05
    negatives: PositiveInt = 8
    """k"""
    centred: bool = True
    """Whether boxes start narrow and in the middle of the space, where the vectors are."""
    relations: PositiveInt | None = 300
    """Only this many relations, the most frequent, get a box."""
    facts: NonNegativeInt = 100
    """Further boxes for the most frequent pairs of a relation and an object, such as "sport: cricket"."""
    extra_entities: NonNegativeInt = 384
    """Typed entities, drawn from the whole KB, that join the typing loss in each batch."""
    held_out: Fraction = 0.03
    """The share of typed entities whose relations are hidden, to test the boxes on."""


@dataclass(frozen=True)
class Stage:
    epochs: NonNegativeFloat = 1.0
    """At 0 the stage is left out."""
    steps: PositiveInt | None = None
    """If given, it replaces `epochs`."""
    batch: PositiveInt = 128
    accumulation: PositiveInt = 1
    priors: NonNegativeInt = 0
    """Negatives for each mention: its wrong candidates with the highest prior."""
    drawn: NonNegativeInt = 4
    """Negatives drawn from its other candidates."""
    mined: NonNegativeInt = 0
    """Negatives that the model, as it stands before the stage, scores highest."""
    max_entities: PositiveInt | None = None
    """The most entities in one process's batch. Gold entities are never left out."""
    alpha: NonNegativeFloat = 0.1
    min_relations: NonNegativeInt = 0
    """Mentions of entities with fewer relations are left out."""
    context: Length = 128
    """A transformer's tokens for each mention."""
    rate: NonNegativeFloat = 2e-3
    warmup: NonNegativeInt = 20


@dataclass(frozen=True)
class Settings:
    static: Static = Static()
    transformer: Transformer = Transformer()
    types: Types = Types()
    first: Stage = Stage()
    second: Stage = Stage(mined=2, alpha=0.5, rate=1.5e-3)
    third: Stage = Stage(mined=3, alpha=1.0, rate=1e-3)
    fine_tuning: Stage = Stage(epochs=2, mined=3, alpha=1.0, rate=1e-3)
    """It replaces the three stages when the linker already has a bi-encoder of this shape."""
    afresh: bool = False
    """Ignore the bi-encoder that the linker has."""
    mining: Literal["candidates", "mentions", "entities"] = "candidates"
    """Among the mention's candidates, nearest the mention in the whole KB, or nearest its entity."""
    beside_prior: bool = False
    """Add each candidate's rank to its score in training, so that the vectors learn what the prior lacks."""
    small_corpus: NonNegativeInt = 30_000
    """An epoch of a smaller corpus repeats it until it has this many mentions, but at most four times."""
    decay: bool = True
    weight_decay: NonNegativeFloat = 2.0
    validate_every: PositiveInt = 1_000
    patience: PositiveInt | None = None
    dev_mentions: PositiveInt = 6_000
    """The most mentions to validate and calibrate on."""
    search: Literal["candidates", "kb"] = "candidates"
    """Where the linker looks for a mention that brings no candidates of its own."""
