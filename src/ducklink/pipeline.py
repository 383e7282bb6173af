"""The way a batch of documents flows: text, mentions, candidates, features, ranking, links."""

from bisect import insort
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ducklink._core.arrays import Array, lengths_of, owners_of, take_ranges
from ducklink._core.hashing import number_distinct
from ducklink.batch.splitting import slices_of_sections
from ducklink.batch.tokenised import Spans, TokenisedBatch
from ducklink.candidates.queries import given_queries, make_queries
from ducklink.kb.store import Store
from ducklink.mentions.detector import Detector
from ducklink.mentions.rulings import Rulebook, Ruled, Ruling, Run, enforce
from ducklink.mentions.unknown import unknown_names
from ducklink.ranking.decision import Decision, Finder, Method
from ducklink.records import DEFAULT_MIN_SCORE, Alternative, Document, EntityField, Link


@dataclass(frozen=True)
class LinkOptions:
    """How the caller wants to be answered."""

    nil: bool = True
    top_k: int = 0
    types: tuple[str, ...] = ()
    min_score: float | None = None
    unknown: bool = False
    fields: tuple[str, ...] = ()

    @property
    def threshold(self) -> float:
        """The least score of a link in raw text."""
        return DEFAULT_MIN_SCORE if self.min_score is None else self.min_score


