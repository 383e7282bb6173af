"""A batch's candidate spans with their features, some at a time so that a long text needs little memory."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ducklink._core.lists import Features
from ducklink.batch.tokenised import PASSAGE_WORDS, TokenisedBatch
from ducklink.mentions.candidate_spans import CandidateSpans, RunFinder, sorted_runs
from ducklink.mentions.casing import read_casing
from ducklink.mentions.crf import CRF, tag
from ducklink.mentions.crf_inputs import crf_inputs
from ducklink.mentions.features import span_features
from ducklink.mentions.kb_statistics import KBStatistics
from ducklink.mentions.lookup import Source
from ducklink.mentions.short_forms import find_short_forms
from ducklink.mentions.word_table import WordTable


def survey(
    tokenised: TokenisedBatch, statistics: KBStatistics, sources: Sequence[Source], crf: CRF | None
) -> Iterator[tuple[CandidateSpans, Features]]:
    """Every run of words that might be a mention, in order. The batch must have at least one word."""
    casing, short_forms = read_casing(tokenised), find_short_forms(tokenised)
    lattice = tag(crf, crf_inputs(tokenised, casing, short_forms)) if crf else None
    finder, table = RunFinder(tokenised, casing, sources), WordTable(tokenised, casing, statistics)
    every = finder.runs(short_forms[:, :2], short_forms[:, 2:], *([lattice.suggestions()] if lattice else []))
    # Whole passages, as many as have about the words of one.
    starts = np.unique(tokenised.passages.searchsorted(tokenised.passages[:: 2 * PASSAGE_WORDS]))
    for start, end in pairwise([*starts.tolist(), len(tokenised.passages)]):
        own = every[slice(*every[:, 0].searchsorted([start, end]))]
        used = short_forms[(start <= short_forms[:, 0]) & (short_forms[:, 0] < end)]
        # An abbreviation may have been defined in another passage.
        runs = finder.look_up(own if len(starts) == 1 else sorted_runs(own, used[:, 2:]))
        features = span_features(tokenised, casing, statistics, table, runs, used)
        features |= lattice.features(runs) if lattice else {}
        if len(starts) > 1:
            kept = np.flatnonzero((start <= runs.firsts) & (runs.firsts < end))
            runs, features = runs.take(kept), {name: values[kept] for name, values in features.items()}
        yield runs, features
