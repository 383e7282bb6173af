"""What linking needs of a trained bi-encoder, whatever its kind."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from ducklink._core.arrays import Array
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import Query
from ducklink.kb.store import Store
from ducklink.storage.parts import Part

SHAPE = "shape.json"
"""The file of a bi-encoder's part that holds the settings which fix its architecture."""


class BiEncoder(Protocol):
    """Maps mentions and entities into one space, in which their dot product is a score.

    It runs without torch, may be called from several threads, and gives a row the same vector in any batch.
    """

    def __init__(self, part: Part) -> None:
        """Load the encoder from the files that training wrote."""

    @staticmethod
    def has_shape(shape: Mapping[str, Any]) -> bool:
        """Whether a part whose `SHAPE` file holds this is an encoder of this kind."""

    def mentions(self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query] | None) -> Array:
        """Encode mentions in their context.

        Args:
            tokenised: The documents.
            spans: The mentions, at least one.
            queries: One for each span, with the fuller name that its document gives it, or None.

        Returns:
            float32 of shape (spans, dim).
        """

    def entities(self, store: Store, rows: Array) -> Array:
        """Encode the entities at `rows` of the store, as float32 of shape (rows, dim)."""

    def fingerprints(self, store: Store, rows: Array) -> Array:
        """A uint64 for each of `rows` that changes when the encoder's input for that entity does."""
