"""What is known of each word by itself, from which a span's features are gathered."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.lists import Features
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.kb import usage as u
from ducklink.mentions.candidate_spans import CandidateSpans, row_sums
from ducklink.mentions.casing import FUNCTION_WORD, Casing
from ducklink.mentions.kb_statistics import KBStatistics
from ducklink.text import words as w
from ducklink.text.phrases import AMPERSAND
from ducklink.text.word_forms import CONJUNCTION, NUMERAL

_IDEOGRAPHS = 0x2E80
"""From this code point on, a character carries about as much as a syllable."""


class WordTable:
    """Each table has one row a quantity and one column a word."""

    def __init__(self, tokenised: TokenisedBatch, casing: Casing, statistics: KBStatistics) -> None:
        table, rows = tokenised.vectors
        lengths = np.sqrt(np.einsum("ij,ij->i", table, table)) + 1e-6
        topical, personal = (4 * np.einsum("ij,kj->ki", table, statistics.directions) / lengths)[:, rows]
        averaged = _familiarity(tokenised, casing) | _writing(tokenised, casing) | {"topical": topical}
        self._averaged, self._between = _stacked(averaged), _stacked(_gaps(tokenised))
        self._of_first = _stacked(_beginnings(tokenised, casing, averaged, personal))
        self._of_last = _stacked(_endings(tokenised, casing, averaged))

    def features(self, runs: CandidateSpans) -> Features:
        """Means over each run's words, sums over the gaps in it, and the values of its outer words."""
        firsts, lasts = runs.firsts, runs.lasts
        means = row_sums(self._averaged[1], firsts, lasts) / (lasts - firsts).astype(np.float32)
        return {
            **dict(zip(self._averaged[0], means, strict=True)),
            **dict(zip(self._between[0], row_sums(self._between[1], firsts + 1, lasts), strict=True)),
            **dict(zip(self._of_first[0], self._of_first[1].take(firsts, axis=1), strict=True)),
            **dict(zip(self._of_last[0], self._of_last[1].take(lasts - 1, axis=1), strict=True)),
        }


def _stacked(columns: Features) -> tuple[list[str], Array]:
    return list(columns), np.array(list(columns.values()), np.float32)


def _familiarity(tokenised: TokenisedBatch, casing: Casing) -> Features:
    """How everyday text and the KB's own text use the word."""
    usage, phrases = tokenised.usage.astype(np.float32), tokenised.phrases
    as_name, as_word = usage[:, u.CAPITALISED], usage[:, u.IN_LOWER_CASE]
    return {
        "lower_rarity": 2 * casing.rarities[:, 0] - 1,
        "capital_rarity": 2 * casing.rarities[:, 1] - 1,
        "rarity": 2 * phrases.per_token("rarity") - 1,
        "capital_ratio": casing.capital_ratio,
        "kb_capital_ratio": (as_name - as_word) / (as_name + as_word + 2),
        "kb_in_names": np.log1p(usage[:, u.IN_NAMES]) / 6,
        "kb_share_of_names": np.log1p(phrases.per_token("entities")) / np.log(len(tokenised.store.base) + 50),
        "kb_in_descriptions": np.log1p(usage[:, u.ENTITIES] - usage[:, u.IN_NAMES])
        / np.log(len(tokenised.store.base) + 50),
        "kb_unknown": phrases.per_token("entities") == 0,
        "kb_importance": phrases.per_token("importance"),
    }


def _writing(tokenised: TokenisedBatch, casing: Casing) -> Features:
    words, shapes = tokenised.words, tokenised.words.shapes
    return {
        "digits": shapes == w.NUMBER,
        "all_lower": shapes == w.LOWER,
        "all_capitals": shapes == w.UPPER,
        "caseless": shapes == w.CASELESS,
        "lower_case": (shapes == w.LOWER) & (casing.rarities[:, 0] > FUNCTION_WORD),
        "telling_capital": casing.capital & ~casing.opens & (casing.line_lower > 0.3),
        "seen_capital": casing.seen_capital,
        "seen_lower": casing.seen_lower,
        "has_ending": tokenised.phrases.per_token("key") != tokenised.phrases.per_token("term"),
        "connectives": tokenised.phrases.tokens["optional"],
        "conjunction": tokenised.phrases.per_token("classes") & CONJUNCTION > 0,
        "syllables": words.codes[words.starts] >= _IDEOGRAPHS,
    }


