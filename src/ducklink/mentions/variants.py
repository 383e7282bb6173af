"""Runs of words that may be a name in another form: inflected, reordered, misspelt or a word short."""

import numpy as np

from ducklink._core.arrays import Array, read_only
from ducklink._core.hashing import bucket_of, find
from ducklink._core.kernels import kernel, subkernel
from ducklink.kb import word_index as wi
from ducklink.kb.names import NameIndex
from ducklink.text import likeness as lk
from ducklink.text import name_keys as k
from ducklink.text import words as w
from ducklink.text.phrases import AMPERSAND, DOT, Phrases
from ducklink.text.word_forms import LEGAL

_MOST_WORDS = 8
_TYPO_LETTERS, _TYPO_RARITY, _TYPO_LIKENESS = 6, 0.9, 0.74
_LEGAL_WORDS = 4
_TELLING = 0.5


def mend_typos(index: NameIndex, text: Phrases) -> Phrases:
    """Give each word that neither the language nor the index knows the term of a word very like it."""
    return text._replace(vocabulary=read_only(_mended(index, text)))


@kernel
def _mended(index: NameIndex, text: Phrases) -> Array:
    vocabulary, scratch = text.vocabulary.copy(), np.empty(lk.SCRATCH, np.int32)
    terms, values = np.empty(1, np.uint32), np.empty(1, np.float32)
    for word in vocabulary:
        if (
            word.length >= _TYPO_LETTERS
            and word.rarity > _TYPO_RARITY
            and not (word.entities or word.classes)
        ):
            wi.similar_words(
                index.words, index.phrases, word, text.letters, wi.BY_ANY_PIECE, terms, values, scratch
            )
            if values[0] >= _TYPO_LIKENESS and not _has_word(
                index, text.letters[word.start : word.start + word.length]
            ):
                word.term = terms[0]
    return vocabulary


@subkernel
def _has_word(index: NameIndex, letters: Array) -> bool:
    start, end = find(index.words, wi.piece_key(letters, 0), 1)
    return start < end


@subkernel
def _is_listed(index: NameIndex, term: np.uint32) -> bool:
    offsets = index.postings.offsets
    bucket = bucket_of(k.spread(term), len(offsets) - 1)
    return bool(offsets[bucket] < offsets[bucket + 1])


@kernel
def variant_runs(index: NameIndex, text: Phrases, content: Array) -> Array:
    """The runs (first, last) that have a name's terms or roots in any order, or all its terms but one.

    Each begins and ends with a word that the mask `content` marks.
    """
    tokens, count = text.tokens, 0
    found = np.empty((len(tokens) + _MOST_WORDS, 2), np.int64)
    listed = np.empty(len(text.vocabulary), np.bool_)
    for number, word in enumerate(text.vocabulary):
        listed[number] = _is_listed(index, word.term)
    for first in range(len(tokens)):
        if count + _MOST_WORDS > len(found):
            found = np.concatenate((found, found))
        terms, roots, words, unlisted = np.uint64(0), np.uint64(0), 0, 0
        for place in range(first, min(first + _MOST_WORDS, len(tokens))):
            if (place > first and not continues(text, place)) or tokens[first].optional or not content[first]:
                break
            if tokens[place].optional:
                continue
            word = text.vocabulary[tokens[place].word]
            terms, roots = terms + k.spread(word.term), roots + k.spread(word.root)
            words, unlisted = words + 1, unlisted + (not listed[tokens[place].word])
            if unlisted and words > 3:
                break
            if content[place] and (
                (not unlisted and _has(index, k.salted(terms, k.BAG)))
                or (not unlisted and words > 1 and _has(index, k.salted(terms, k.SHORTENED)))
                or (words <= 3 and _has(index, k.salted(roots, k.ROOTS)))
            ):
                found[count, 0], found[count, 1] = first, place + 1
                count += 1
    return found[:count]


@subkernel
def _has(index: NameIndex, key: np.uint64) -> bool:
    start, end = find(index.keys, key, 1)
    return start < end


