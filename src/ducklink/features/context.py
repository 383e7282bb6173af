"""Features of how a candidate's names and description fit the text around the mention."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel
from ducklink._core.lists import Features
from ducklink.candidates.generation import SINGLED_OUT
from ducklink.embeddings.vectors import add_scaled, dot
from ducklink.features.overlap import OVERLAP, Context, Terms, overlaps
from ducklink.features.pairs import Pairs

WINDOW_WORDS = 16


def context_features(pairs: Pairs) -> Features:
    cosines, shared = _cosines(pairs), _shared_words(pairs)
    words = shared["name_in_section"] + shared["description_in_section"] + shared["description_nearby"]
    return {
        **cosines,
        **shared,
        "section_cosine_margin": pairs.lists.margin(cosines["section_cosine"]),
        "query_explained_margin": pairs.lists.margin(shared["query_explained"]),
        "singled_out": pairs.candidates.support[:, SINGLED_OUT],
        "phrase_context_cosine": pairs.is_phrase * sum(cosines.values()),
        "inexact_context_cosine": pairs.is_outdone * sum(cosines.values()),
        "inexact_context_words": pairs.is_outdone * words,
        "phrase_context_words": pairs.is_phrase * words,
    }


def _cosines(pairs: Pairs) -> Features:
    tokenised, spans = pairs.tokenised, pairs.spans
    sections, topics = (
        _without(vectors[spans.sections], pairs.mention_vectors)
        for vectors in (tokenised.section_vectors, tokenised.topic_vectors)
    )
    return {
        "window_cosine": 2 * pairs.cosines(tokenised.around(spans, WINDOW_WORDS), pairs.text_vectors),
        "section_cosine": 2 * pairs.cosines(sections, pairs.text_vectors),
        "topic_cosine": 2 * pairs.cosines(topics, pairs.text_vectors),
        "topic_name_cosine": 2 * pairs.cosines(topics, pairs.name_vectors),
    }


@kernel
def _without(contexts: Array, mentions: Array) -> Array:
    """Take the mention's own direction out, or an entity would gain just by repeating its name."""
    for span in range(len(contexts)):
        context, along = contexts[span], dot(contexts[span], mentions[span])
        add_scaled(context, mentions[span], -along)
        # Where the mention is all there is, only rounding errors are left, and they point anywhere.
        if dot(context, context) < 1e-8 * along**2:
            context.fill(0)
    return contexts


def _shared_words(pairs: Pairs) -> Features:
    tokenised, spans, candidates = pairs.tokenised, pairs.spans, pairs.candidates
    terms = Terms(
        *(pairs.store.take_lists(name, pairs.rows) for name in ("name_terms", "alias_terms", "text_terms"))
    )
    of_spans = spans.firsts, spans.lasts, spans.sections, candidates.query_of
    context = Context(tokenised.terms, tokenised.weights, tokenised.sections, *of_spans)
    shared = np.log1p(
        overlaps(context, candidates.phrases, pairs.lists.offsets, pairs.entities, terms), order="C"
    )
    return dict(zip(OVERLAP, shared, strict=True))
