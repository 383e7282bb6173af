"""Queries that are a whole name's initials or contraction, such as "NATO", "R&D", "W.Va." and "Calif."."""

import numpy as np

from ducklink._core.hashing import EMPTY, extend, finish, hash_range
from ducklink._core.kernels import subkernel
from ducklink.text import name_keys as k
from ducklink.text import words as w
from ducklink.text.phrases import AMPERSAND, DOT, Phrases
from ducklink.text.word_forms import CODE, CONJUNCTION

_MOST_LETTERS = 7


@subkernel
def is_short_form(query: Phrases, first: int, last: int) -> bool:
    """A few letters, in capitals or with a full stop."""
    letters = 0
    for token in query.tokens[first:last]:
        letters += query.vocabulary[token.word].length
    shape = query.vocabulary[query.tokens[first].word].shape
    return 2 <= letters <= _MOST_LETTERS and bool(
        query.tokens[last - 1].symbol == DOT or shape == w.UPPER or letters <= 3
    )


@subkernel
def acronym_key(query: Phrases, first: int, last: int) -> np.uint64:
    """Where to look for a plural such as "TECs", or for initials and a word, such as "ES cell". Else 0."""
    word = query.vocabulary[query.tokens[first].word]
    if last - first == 2 and word.shape == w.UPPER:
        return k.with_last_word(k.spelling_key(query, first, first + 1), query, last)
    if (
        last - first == 1
        and word.shape == w.TITLE
        and query.letters[word.start + word.length - 1] == ord("s")
    ):
        return k.salted(hash_range(query.letters, word.start, word.start + word.length - 1), k.ACRONYM)
    return np.uint64(0)


@subkernel
def initials_spelt(query: Phrases, first: int, last: int) -> np.uint64:
    """The query's `spelling_key`, with a digit that repeats a letter spelt out: "W3C" is "WWWC"."""
    word = query.vocabulary[query.tokens[first].word]
    if last - first > 1 or not word.classes & CODE:
        return k.spelling_key(query, first, last)
    state, previous = EMPTY, 0
    for letter in query.letters[word.start : word.start + word.length]:
        repeats = previous > 0 and ord("2") <= letter <= ord("4")
        for _ in range(letter - ord("1") if repeats else 1):
            state = extend(state, previous if repeats else letter)
        previous = letter
    return finish(state)


@subkernel
def acronym_fit(query: Phrases, first: int, last: int, names: Phrases, start: int, end: int) -> float:
    """1 if the query spells the name's initials, with or without those of words such as "of".

    It is less if the query joins its letters with "&" or a digit and the name is no such list.
    """
    key = initials_spelt(query, first, last)
    if k.initials_key(names, start, end, False) != key and k.initials_key(names, start, end, True) != key:
        return 0.0
    joined = query.tokens[first].symbol == AMPERSAND or key != k.spelling_key(query, first, last)
    is_list = False
    for token in names.tokens[start:end]:
        is_list |= token.symbol == AMPERSAND or names.vocabulary[token.word].classes & CONJUNCTION > 0
    return 0.4 if joined and not is_list else 1.0


@subkernel
def contracts(query: Phrases, first: int, last: int, names: Phrases, start: int, end: int) -> bool:
    """Whether the query's letters are the name's own, in order and from its first, with some left out."""
    token, found = first, 0
    wanted = query.vocabulary[query.tokens[token].word]
    for theirs in names.tokens[start:end]:
        word = names.vocabulary[theirs.word]
        for letter in names.letters[word.start : word.start + word.length]:
            if found < wanted.length and letter == query.letters[wanted.start + found]:
                found += 1
            elif token == first and not found:
                return False
            if found == wanted.length:
                token, found = token + 1, 0
                if token == last:
                    return True
                wanted = query.vocabulary[query.tokens[token].word]
    return False
