"""What can be chosen about the model and its training."""

from dataclasses import dataclass, field

from ducklink.graph.deepwalk import WalkSettings
from ducklink.methods.graph_embedding.feedforward.doc2vec import Doc2VecSettings
from ducklink.methods.graph_embedding.feedforward.negatives import NegativeSettings
from ducklink.methods.graph_embedding.feedforward.network import Inputs
from ducklink.methods.graph_embedding.limits import PositiveInt, Rate, Width


@dataclass(frozen=True)
class Settings:
    inputs: Inputs = field(default_factory=Inputs)
    hidden: tuple[Width, ...] = (100, 100, 100)
    negatives: NegativeSettings = field(default_factory=NegativeSettings)
    graph: WalkSettings = field(default_factory=WalkSettings)
    doc2vec: Doc2VecSettings = field(default_factory=Doc2VecSettings)
    prior: bool = True
    """Whether linking adds the prior to the network's score. The paper's network decides alone."""
    epochs: PositiveInt = 100
    max_steps: PositiveInt = 15_000
    batch: PositiveInt = 256
    """Pairs."""
    rate: Rate = 0.005
    validate_every: PositiveInt = 1_000
    """Steps; or an epoch, if that is shorter."""
    patience: PositiveInt = 10


PRESETS = {
    "default": Settings(),
    "both": Settings(),
    "text": Settings(inputs=Inputs(graph=False)),
    "graph": Settings(inputs=Inputs(description=False)),
}
