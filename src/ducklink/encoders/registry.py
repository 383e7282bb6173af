"""The kinds of bi-encoder. A new one is a file that implements `BiEncoder`, and an entry here."""

from ducklink.encoders.protocol import SHAPE, BiEncoder
from ducklink.encoders.static import StaticBiEncoder
from ducklink.encoders.transformer import TransformerBiEncoder
from ducklink.errors import LinkerFolderError
from ducklink.storage.parts import Part

ENCODERS: tuple[type[BiEncoder], ...] = (StaticBiEncoder, TransformerBiEncoder)


def load_encoder(part: Part) -> BiEncoder:
    """Load a bi-encoder's part with the kind of encoder that it was written for."""
    shape = part.json(SHAPE)
    for kind in ENCODERS:
        if kind.has_shape(shape):
            return kind(part)
    raise LinkerFolderError(f"{part.path} holds an unknown kind of encoder. Upgrade ducklink.")
