"""A batch of texts as every stage sees it, and the spans in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ducklink._core.arrays import Array, Ragged, lengths_of, offsets_of, owners_of, reduce_lists
from ducklink.embeddings.static import WordVectors
from ducklink.kb.coordination import find_coordinated
from ducklink.kb.description_links import choose_description_links
from ducklink.kb.names import scan
from ducklink.kb.store import Store
from ducklink.kb.usage import CAPITALISED, ENTITIES, IN_LOWER_CASE, usage_of
from ducklink.records import Document
from ducklink.text.abbreviations import find_abbreviations
from ducklink.text.words import LOWER, TITLE, UPPER

SECTION_WORDS = 1500
"""A longer text is cut into equal sections. A mention's context and its fellow mentions are its section's."""
PASSAGE_WORDS = 12 * SECTION_WORDS
"""Mention detection looks for other uses of the same words within a passage of at most this length."""
_OPENING_WORDS = 12


@dataclass(frozen=True)
class Spans:
    """Spans in the order of their texts and positions. Each array has one value a span."""

    texts: Array
    starts: Array
    ends: Array
    firsts: Array
    """The span's first word in the batch."""
    lasts: Array
    """The word after its last."""
    sections: Array

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: Array | slice) -> Self:
        return type(self)(*(values[which] for values in vars(self).values()))


class TokenisedBatch:
    """What is known of each word, worked out when first asked for. No text bears on another."""

    def __init__(self, texts: Sequence[str], store: Store) -> None:
        self.texts, self.store = texts, store
        self.words, self.phrases = store.read(texts)
        lengths = lengths_of(self.words.offsets)
        counts = np.maximum(-(-lengths // SECTION_WORDS), 1)
        self._first_sections = offsets_of(counts)
        owners = owners_of(self._first_sections)
        shares = np.arange(len(owners)) - self._first_sections[owners]
        starts = self.words.offsets[owners] + shares * lengths[owners] // counts[owners]
        self.sections: Array = np.concatenate([starts, self.words.offsets[-1:]])
        """Section `s` has the words `sections[s]:sections[s + 1]`."""

    @cached_property
    def vectors(self) -> WordVectors:
        return self.store.encoder.word_vectors(self.words)

    @cached_property
    def section_vectors(self) -> Array:
        return self.vectors.sums(self.sections[:-1], self.sections[1:])

    @cached_property
    def topic_vectors(self) -> Array:
        """Each section's direction without its names and numbers; its opening words count for more."""
        common = (self.rarities[:, 0] <= self.rarities[:, 1]) & (self.rarities[:, 0] < 1)
        places = np.arange(len(common)) - self.sections[:-1].repeat(lengths_of(self.sections))
        weights = common * self.weights * np.where(places < _OPENING_WORDS, 3, 1)
        return self.vectors.sums(self.sections[:-1], self.sections[1:], weights)

    @cached_property
    def ordinary(self) -> Array:
        """The words in lower case. In a section with no capitals, only those that are usually written so."""
        shapes, usage, (lower, capitalised) = self.words.shapes, self.usage, self.rarities.T
        cased = reduce_lists(np.logical_or, (shapes == TITLE) | (shapes == UPPER), self.sections)
        usually = (lower < capitalised) | (usage[:, IN_LOWER_CASE] > usage[:, CAPITALISED])
        return (shapes == LOWER) & (usually | cased.repeat(lengths_of(self.sections)))

    @cached_property
    def terms(self) -> Array:
        """Each word's term, which all of its forms share."""
        return self.phrases.per_token("term")

    @cached_property
    def rarities(self) -> Array:
        """See `Lexicon.rarities`."""
        return self.store.lexicon.rarities(self.words.keys)

    @cached_property
    def usage(self) -> Array:
        """See `kb.usage`."""
        return usage_of(self.store.base.part["usage"], self.terms)

    @cached_property
    def weights(self) -> Array:
        """How much each word tells, from 0 to 1: it is rare both in everyday text and in the KB."""
        in_general = np.clip((self.rarities.min(axis=1) - 0.35) / 0.45, 0, 1)
        in_kb = 1 - np.log1p(self.usage[:, ENTITIES]) / np.log(len(self.store.base) + 20)
        return (in_general * np.sqrt(in_kb.clip(0))).astype(np.float32)

    @cached_property
    def matches(self) -> list[Array]:
        """For each segment of the KB, what `kb.names.scan` finds."""
        return [scan(segment.names, self.phrases) for segment in self.store.segments]

    @cached_property
    def coordinated(self) -> Array:
        """See `find_coordinated`."""
        return np.concatenate(
            [find_coordinated(segment.names, self.phrases) for segment in self.store.segments]
        )

    @cached_property
    def abbreviations(self) -> list[dict[str, tuple[int, int]]]:
        """For each text, what `find_abbreviations` gives."""
        return [*map(find_abbreviations, self.texts)]

    @cached_property
    def passages(self) -> Array:
        """For each word, the first word of its passage."""
        origins = self.words.offsets[:-1].repeat(lengths_of(self.words.offsets))
        places = np.arange(len(origins))
        return places - (places - origins) % PASSAGE_WORDS

    @cached_property
    def clear_names(self) -> tuple[Array, Array, Array, Array]:
        """The capitalised names that clearly mean one entity: first word, word after, name key and row."""
        index, words = self.store.base.names, self.words
        nobody = Ragged(np.zeros(len(self.texts) + 1, np.int64), np.empty(0, np.int32))
        found = choose_description_links(
            index, words, self.matches[0], self.rarities, np.full(len(self.texts), -1), nobody
        )
        found = found[(words.shapes[found[:, 1]] != LOWER) & ~self.store.excluded()[1][found[:, 3]]]
        _, firsts, lasts, rows, places = found.T
        return firsts, lasts, index.keys.keys[self.matches[0][places, 2]], rows

    def around(self, spans: Spans, words: int) -> Array:
        """The sum of the vectors of so many words on either side of each span, within its section."""
        starts = np.maximum(spans.firsts - words, self.sections[spans.sections])
        ends = np.minimum(spans.lasts + words, self.sections[spans.sections + 1])
        return self.vectors.sums(starts, spans.firsts) + self.vectors.sums(spans.lasts, ends)

    def spans(self, texts: Array, starts: Array, ends: Array) -> Spans:
        """Place spans, given by text and character offsets, among the words."""
        words = self.words
        firsts = words.ends.searchsorted(starts + words.text_starts[texts], side="right")
        lasts = np.maximum(words.starts.searchsorted(ends + words.text_starts[texts]), firsts)
        sections = self.sections.searchsorted(firsts, side="right") - 1
        sections = sections.clip(self._first_sections[texts], self._first_sections[texts + 1] - 1)
        return Spans(texts, starts, ends, firsts, lasts, sections)

    def given_spans(self, documents: Sequence[Document]) -> tuple[Spans, Array]:
        """The documents' own mentions, sorted, and the place of each among all the mentions as given."""
        marked = [
            (t, m.start, m.end) for t, document in enumerate(documents) for m in document.mentions or ()
        ]
        texts, starts, ends = np.array(marked, np.int64).reshape(-1, 3).T
        order = np.lexsort((ends, starts, texts))
        return self.spans(texts[order], starts[order], ends[order]), order

    def surfaces(self, spans: Spans) -> list[str]:
        places = zip(spans.texts.tolist(), spans.starts.tolist(), spans.ends.tolist(), strict=True)
        return [self.texts[text][start:end] for text, start, end in places]