@subkernel
def continues(text: Phrases, place: int) -> bool:
    """Whether a name can go on from the last word: nothing parts them but a symbol or a short form's dot."""
    gap, before = text.tokens[place].gap, text.tokens[place - 1]
    word = text.vocabulary[before.word]
    if gap == w.WRAPPED and text.tokens[place].optional:
        return bool(text.vocabulary[text.tokens[place].word].shape != w.TITLE)  # "The" after a heading.
    abbreviated = before.symbol == DOT and word.length <= 3 and w.capitalised(word.shape)
    return bool(gap <= w.WRAPPED or (gap < w.PARAGRAPH and (abbreviated or before.symbol >= AMPERSAND)))


@subkernel
def _follows_initial(text: Phrases, place: int) -> bool:
    before = text.tokens[place - 1]
    word, dotted = text.vocabulary[before.word], before.symbol == DOT and text.tokens[place].gap == w.STOPPED
    return bool(dotted and word.length == 1 and word.shape == w.UPPER)


@kernel
def after_initials(text: Phrases, runs: Array) -> Array:
    """Which runs are one word that follows a lone initial, as in "M. Curie" but not in "U.S. Senate"."""
    found = np.zeros(len(runs), np.bool_)
    for run in range(len(runs)):
        first = runs[run, 0]
        if runs[run, 1] - first == 1 and _follows_initial(text, first):
            gap = text.tokens[first - 1].gap
            found[run] = gap != w.JOINED and not (text.tokens[first - 2].symbol == DOT and gap == w.STOPPED)
    return found


@kernel
def extended_runs(text: Phrases, runs: Array) -> Array:
    """Capitalised runs with the legal form or the possessive after them, or with an initial before."""
    tokens, count = text.tokens, 0
    found = np.empty((3 * len(runs), 2), np.int64)
    for run in range(len(runs)):
        first, last = runs[run, 0], runs[run, 1]
        if last - first == 1 and _follows_initial(text, first):
            found[count, 0], found[count, 1] = first - 1, last
            count += 1
        if last == len(tokens) or not w.capitalised(text.vocabulary[tokens[first].word].shape):
            continue
        if (
            tokens[last].optional
            and tokens[last].gap == w.JOINED
            and text.vocabulary[tokens[last].word].length == 1
        ):
            found[count, 0], found[count, 1] = first, last + 1
            count += 1
        end = last
        while (
            end < min(last + _LEGAL_WORDS, len(tokens)) and text.vocabulary[tokens[end].word].classes & LEGAL
        ):
            if not (continues(text, end) or tokens[end].gap == w.PUNCTUATED):
                break
            end += 1
        if end > last:
            found[count, 0], found[count, 1] = first, end
            count += 1
    return found[:count]


@kernel
def modified_runs(text: Phrases, runs: Array) -> Array:
    """Runs in lower case with the word or two before them, where names of the KB have those words too."""
    tokens, count = text.tokens, 0
    found = np.empty((2 * len(runs), 2), np.int64)
    for run in range(len(runs)):
        first, last = runs[run, 0], runs[run, 1]
        head = text.vocabulary[tokens[last - 1].word]
        if head.shape != w.LOWER or head.rarity < _TELLING or head.entities < 3:
            continue
        for start in range(first - 1, max(first - 3, -1), -1):
            word = text.vocabulary[tokens[start].word]
            if tokens[start + 1].gap > w.WRAPPED or not word.entities or word.rarity < _TELLING:
                break
            found[count, 0], found[count, 1] = start, last
            count += 1
    return found[:count]


@kernel
def identifiers(words: w.Words) -> Array:
    """Whole runs of words that only dots and underscores join, such as "os.path.is_dir"."""
    found, count, first = np.empty((len(words.starts), 2), np.int64), 0, 0
    for word in range(1, len(words.starts) + 1):
        joined = word < len(words.starts) and words.gaps[word] != w.PARAGRAPH
        for position in range(words.ends[word - 1], words.starts[word] if joined else 0):
            joined &= words.codes[position] == ord(".") or words.codes[position] == ord("_")
        if not joined or words.gaps[word] == w.TOUCHING:
            if 1 < word - first <= _MOST_WORDS and words.shapes[first] != w.NUMBER:
                found[count, 0], found[count, 1] = first, word
                count += 1
            first = word
    return found[:count]
