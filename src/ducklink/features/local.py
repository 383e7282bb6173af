"""Evidence for each candidate from its own mention alone: names, fame, the words around it, and labels."""

import numpy as np

from ducklink._core.arrays import Array, Ragged, lengths_of, take_lists
from ducklink._core.hashing import number_distinct
from ducklink._core.kernels import kernel
from ducklink._core.lists import Features, Lists
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates import generation as g
from ducklink.candidates import matching as m
from ducklink.candidates import queries as q
from ducklink.embeddings.vectors import QuantisedVectors, add_scaled, dot, pair_cosines
from ducklink.features.overlap import OVERLAP, Context, Terms, overlaps
from ducklink.kb.labels import Labels
from ducklink.kb.segment import STATISTICS, popularity_prior
from ducklink.text import words as w
from ducklink.text.lexicon import short_keys
from ducklink.text.spelling import name_keys

WINDOW_WORDS = 16
SURROUNDING_WORDS = 3
GIVEN_SCALE = 3


def local_evidence(
    tokenised: TokenisedBatch, spans: Spans, candidates: g.Candidates, labels: Labels | None
) -> Features:
    lists = Lists(candidates.offsets)
    entities, firsts = number_distinct(candidates.rows)
    rows = candidates.rows[firsts]
    evidence = (
        _names(candidates, lists)
        | _other_forms(candidates, lists)
        | _span(candidates, lists)
        | _fame(tokenised.store.take("statistics", rows)[entities], candidates, lists)
        | _meaning(tokenised, spans, candidates, lists, rows, entities)
        | _shared_words(tokenised, spans, candidates, lists, rows, entities)
    )
    evidence |= _context_of_phrases(evidence)
    if labels is not None:
        evidence |= _labels(tokenised, spans, candidates, lists, labels)
    return evidence


def _names(candidates: g.Candidates, lists: Lists) -> Features:
    evidence = dict(zip(m.MATCH, np.ascontiguousarray(candidates.match.T), strict=True))
    counts, given = evidence["count"], candidates.support[:, g.GIVEN]
    return evidence | {
        "count": np.log1p(counts) / 3,
        "count_share": counts / (lists.total(counts) + 1),
        "similarity_behind": lists.behind(evidence["similarity"]),
        # Without a list every candidate is level with the heaviest, so having one is no evidence.
        "given_prior": np.log(np.where(given > 0, given, 1)) / GIVEN_SCALE,
    }


def _other_forms(candidates: g.Candidates, lists: Lists) -> Features:
    relations = np.array([query.relation for query in candidates.queries])[candidates.query_of][lists.owners]
    strength = candidates.support[:, g.OTHER_SIMILARITY] ** 3
    return {
        "short_form": strength * (relations == q.SHORT_FORM),
        "fuller_ends": strength * (relations == q.ENDS_FULLER),
        "fuller_begins": strength * (relations == q.BEGINS_FULLER),
        "fuller_initials": strength * (relations == q.INITIALS),
        "has_fuller": relations == q.ENDS_FULLER,
        "fuller_unknown": (relations == q.ENDS_FULLER) * (1 - lists.highest(strength)),
    }


def _span(candidates: g.Candidates, lists: Lists) -> Features:
    """The same for all of a span's candidates: it changes how much the rest counts."""
    words, match = candidates.words, candidates.match
    lengths = lengths_of(words.offsets)[candidates.query_of]
    endings = np.append(words.shapes, w.CASELESS)[words.offsets[1:] - 1][candidates.query_of]
    # A phrase such as "kidney stone" means what it says; a proper name is often short for a longer one.
    phrase = ((endings == w.LOWER) & (lengths > 0))[lists.owners]
    return {
        "one_word": (lengths == 1)[lists.owners],
        "phrase": phrase,
        "phrase_exact": phrase * match[:, m.EXACT],
        "phrase_same_stems": phrase * match[:, m.SAME_STEMS],
        "phrase_name_covered": phrase * match[:, m.NAME_COVERED] ** 2,
        "namesakes": np.log1p(lists.total(match[:, m.EXACT])) / 3,
        "any_exact": lists.highest(match[:, m.EXACT]),
        "any_own_name": lists.highest(match[:, m.OWN_NAME]),
    }


def _fame(statistics: Array, candidates: g.Candidates, lists: Lists) -> Features:
    fame = popularity_prior(statistics) / 5
    named = np.maximum(candidates.match[:, m.EXACT], 1 - lists.highest(candidates.match[:, m.EXACT]))
    evidence = dict(zip(STATISTICS, np.ascontiguousarray(statistics.T) / 5, strict=True))
    return evidence | {"fame": fame, "fame_behind": fame - lists.highest(fame * named)}


