"""The names in a text that the knowledge base lacks."""

from collections.abc import Iterator, Sequence

import numpy as np

from ducklink._core.arrays import Array, reduce_lists
from ducklink.batch.splitting import slices_of_sections
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import make_queries
from ducklink.mentions.candidate_spans import sums
from ducklink.mentions.selection import Scored
from ducklink.ranking.decision import Method


def unknown_names(
    tokenised: TokenisedBatch, names: Scored, linked: Sequence[Spans], method: Method, min_score: float
) -> Iterator[tuple[Spans, Array]]:
    """Those of the likely `names` that touch no link and that `method` finds no entity for.

    Each comes with the chance that it is a name and that none of its candidates is meant.
    """
    taken = np.zeros(len(tokenised.words.starts), np.bool_)
    for spans in linked:
        for first, last in zip(spans.firsts.tolist(), spans.lasts.tolist(), strict=True):
            taken[first:last] = True
    names = names.take(np.flatnonzero(sums(taken, names.firsts, names.lasts) == 0)).disjoint()
    spans = names.spans(tokenised)
    queries = make_queries(tokenised, spans)
    for part in slices_of_sections(spans):
        # With no filter by type: a name of another type is not missing from the KB.
        decision = method.decide(tokenised, spans[part], queries[part], ())
        absent = 1 - reduce_lists(np.add, decision.probabilities, decision.offsets)
        scores = names.chances[part] * absent
        kept = np.flatnonzero((scores >= min_score) & (absent > 0.5))
        yield spans[part][kept], scores[kept]
