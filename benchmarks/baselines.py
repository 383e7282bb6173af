"""What a user could write in twenty lines: nearest names by trigrams or edit distance, and a dictionary."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import Stemmer
import wordfreq
from rapidfuzz import fuzz, process, utils
from sklearn.feature_extraction.text import TfidfVectorizer

from ducklink import Document, Link, Linker

Names = list[tuple[str, str]]
"""Each name or alias, with its entity's id."""
Nearest = Callable[[Sequence[str], Sequence[str]], Iterator[int]]

_AT_ONCE, _EVERYDAY_WORDS = 100, 1000
_WORD = re.compile(r"\w+")


def names_of(linker: Linker) -> Names:
    """Own names first and the most popular entities first, since the first of equals wins."""
    table = linker.store.base.table("entities").select(["id", "name", "aliases", "popularity"]).to_pylist()
    table.sort(key=lambda entity: -(entity["popularity"] or 0))
    return [(e["name"], e["id"]) for e in table] + [(alias, e["id"]) for e in table for alias in e["aliases"]]


def without_everyday_words(names: Names, language: str) -> Names:
    """Less the names that would match all over any text: the shortest, and the commonest words."""
    common = set(wordfreq.top_n_list(language, _EVERYDAY_WORDS))
    return [(name, id) for name, id in names if len(name) > 2 and name.casefold() not in common]


def by_trigrams(queries: Sequence[str], names: Sequence[str]) -> Iterator[int]:
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    known = vectoriser.fit_transform(names).T.tocsr()
    for start in range(0, len(queries), _AT_ONCE):
        yield from (vectoriser.transform(queries[start : start + _AT_ONCE]) @ known).toarray().argmax(axis=1)


def by_rapidfuzz(queries: Sequence[str], names: Sequence[str]) -> Iterator[int]:
    for start in range(0, len(queries), _AT_ONCE):
        some = queries[start : start + _AT_ONCE]
        yield from process.cdist(
            some, names, scorer=fuzz.token_sort_ratio, processor=utils.default_process
        ).argmax(axis=1)


def link_spans(nearest: Nearest, names: Names, documents: Sequence[Document]) -> list[list[Link]]:
    queries = sorted({d.text[m.start : m.end] for d in documents for m in d.mentions or ()})
    chosen = dict(zip(queries, nearest(queries, [name for name, _ in names]), strict=True))
    return [
        [_link(d.text, m.start, m.end, names[chosen[d.text[m.start : m.end]]][1]) for m in d.mentions or ()]
        for d in documents
    ]


def look_up(names: Names, documents: Sequence[Document], stemmer: str | None) -> list[list[Link]]:
    """The longest matches from left to right, case-folded and stemmed in the language `stemmer`, if given."""
    stem = Stemmer.Stemmer(stemmer).stemWords if stemmer else list
    entities = {tuple(stem(_WORD.findall(name.casefold()))): id for name, id in reversed(names)}
    longest = min(max(map(len, entities)), 16)

    def links(text: str) -> Iterator[Link]:
        words = list(_WORD.finditer(text))
        stems, first = stem([word[0].casefold() for word in words]), 0
        while first < len(words):
            ends = range(min(first + longest, len(words)), first, -1)
            if last := next((end for end in ends if tuple(stems[first:end]) in entities), 0):
                yield _link(
                    text, words[first].start(), words[last - 1].end(), entities[tuple(stems[first:last])]
                )
            first = last or first + 1

    return [list(links(document.text)) for document in documents]


def _link(text: str, start: int, end: int, entity: str) -> Link:
    return Link(start, end, text[start:end], entity, None, 1.0)
