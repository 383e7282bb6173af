"""Joint detection: every run of words with a candidate is scored, and the best that do not overlap stay."""

from dataclasses import replace

import numpy as np

from ducklink._core.arrays import Array, reduce_lists
from ducklink._core.kernels import kernel
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.kb.labels import Labels
from ducklink.mentions.candidate_spans import find_runs, sums
from ducklink.mentions.casing import read_casing
from ducklink.mentions.lookup import Source
from ducklink.methods.graph_embedding.prior import Scored
from ducklink.text.words import PARAGRAPH

MAX_SPAN_WORDS = 10
JOINT_CANDIDATES = 6
"""Most runs of words are no mention, and scoring thirty candidates for each would take most of the time."""


def possible_spans(tokenised: TokenisedBatch, labels: Labels | None) -> Spans:
    store, words = tokenised.store, tokenised.words
    excluded = store.excluded(())
    sources = [Source(segment.names, mask) for segment, mask in zip(store.segments, excluded, strict=False)]
    sources += [Source(labels.names, excluded[1])] if labels else []
    style = read_casing(tokenised)
    runs = find_runs(tokenised, style, sources, np.empty((0, 2), np.int64))
    whole = sums(words.gaps == PARAGRAPH, runs.firsts + 1, runs.lasts) == 0
    kept = whole & (runs.lasts - runs.firsts <= MAX_SPAN_WORDS)
    texts = style.texts[runs.firsts[kept]]
    starts, ends = (runs.places[kept] - words.text_starts[texts, None]).T
    spans = tokenised.spans(texts, starts, ends)
    # A span that left its section could overlap one that is decided apart from it.
    spans = spans[spans.lasts <= tokenised.sections[spans.sections + 1]]
    return spans[np.lexsort((spans.ends, spans.starts, spans.texts))]


def best_scores(scored: Scored) -> Array:
    return reduce_lists(np.maximum, scored.scores, scored.offsets, -np.inf)


def disjoint(firsts: Array, lasts: Array, best: Array) -> Array:
    """In order, the spans left when each, by falling score, is kept if it shares no word with a kept one."""
    order = np.argsort(-best, kind="stable")
    order = order[np.isfinite(best[order])]
    origin = firsts.min()
    return np.sort(order[_claim(firsts[order] - origin, lasts[order] - origin)])


def trimmed(spans: Spans) -> Spans:
    """Two neighbours may both lay claim to a mark between them. The first gets it."""
    after = np.where(np.diff(spans.texts, prepend=-1) == 0, np.roll(spans.ends, 1), 0)
    return replace(spans, starts=np.maximum(spans.starts, after))


@kernel
def _claim(firsts: Array, lasts: Array) -> Array:
    taken, kept = np.zeros(lasts.max() if len(lasts) else 0, np.bool_), np.zeros(len(firsts), np.bool_)
    for span in range(len(firsts)):
        if not taken[firsts[span] : lasts[span]].any():
            taken[firsts[span] : lasts[span]] = kept[span] = True
    return kept