@dataclass(frozen=True)
class Pipeline:
    store: Store
    detector: Detector
    method: Method
    rulebook: Rulebook | None = None

    def link(self, documents: Sequence[Document], options: LinkOptions) -> list[list[Link]]:
        given = self._resolve([d for d in documents if d.mentions is not None], options)
        found = self._find([d.text for d in documents if d.mentions is None], options)
        links = [next(found if document.mentions is None else given) for document in documents]
        self.add_fields(chain.from_iterable(links), options.fields)
        return links

    def add_fields(self, links: Iterable[Link], fields: Collection[str]) -> None:
        """Give each link to an entity these fields of it."""
        if not fields:
            return
        linked = [(link, link.entity) for link in links if link.entity is not None]
        ids = list({id for _, id in linked})
        rows = self.store.find(ids)
        uris, types = (dict(zip(ids, self.store.values(name, rows), strict=True)) for name in EntityField)
        for link, id in linked:
            if EntityField.URI in fields:
                link.uri = uris[id] or self.store.default_uri(id)
            if EntityField.TYPES in fields:
                link.types = tuple(types[id])

    def _resolve(self, documents: Sequence[Document], options: LinkOptions) -> Iterator[list[Link]]:
        tokenised = TokenisedBatch([document.text for document in documents], self.store)
        spans, order = tokenised.given_spans(documents)
        queries = given_queries(tokenised, spans, documents, order)
        links: list[Link] = []
        method = self._ruled(self.rulebook.rulings(tokenised) if self.rulebook and len(spans) else {})
        for part in slices_of_sections(spans):
            decision = method.decide(tokenised, spans[part], queries[part], options.types)
            links += self._answers(tokenised, spans[part], decision, options, nil=options.nil)
        as_given = (links[place] for place in np.argsort(order).tolist())
        for document in documents:
            yield [next(as_given) for _ in document.mentions or ()]

    def _find(self, texts: Sequence[str], options: LinkOptions) -> Iterator[list[Link]]:
        tokenised = TokenisedBatch(texts, self.store)
        links: list[list[Link]] = [[] for _ in texts]
        rulings = self.rulebook.rulings(tokenised) if self.rulebook else {}
        for spans, found in (
            self._found(tokenised, self._ruled(rulings), options) if len(tokenised.words.starts) else ()
        ):
            for text, link in zip(spans.texts.tolist(), found, strict=True):
                links[text].append(link)
        if rulings:
            missed = enforce(tokenised, rulings, links, options.types, options.top_k)
            for text, link in self._as_given(tokenised, missed, self._ruled(rulings), options):
                insort(links[text], link, key=lambda link: link.start)
        yield from (sorted(own, key=lambda link: link.start) for own in links) if options.unknown else links

    def _as_given(
        self, tokenised: TokenisedBatch, spans: Spans, method: Method, options: LinkOptions
    ) -> Iterator[tuple[int, Link]]:
        """The text and the link of those spans of raw text that, taken for mentions, have an entity."""
        queries = make_queries(tokenised, spans) if len(spans) else []
        for part in slices_of_sections(spans):
            decision = method.decide(tokenised, spans[part], queries[part], options.types)
            links = self._answers(tokenised, spans[part], decision, options, nil=options.nil)
            for text, link in zip(spans.texts[part].tolist(), links, strict=True):
                if link.entity is not None and link.score >= options.threshold:
                    yield text, link

    def _ruled(self, rulings: dict[Run, Ruling]) -> Method:
        return Ruled(self.method, rulings) if rulings else self.method

    def _found(
        self, tokenised: TokenisedBatch, method: Method, options: LinkOptions
    ) -> Iterator[tuple[Spans, list[Link]]]:
        least = options.threshold
        joint, linked = isinstance(self.method, Finder), []
        if options.unknown or not joint:
            mentions, names = self.detector.propose(tokenised, least, unknown=options.unknown)
        if isinstance(self.method, Finder):
            decided = self.method.find(tokenised, options.types, options.min_score)
        else:
            answers = self.detector.answers(tokenised, mentions, method, options.types)
            decided = (self.detector.confirm(answered, least, nil=options.nil) for answered in answers)
        for spans, decision in decided:
            linked.append(spans)
            yield spans, self._answers(tokenised, spans, decision, options, nil=False)
        if options.unknown and names is not None:
            for spans, scores in unknown_names(tokenised, names, linked, method, least):
                nothing = Decision(
                    np.zeros(len(spans) + 1, np.int64), np.empty(0, np.int64), np.empty(0), scores
                )
                yield spans, self._answers(tokenised, spans, nothing, options, nil=True)

    def _answers(
        self, tokenised: TokenisedBatch, spans: Spans, decision: Decision, options: LinkOptions, *, nil: bool
    ) -> list[Link]:
        top_k, least = options.top_k, options.min_score or 0
        ranked = self._leading(decision, max(top_k, 1))
        places = zip(spans.starts.tolist(), spans.ends.tolist(), tokenised.surfaces(spans), strict=True)
        links = []
        for place, answers, nil_score in zip(places, ranked, decision.nil.tolist(), strict=True):
            if not answers or (nil and max(nil_score, least) > answers[0].score):
                answers.insert(0, Alternative(None, None, nil_score))
            best = answers[0]
            links.append(Link(*place, best.entity, best.name, best.score, tuple(answers[:top_k])))
        return links

    def _leading(self, decision: Decision, count: int) -> Iterator[list[Alternative]]:
        """Each span's `count` likeliest entities. Ties go to the lower id."""
        offsets, pairs = take_ranges(decision.offsets[:-1], _with_ties(decision, count))
        inverse, firsts = number_distinct(decision.rows[pairs])
        rows = decision.rows[pairs[firsts]]
        ids, names = self.store.values("id", rows), self.store.values("name", rows)
        scores = decision.probabilities[pairs].tolist()
        answers = [
            Alternative(ids[at], names[at], score) for at, score in zip(inverse.tolist(), scores, strict=True)
        ]
        for start, end in zip(offsets[:-1].tolist(), offsets[1:].tolist(), strict=True):
            own = answers[start:end]
            yield own if len(own) < 2 else sorted(own, key=lambda o: (-o.score, o.entity))[:count]


def _with_ties(decision: Decision, count: int) -> Array:
    """How many of each span's candidates are at least as likely as its `count`th."""
    lengths, owners = lengths_of(decision.offsets), owners_of(decision.offsets)
    cut = decision.probabilities[(decision.offsets[:-1] + np.minimum(lengths, count) - 1)[owners]]
    return np.bincount(owners[decision.probabilities >= cut], minlength=len(lengths))
