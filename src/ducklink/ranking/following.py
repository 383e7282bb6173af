"""Let the precedents of a name vote on its entity, beside the method's own decision."""

from collections.abc import Sequence

import numpy as np

from ducklink._core.arrays import Array, lengths_of, offsets_of, owners_of, places_in
from ducklink._core.hashing import hash_strings
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import SHORT_FORM, Query, permitted
from ducklink.kb.precedents import NIL, REJECTED, UNMARKED, IndexedPrecedents
from ducklink.ranking.analogy import analogies, bearing
from ducklink.ranking.decision import Decision

_ENTITY_VOTE, _NIL_VOTE = 4.0, 2.0
"""What one document's label counts for by its name alone. The method's decision counts for 1."""
_OTHER_SENSE = 0.02
"""What is left of that where the document spells the abbreviation out as something else."""
_EXPECTED = 0.7
"""What labels lose of it if the ranker was sure of their answers anyway, and so has nothing to learn."""


def follow(
    indexed: IndexedPrecedents,
    tokenised: TokenisedBatch,
    spans: Spans,
    queries: Sequence[Query],
    types: tuple[str, ...],
    decision: Decision,
) -> Decision:
    """Each outcome's probability becomes its share of the votes."""
    owners, members, outcomes, by_name, by_context, by_topic = analogies(indexed, tokenised, spans, cuts=True)
    if not len(owners):
        return decision
    rows = np.maximum(outcomes["row"].astype(np.int64), NIL)
    senses = senses_of(queries)[owners]
    same_sense = (senses == 0) | (senses == indexed.precedents.occurrences["sense"][members])
    by_name = by_name * np.where(rows == NIL, _NIL_VOTE, _ENTITY_VOTE) * np.where(same_sense, 1, _OTHER_SENSE)
    by_name *= bearing(chances_of(decision, owners, rows), outcomes["entity_chance"]) * by_topic
    expected = np.bincount(owners, by_name * outcomes["entity_chance"]) / (
        np.bincount(owners, by_name) + 1e-9
    )
    by_name *= 1 - _EXPECTED * expected[owners]
    # That words are no mention in one text says little about a span that the caller marks in another.
    votes = by_name * (outcomes["row"] != REJECTED) + by_context
    # "The KB lacks it" lapses once the KB has gained the likeliest entity.
    lapsed = (outcomes["row"] == NIL) & (_leaders(decision)[owners] >= outcomes["known_rows"])
    allowed = (rows == NIL) | permitted(tokenised.store, queries, types, owners, rows.clip(0))
    counted = np.flatnonzero(allowed & ~lapsed & (outcomes["row"] != UNMARKED) & (votes > 0))
    return with_votes(decision, owners[counted], rows[counted], votes[counted])


def senses_of(queries: Sequence[Query]) -> Array:
    """A hash of the long form that the document gives each span, or 0."""
    forms = [query.name.casefold() if query.relation == SHORT_FORM else "" for query in queries]
    return hash_strings(forms) * np.array([bool(form) for form in forms], np.uint64)


def chances_of(decision: Decision, spans: Array, rows: Array) -> Array:
    """The probability of each pair of a span and a row, which may be `NIL`."""
    keys = owners_of(decision.offsets) << 32 | decision.rows
    order = keys.argsort()
    places = places_in(keys[order], spans << 32 | rows.clip(0))
    return np.where(rows < 0, decision.nil[spans], np.append(decision.probabilities[order], 0)[places])


def with_votes(decision: Decision, spans: Array, rows: Array, votes: Array) -> Decision:
    """Mix votes for rows and for `NIL` into a decision, which has a weight of 1."""
    count, known = len(decision.nil), rows != NIL
    totals = 1 + np.bincount(spans, votes, count)
    nil = (decision.nil + np.bincount(spans[~known], votes[~known], count)) / totals
    keys = np.append(owners_of(decision.offsets) << 32 | decision.rows, spans[known] << 32 | rows[known])
    pairs, groups = np.unique(keys, return_inverse=True)
    shares = np.bincount(groups, np.append(decision.probabilities, votes[known])) / totals[pairs >> 32]
    offsets = offsets_of(np.bincount(pairs >> 32, minlength=count))
    return Decision.sorted(offsets, pairs & 0xFFFFFFFF, shares.astype(np.float32), nil.astype(np.float32))


def _leaders(decision: Decision) -> Array:
    """Each span's likeliest row, or -1."""
    return np.where(lengths_of(decision.offsets), np.append(decision.rows, -1)[decision.offsets[:-1]], -1)
