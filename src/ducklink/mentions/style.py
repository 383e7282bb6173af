"""What capitals mean in a text. They say little in a headline, after a full stop, or where there are none."""

from typing import NamedTuple

import numpy as np

from ducklink.arrays import Array, owners_of
from ducklink.hashing import number_distinct
from ducklink.reading import Reading
from ducklink.text import words as w

FUNCTION_WORD = 0.4
"""Words less rare than this in the lexicon are articles, prepositions and the like."""
_COMMON = 0.72


class Style(NamedTuple):
    """One value a word."""

    texts: Array
    rarities: Array
    """See `cased_rarities`."""
    capital: Array
    opens: Array
    """It is the first of a sentence or a line."""
    attached: Array
    """It and the word before it are capitalised, with only a space or a hyphen between them."""
    leaning: Array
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


def leaning_of(rarities: Array) -> Array:
    return np.clip((rarities[:, 0] - rarities[:, 1]) * 4, -1, 1)


def read_style(reading: Reading) -> Style:
    words = reading.words
    texts, rarities = owners_of(words.offsets), cased_rarities(reading.rarities, words)
    lengths = np.diff(words.offsets)[texts]
    lower, upper = words.shapes == w.LOWER, words.shapes == w.UPPER
    capital = (words.shapes >= w.TITLE) & (words.shapes <= w.MIXED)
    opens = _opens(words)
    lines = np.cumsum(opens)
    cased = np.maximum(totals(lines, lower | capital), 1)
    line_lower = totals(lines, lower) / cased
    telling = capital & ~opens & (line_lower > 0.3)
    marked = totals(texts, telling)
    same_word = groups_in_texts(words.keys, texts)
    as_name, as_word = totals(same_word, telling), totals(same_word, lower & (marked > 0))
    return Style(
        texts=texts,
        rarities=rarities,
        capital=capital,
        opens=opens,
        attached=capital & np.roll(capital, 1) & (words.gaps <= w.SPACED),
        leaning=leaning_of(rarities),
        line_lower=line_lower,
        line_upper=totals(lines, upper) / cased,
        text_has_capitals=totals(texts, capital) > 0,
        text_cased=np.minimum(marked / (0.02 * lengths + 1), 1),
        text_familiar=(totals(texts, ~capital & (rarities[:, 0] < _COMMON)) + 1)
        / (totals(texts, ~capital) + 2),
        seen_capital=as_name / (as_name + as_word + 1),
        seen_lower=as_word / (as_name + as_word + 1),
    )


def _opens(words: w.Words) -> Array:
    """The full stop after an initial, or with no space after it, does not end a sentence."""
    after_initial = np.roll((words.ends - words.starts == 1) & (words.shapes == w.UPPER), 1)
    unspaced = words.starts - np.roll(words.ends, 1) == 1
    stopped = (words.gaps == w.STOPPED) & ~after_initial & ~unspaced
    return stopped | (words.gaps == w.WRAPPED) | (words.gaps == w.PARAGRAPH)


def groups_in_texts(keys: Array, texts: Array) -> Array:
    """Numbers that are equal for equal keys in the same text."""
    return number_distinct(keys + texts.astype(np.uint64))[0]


def totals(groups: Array, values: Array) -> Array:
    """For each value, the sum over its group."""
    return np.bincount(groups, values).astype(np.float32)[groups]
