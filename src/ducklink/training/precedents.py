"""Record labelled documents as precedents, with what the linker's networks say in each place."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ducklink._core.arrays import Array, best_in_lists, owners_of, places_in, take_lists
from ducklink._core.hashing import code_points, hash_lists, hash_strings
from ducklink.batch.splitting import batches, slices_of_sections
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import make_queries
from ducklink.kb.precedents import NIL, OUTCOME, REJECTED, ROLE, UNMARKED, Precedents
from ducklink.kb.store import Store
from ducklink.mentions.candidate_spans import span_keys, sums
from ducklink.mentions.detector import Detector
from ducklink.mentions.recurrences import Watched, spans_of
from ducklink.ranking.analogy import SMALL, describe, topics
from ducklink.ranking.decision import Method
from ducklink.ranking.following import chances_of, senses_of
from ducklink.records import DEFAULT_MIN_SCORE, Document, Mention
from ducklink.text.phrase_set import PhraseSet
from ducklink.training.examples import gold_rows

_MOST_AGREEING, _MOST_DISAGREEING = 24, 200
"""How many precedents one name keeps for one outcome, where the networks agree with them and where not."""
_FITTED_NAME = 0.25


def merged_labels(documents: Sequence[Document]) -> list[Document]:
    """One document a text. Of several labels on one span the commonest stands, and of those the latest."""
    by_text: dict[str, list[Document]] = defaultdict(list)
    for document in documents:
        by_text[document.text].append(document)
    merged = []
    for text, copies in by_text.items():
        mentions = [mention for document in copies for mention in document.mentions or ()]
        counts = Counter(_label(m) for m in mentions if not m.is_unlabelled)
        ranked = sorted(mentions, key=lambda m: counts[_label(m)])
        if counts or not mentions:
            spans = {(m.start, m.end): m for m in ranked}
            merged.append(Document(text, [*spans.values()], copies[-1].id, all(d.partial for d in copies)))
    return merged


def _label(mention: Mention) -> tuple[object, ...]:
    return mention.start, mention.end, mention.rejected, mention.gold is None, *(mention.gold or ())


def record(
    store: Store, detector: Detector, method: Method, documents: Sequence[Document], *, fitted: bool
) -> Precedents:
    """The store's precedents, and those of `documents`. A text labelled anew loses its old ones.

    Neither `detector` nor `method` may follow precedents itself. `fitted` says whether they were fitted on
    these documents.
    """
    earlier = Precedents.read(store.snapshot.parts.get(ROLE))
    relabelled = np.isin(earlier.occurrences["document"], hash_strings([d.text for d in documents]))
    earlier = earlier.take(~relabelled)
    marked = {d.text[m.start : m.end] for d in documents for m in d.mentions or () if m.gold is not None}
    names = PhraseSet.of(store.read([*marked, *earlier.take(earlier.rows >= NIL).surfaces()])[1])
    parts = [
        part for batch in batches(documents) for part in _Batch(store, batch).record(detector, method, names)
    ]
    new = _weighed(Precedents.join([Precedents.empty(), *parts]))
    return Precedents.join([earlier, _thinned(_as_fitted(new, documents) if fitted else new)])


class _Batch:
    def __init__(self, store: Store, documents: Sequence[Document]) -> None:
        self._tokenised = TokenisedBatch([document.text for document in documents], store)
        self._complete = np.array([not document.partial for document in documents])
        spans, order = self._tokenised.given_spans(documents)
        worded = spans.firsts < spans.lasts
        self._spans, order = spans[worded], order[worded]
        self._gold = take_lists(gold_rows(store, documents), order)
        mentions = [mention for document in documents for mention in document.mentions or ()]
        self._rejected = np.array([mention.rejected for mention in mentions], np.bool_)[order]
        self._unlabelled = np.array([mention.is_unlabelled for mention in mentions], np.bool_)[order]

    def record(self, detector: Detector, method: Method, names: PhraseSet) -> Iterator[Precedents]:
        """`names` are the labelled ones: where complete text leaves one unmarked, that is a precedent too."""
        tokenised, spans = self._tokenised, self._spans
        if not len(tokenised.words.starts):
            return
        firsts, lasts = names.scan(tokenised.phrases)
        keys = np.union1d(span_keys(spans), firsts << 32 | lasts)
        watched = Watched(tokenised, keys >> 32, keys & 0xFFFFFFFF)
        proposed = detector.score(tokenised, DEFAULT_MIN_SCORE, watched=watched).mentions
        yield self._labelled(method, watched.runs.chances[places_in(keys, span_keys(spans))])

        fresh = proposed.take(np.flatnonzero(places_in(keys, span_keys(proposed)) < 0))
        chosen = proposed.disjoint()
        for runs in (watched.runs, fresh):
            others = spans_of(tokenised, runs)
            is_chosen = np.isin(span_keys(others), span_keys(chosen))
            touches, outreaches = self._overlaps(others)
            # A piece of a labelled mention may be a mention elsewhere, so only its context speaks against it.
            passed_by = self._complete[others.texts] & ~touches & (is_chosen | (runs is watched.runs))
            kept = np.flatnonzero(passed_by | (touches & ~np.isin(span_keys(others), span_keys(spans))))
            outcomes = np.zeros(len(kept), OUTCOME)
            outcomes["row"], outcomes["span_chance"] = UNMARKED, runs.chances[kept]
            outcomes["weight"] = (passed_by | outreaches)[kept]
            yield self._precedents(others[kept], outcomes)

    def _labelled(self, method: Method, span_chances: Array) -> Precedents:
        """Of several entities that a label accepts, the one that the method prefers stands for it."""
        tokenised, spans, (offsets, gold) = self._tokenised, self._spans, self._gold
        outcomes, queries = np.zeros(len(spans), OUTCOME), make_queries(tokenised, spans)
        owners, chances = owners_of(offsets), np.zeros(len(gold))
        for part in slices_of_sections(spans):
            decision = method.decide(tokenised, spans[part], queries[part], ())
            own = slice(offsets[part.start], offsets[part.stop])
            chances[own] = chances_of(decision, owners[own] - part.start, gold[own])
            outcomes["entity_chance"][part] = decision.nil
        best = best_in_lists(chances, offsets, 1)[1]
        outcomes["row"], outcomes["weight"], outcomes["span_chance"] = NIL, 1, span_chances
        outcomes["row"][owners[best]], outcomes["entity_chance"][owners[best]] = gold[best], chances[best]
        outcomes["row"][self._rejected] = REJECTED
        precedents = self._precedents(spans, outcomes)
        occurrences = precedents.occurrences
        outcomes["is_shared"] = self._is_shared(spans, precedents.rows) & (occurrences["case"] != SMALL)
        occurrences["sense"] = senses_of(queries)
        occurrences["topic"][outcomes["is_shared"]] = topics(tokenised, spans[outcomes["is_shared"]])
        return precedents.take(~self._unlabelled)

    def _is_shared(self, spans: Spans, rows: Array) -> Array:
        """Whether each span spells the names of several entities or, for NIL, of any."""
        tokenised = self._tokenised
        bearers: dict[int, set[int]] = defaultdict(set)
        for segment, matches in zip(tokenised.store.segments, tokenised.matches, strict=True):
            keys = matches[:, 0] << 32 | matches[:, 1]
            for first, last, start, end in matches[np.isin(keys, span_keys(spans))].tolist():
                bearers[first << 32 | last].update(
                    segment.names.entities[segment.names.keys.values[start:end]].tolist()
                )
        counts = np.array([len(bearers[key]) for key in span_keys(spans).tolist()], np.int64)
        return counts + (rows == NIL) > 1

    def _overlaps(self, others: Spans) -> tuple[Array, Array]:
        """Whether each shares a word with a marked mention, and whether it also has a word outside them."""
        marked, spans = np.zeros(len(self._tokenised.words.starts), np.bool_), self._spans[~self._rejected]
        for first, last in zip(spans.firsts.tolist(), spans.lasts.tolist(), strict=True):
            marked[first:last] = True
        shared = sums(marked, others.firsts, others.lasts)
        touches = (shared > 0) | np.isin(span_keys(others), span_keys(self._spans))
        return touches, (shared > 0) & (shared < others.lasts - others.firsts)

    def _precedents(self, spans: Spans, outcomes: Array) -> Precedents:
        tokenised, words = self._tokenised, self._tokenised.words
        origins = words.text_starts[spans.texts]
        starts = np.minimum(spans.starts, words.starts[spans.firsts] - origins)
        ends = np.maximum(spans.ends, words.ends[spans.lasts - 1] - origins)
        outcomes["known_rows"] = tokenised.store.rows
        names = code_points(tokenised.surfaces(replace(spans, starts=starts, ends=ends)))
        return Precedents(names, describe(tokenised, spans), outcomes)


def _weighed(precedents: Precedents) -> Precedents:
    """The repeats of a name in one document are not independent: n of them count as the root of n."""
    keys = hash_lists(precedents.names) + precedents.occurrences["document"]
    _, groups = np.unique(keys, return_inverse=True)
    weights = precedents.outcomes["weight"]
    weights /= np.sqrt(np.maximum(np.bincount(groups, weights), 1))[groups]
    return precedents


def _as_fitted(precedents: Precedents, documents: Sequence[Document]) -> Precedents:
    """Fitted networks know the names, and weigh context better than votes do, so a name's votes only nudge.

    Beside complete documents, partial ones follow others' conventions and get no vote by name.
    """
    outcomes, complete = precedents.outcomes, hash_strings([d.text for d in documents if not d.partial])
    if len(complete):
        outcomes["weight"] *= np.isin(precedents.occurrences["document"], complete)
    _, names = np.unique(hash_lists(precedents.names), return_inverse=True)
    outcomes["weight"] *= _FITTED_NAME / np.maximum(np.bincount(names, outcomes["weight"]), 1)[names]
    outcomes["is_fitted"] = True
    return precedents


def _thinned(precedents: Precedents) -> Precedents:
    """Linking reads all precedents of a name, so a common one keeps a sample that speaks for the rest."""
    outcomes, rows = precedents.outcomes, precedents.rows
    chances = np.where(rows < NIL, 1 - outcomes["span_chance"], outcomes["entity_chance"])
    agreeing = (chances > 0.7) & ((rows < 0) | (outcomes["span_chance"] > 0.7))
    keys = hash_lists(precedents.names) + (2 * rows + agreeing).astype(np.uint64)
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    order = groups.argsort(kind="stable")
    turns = np.empty(len(order), np.int64)
    turns[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    strides = -(-sizes[groups] // np.where(agreeing, _MOST_AGREEING, _MOST_DISAGREEING))
    outcomes["copies"] = strides
    return precedents.take(turns % strides == 0)