def _gaps(tokenised: TokenisedBatch) -> Features:
    words = tokenised.words
    after_symbol = np.roll(tokenised.phrases.tokens["symbol"] >= AMPERSAND, 1)
    # The stop after "Ft" or "St" seldom ends a sentence.
    shortened = (tokenised.phrases.per_token("length") <= 2) & (words.shapes == w.TITLE)
    return {
        # In a script without spaces every character is a word, so some three of them count as one.
        "words": np.where(words.gaps == w.TOUCHING, 0.25, 1),
        "punctuated": (words.gaps == w.PUNCTUATED) & ~after_symbol,
        "stopped": (words.gaps == w.STOPPED) & ~np.roll(shortened, 1),
        "code_like": _in_identifier(words),
    }


def _in_identifier(words: w.Words) -> Array:
    """Whether just a dot or an underscore stands before the word."""
    mark = words.codes[words.starts - 1]
    return (
        (words.gaps != w.PARAGRAPH)
        & (words.starts - np.roll(words.ends, 1) == 1)
        & ((mark == ord(".")) | (mark == ord("_")))
    )


def _beginnings(tokenised: TokenisedBatch, casing: Casing, averaged: Features, personal: Array) -> Features:
    words = tokenised.words
    cased, near = words.shapes != w.CASELESS, words.gaps <= w.WRAPPED
    return {
        "first_capital": casing.capital,
        "first_rarity": averaged["lower_rarity"],
        "opens": casing.opens,
        # A script without case is read like text typed all in lower case.
        "line_lower": np.where(cased, casing.line_lower, 1),
        "line_upper": casing.line_upper,
        "text_cased": casing.text_cased * cased,
        "text_has_capitals": casing.text_has_capitals,
        "text_familiar": casing.text_familiar,
        "personal": personal / 2,
        "before_honorific": np.roll(casing.honorific, 1) & (words.gaps < w.PARAGRAPH),
        "before_personal": np.roll(personal, 1) * near / 2,
        "before_topical": np.roll(averaged["topical"], 1) * near,
        "before_in_names": np.roll(averaged["kb_share_of_names"], 1) * near,
        "before_in_identifier": _in_identifier(words),
    }


def _is_designator(tokenised: TokenisedBatch) -> Array:
    """A capital letter or a numeral, as in "hepatitis A" and "type I"."""
    phrases = tokenised.phrases
    is_letter = (phrases.per_token("length") == 1) & (tokenised.words.shapes == w.UPPER)
    return is_letter | (phrases.per_token("classes") & NUMERAL > 0)


def _endings(tokenised: TokenisedBatch, casing: Casing, averaged: Features) -> Features:
    next_gaps = np.roll(tokenised.words.gaps, -1)
    return {
        "last_capital": casing.capital,
        "last_rarity": averaged["lower_rarity"],
        "last_designator": _is_designator(tokenised),
        "last_possessive": tokenised.phrases.tokens["optional"] & (tokenised.words.gaps == w.JOINED),
        "last_topical": averaged["topical"],
        "last_share_of_names": averaged["kb_share_of_names"],
        "after_topical": np.roll(averaged["topical"], -1) * (next_gaps <= w.PUNCTUATED),
        "after_in_names": np.roll(averaged["kb_share_of_names"], -1) * (next_gaps <= w.WRAPPED),
        "after_in_identifier": np.roll(_in_identifier(tokenised.words), -1),
        "after_touching": next_gaps == w.TOUCHING,
    }
