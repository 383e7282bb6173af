"""What can be chosen about the model and its training."""

from dataclasses import dataclass, field
from typing import Literal

from ducklink.graph.deepwalk import WalkSettings
from ducklink.methods.graph_embedding.end2end.network import Architecture
from ducklink.methods.graph_embedding.end2end.text_vectors import TextSettings
from ducklink.methods.graph_embedding.limits import NonNegativeInt, PositiveInt, Rate


@dataclass(frozen=True)
class Settings:
    entities: Literal["text", "graph", "both"] = "both"
    network: Architecture = field(default_factory=Architecture)
    graph: WalkSettings = field(default_factory=lambda: WalkSettings(dim=300))
    text: TextSettings = field(default_factory=TextSettings)
    word2vec: str | None = None
    """A file of word vectors to use instead of the linker's static encoder."""
    word2vec_words: PositiveInt = 500_000
    """How many of its words are read and kept."""
    epochs: PositiveInt = 30
    max_steps: PositiveInt = 3_000
    fine_steps: NonNegativeInt = 2_000
    """Where only some documents are fully marked, training ends with up to this many more steps on those."""
    fine_rate: Rate = 0.002
    batch: PositiveInt = 4
    """Chunks."""
    rate: Rate = 0.001
    decay: bool = True
    """Whether the rate falls to zero. The paper keeps it constant, and trains for hours."""
    validate_every: PositiveInt = 500
    """Steps; or an epoch, if that is shorter."""
    patience: PositiveInt = 10


PRESETS = {
    "default": Settings(),
    "both": Settings(),
    "text": Settings(entities="text"),
    "graph": Settings(entities="graph", network=Architecture(attention=False)),
}
