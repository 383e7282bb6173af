"""What capitals mean in a text. They say little in a headline, after a full stop, or where there are none."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, lengths_of, owners_of
from ducklink._core.hashing import among, number_distinct
from ducklink._core.kernels import kernel
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.text import words as w

FUNCTION_WORD = 0.4
"""Words less rare than this in the lexicon are articles, prepositions and the like."""
_COMMON = 0.72
_HONORIFICS = "Mr Mrs Ms Dr Prof Professor Sir Herr Frau Mme Sra"


class Casing(NamedTuple):
    """One value a word."""

    texts: Array
    rarities: Array
    """See `cased_rarities`."""
    capital: Array
    honorific: Array
    """A word such as "Dr", which has a capital but is no part of the name after it."""
    opens: Array
    """It is the first of a sentence or a line."""
    attached: Array
    """It and the word before it are capitalised, with only a space or a hyphen between them."""
    capital_ratio: Array
    """From -1 if everyday text writes it in lower case, to 1 if it capitalises it."""
    line_lower: Array
    """The share of its sentence or line that is in lower case."""
    line_upper: Array
    """The share that is all in capitals."""
    text_has_capitals: Array
    text_cased: Array
    """From 0 to 1: how clearly its text uses capitals to mark names."""
    text_familiar: Array
    """The share of its text's uncapitalised words that are common: low in most other languages."""
    seen_capital: Array
    """From 0 to 1: how often its text capitalises it where only a name would be."""
    seen_lower: Array


def cased_rarities(rarities: Array, words: w.Words) -> Array:
    """Without case the lexicon cannot tell a name from an ordinary word, so only the commonest count."""
    caseless = (words.shapes == w.CASELESS) & (rarities[:, 0] > _COMMON)
    return np.where(caseless[:, None], np.float32(1), rarities)


def capital_ratio_of(rarities: Array) -> Array:
    return np.minimum(np.maximum((rarities[:, 0] - rarities[:, 1]) * 4, -1), 1)


def read_casing(tokenised: TokenisedBatch) -> Casing:
    words = tokenised.words
    texts, rarities = owners_of(words.offsets), cased_rarities(tokenised.rarities, words)
    lengths = lengths_of(words.offsets)[texts]
    lower, upper = words.shapes == w.LOWER, words.shapes == w.UPPER
    honorific = among(words.keys, _honorifics()) & (words.shapes == w.TITLE)
    capital, opens, attached = _capitals(words, honorific)
    lines = opens.cumsum()
    cased = np.maximum(totals(lines, lower | capital), 1)
    line_lower = totals(lines, lower) / cased
    telling = capital & ~opens & (line_lower > 0.3)
    marked = totals(texts, telling)
    same_word = groups_in_texts(words.keys, texts)
    as_name, as_word = totals(same_word, telling), totals(same_word, lower & (marked > 0))
    return Casing(
        texts=texts,
        rarities=rarities,
        capital=capital,
        honorific=honorific,
        opens=opens,
        attached=attached,
        capital_ratio=capital_ratio_of(rarities),
        line_lower=line_lower,
        line_upper=totals(lines, upper) / cased,
        text_has_capitals=totals(texts, capital) > 0,
        text_cased=np.minimum(marked / (0.02 * lengths + 1), 1),
        text_familiar=(totals(texts, ~capital & (rarities[:, 0] < _COMMON)) + 1)
        / (totals(texts, ~capital) + 2),
        seen_capital=as_name / (as_name + as_word + 1),
        # "WHO" among small letters has nothing to do with "who".
        seen_lower=as_word / (as_name + as_word + 1) * ~(upper & telling),
    )


@cache
def _honorifics() -> Array:
    return w.split_words([_HONORIFICS]).keys


@kernel
def _capitals(words: w.Words, honorific: Array) -> Array:
    """The rows `Casing.capital`, `opens` and `attached`."""
    found = np.zeros((3, len(words.gaps)), np.bool_)
    starts, ends, shapes = words.starts, words.ends, words.shapes
    for word, gap in enumerate(words.gaps):
        # The full stop after an initial, or with no space after it, does not end a sentence.
        after_initial = ends[word - 1] - starts[word - 1] == 1 and shapes[word - 1] == w.UPPER
        stopped = (
            gap == w.STOPPED
            and not (after_initial or honorific[word - 1])
            and starts[word] - ends[word - 1] > 1
        )
        found[0, word] = w.capitalised(shapes[word]) and not honorific[word]
        found[1, word] = stopped or gap in (w.WRAPPED, w.PARAGRAPH)
        found[2, word] = found[0, word] and gap <= w.SPACED and found[0, word - 1]
    return found


def groups_in_texts(keys: Array, texts: Array) -> Array:
    """Numbers that are equal for equal keys in the same text."""
    return number_distinct(keys + texts.astype(np.uint64))[0]


def totals(groups: Array, values: Array) -> Array:
    """For each value, the sum over its group."""
    return np.bincount(groups, values).astype(np.float32)[groups]
