"""What every method ends with: a probability for each candidate and for NIL."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from ducklink._core.arrays import Array, rank_in_lists, take_ranges
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import Query


class Decision(NamedTuple):
    """Span `s` has the pairs `offsets[s]:offsets[s + 1]`, likeliest first.

    With `nil[s]`, their probabilities add up to at most 1: the entity may be in the KB but not listed.
    """

    offsets: Array
    rows: Array
    probabilities: Array
    nil: Array

    @classmethod
    def sorted(cls, offsets: Array, rows: Array, probabilities: Array, nil: Array) -> "Decision":
        order = rank_in_lists(probabilities.astype("float32"), offsets)
        return cls(offsets, rows[order], probabilities[order], nil)

    def take(self, spans: Array) -> "Decision":
        offsets, pairs = take_ranges(self.offsets[spans], self.offsets[spans + 1] - self.offsets[spans])
        return Decision(offsets, self.rows[pairs], self.probabilities[pairs], self.nil[spans])


class Method(Protocol):
    """One way from spans to a decision. It may be called from several threads at once."""

    def decide(
        self, tokenised: TokenisedBatch, spans: Spans, queries: Sequence[Query], types: tuple[str, ...]
    ) -> Decision:
        """`spans` holds whole sections of `tokenised`, and `queries` has one query a span."""


class Finder(ABC):
    """A method that finds the mentions in raw text itself, in place of the detector."""

    @abstractmethod
    def find(
        self, tokenised: TokenisedBatch, types: tuple[str, ...], min_score: float | None
    ) -> Iterator[tuple[Spans, Decision]]:
        """The spans to output, in order and some sections at a time. Each has a candidate.

        Without a `min_score`, the method's own threshold decides.
        """