def around(tokenised: TokenisedBatch, spans: Spans, words: int) -> Array:
    """The sum of the word vectors on both sides of each span, within its section."""
    starts = np.maximum(spans.firsts - words, tokenised.sections[spans.sections])
    ends = np.minimum(spans.lasts + words, tokenised.sections[spans.sections + 1])
    return tokenised.vectors.sums(starts, spans.firsts) + tokenised.vectors.sums(spans.lasts, ends)


def _meaning(
    tokenised: TokenisedBatch,
    spans: Spans,
    candidates: g.Candidates,
    lists: Lists,
    rows: Array,
    entities: Array,
) -> Features:
    store = tokenised.store
    names, texts = (
        QuantisedVectors.of(store.take("name_vectors", rows)),
        QuantisedVectors.of(store.take("text_vectors", rows)),
    )
    mentions = candidates.vectors[candidates.query_of]
    sections, topics = (
        _without(v[spans.sections], mentions) for v in (tokenised.section_vectors, tokenised.topic_vectors)
    )
    evidence = {
        "name_meaning": pair_cosines(mentions, lists.offsets, names, entities),
        "description_meaning": pair_cosines(mentions, lists.offsets, texts, entities),
        "window_meaning": 2
        * pair_cosines(around(tokenised, spans, WINDOW_WORDS), lists.offsets, texts, entities),
        "topic_meaning": 2 * pair_cosines(topics, lists.offsets, texts, entities),
        "topic_of_name": 2 * pair_cosines(topics, lists.offsets, names, entities),
        "section_meaning": 2 * pair_cosines(sections, lists.offsets, texts, entities),
    }
    return evidence | {
        f"{name}_behind": lists.behind(evidence[name]) for name in ("name_meaning", "section_meaning")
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


def _shared_words(
    tokenised: TokenisedBatch,
    spans: Spans,
    candidates: g.Candidates,
    lists: Lists,
    rows: Array,
    entities: Array,
) -> Features:
    terms = Terms(
        *(tokenised.store.take_lists(name, rows) for name in ("name_terms", "alias_terms", "text_terms"))
    )
    context = Context(
        tokenised.short_stems,
        tokenised.weights,
        tokenised.sections,
        spans.firsts,
        spans.lasts,
        spans.sections,
    )
    queries = take_lists(
        Ragged(candidates.words.offsets, short_keys(candidates.words.stems)), candidates.query_of
    )
    shared = np.log1p(overlaps(context, queries, lists.offsets, entities, terms).T, order="C")
    return dict(zip(OVERLAP, shared, strict=True))


def _context_of_phrases(evidence: Features) -> Features:
    """Context picks among the bearers of a proper name. It lures a general phrase toward a special case."""
    meaning = sum(
        evidence[name] for name in ("window_meaning", "section_meaning", "topic_meaning", "topic_of_name")
    )
    words = sum(
        evidence[name] for name in ("name_in_section", "description_in_section", "description_nearby")
    )
    return {
        "phrase_context_meaning": evidence["phrase"] * meaning,
        "phrase_context_words": evidence["phrase"] * words,
    }


def _labels(
    tokenised: TokenisedBatch, spans: Spans, candidates: g.Candidates, lists: Lists, labels: Labels
) -> Features:
    counts, support = candidates.support[:, g.LABEL_COUNT], candidates.support
    totals = lists.total(counts)
    nil = labels.nil_names.of(name_keys(candidates.words.spellings()))[candidates.query_of][lists.owners]
    evidence = {
        "label_count": np.log1p(counts) / 2,
        "label_share": counts / (totals + nil + 0.5),
        "label_total": np.log1p(totals) / 3,
        "label_similarity": support[:, g.LABEL_SIMILARITY] ** 2,
        "label_other_form": np.log1p(support[:, g.OTHER_LABEL_COUNT]) / 2,
        "label_nil_share": nil / (totals + nil + 0.5),
        "label_entity": np.log1p(labels.entities.of(candidates.rows)) / 3,
    }
    places = labels.entities.places(candidates.rows)
    seen, firsts = number_distinct(places)
    for name, table, queries in (
        ("label_context", labels.contexts, tokenised.section_vectors[spans.sections]),
        ("label_surroundings", labels.surroundings, around(tokenised, spans, SURROUNDING_WORDS)),
    ):
        # The table's last row, which a place of -1 picks, is zeros.
        evidence[name] = pair_cosines(
            queries, lists.offsets, QuantisedVectors.of(table[places[firsts]]), seen
        )
    return evidence | {"label_seen": places >= 0}
