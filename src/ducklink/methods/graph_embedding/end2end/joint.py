"""Joint detection: every span with a candidate is scored, and the best that do not overlap are kept."""

from dataclasses import replace

import numpy as np

from ducklink._core.arrays import Array, reduce_lists
from ducklink._core.kernels import kernel
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.kb.labels import Labels
from ducklink.mentions.candidate_spans import RunFinder, sums
from ducklink.mentions.casing import read_casing
from ducklink.mentions.lookup import sources_of
from ducklink.methods.graph_embedding.prior import Scored
from ducklink.text.words import PARAGRAPH

MAX_SPAN_WORDS = 10
JOINT_CANDIDATES = 6
"""Most spans are no mention, and scoring thirty candidates for each would take most of the time."""


def possible_spans(tokenised: TokenisedBatch, labels: Labels | None) -> Spans:
    """Every span of up to `MAX_SPAN_WORDS` words that may be a name, sorted by position."""
    words, casing = tokenised.words, read_casing(tokenised)
    finder = RunFinder(tokenised, casing, sources_of(tokenised.store, labels.names if labels else None))
    found = finder.look_up(finder.runs())
    whole = sums(words.gaps == PARAGRAPH, found.firsts + 1, found.lasts) == 0
    plausible = (found.named["namesakes"] > 0) | (
        casing.capital[found.firsts] & casing.capital[found.lasts - 1]
    )
    kept = whole & plausible & (found.lasts - found.firsts <= MAX_SPAN_WORDS)
    texts = casing.texts[found.firsts[kept]]
    starts, ends = (found.places[kept] - words.text_starts[texts, None]).T
    spans = tokenised.spans(texts, starts, ends)
    # A span that left its section could overlap one that is decided apart from it.
    spans = spans[spans.lasts <= tokenised.sections[spans.sections + 1]]
    return spans[np.lexsort((spans.ends, spans.starts, spans.texts))]


def best_scores(scored: Scored) -> Array:
    """Each span's highest score, or -inf if it has no candidate."""
    return reduce_lists(np.maximum, scored.scores, scored.offsets, -np.inf)


def disjoint(firsts: Array, lasts: Array, best: Array) -> Array:
    """The sorted indices of the spans kept by greedy non-maximum suppression over the scores `best`."""
    order = np.argsort(-best, kind="stable")
    order = order[np.isfinite(best[order])]
    origin = firsts.min()
    return np.sort(order[_keep_greedily(firsts[order] - origin, lasts[order] - origin)])


def without_shared_punctuation(spans: Spans) -> Spans:
    """Two adjacent spans may both include a punctuation mark between them. The first keeps it."""
    after = np.where(np.diff(spans.texts, prepend=-1) == 0, np.roll(spans.ends, 1), 0)
    return replace(spans, starts=np.maximum(spans.starts, after))


@kernel
def _keep_greedily(firsts: Array, lasts: Array) -> Array:
    taken, kept = np.zeros(lasts.max() if len(lasts) else 0, np.bool_), np.zeros(len(firsts), np.bool_)
    for span in range(len(firsts)):
        if not taken[firsts[span] : lasts[span]].any():
            taken[firsts[span] : lasts[span]] = kept[span] = True
    return kept
