"""The normal forms of one word. Saved linkers hold their hashes, so a change here is a change of format."""

import re
import threading
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

import regex
import Stemmer
from anyascii import anyascii

from ducklink.text.characters import fold

FORMS_FILE = "forms.json"
MAX_LETTERS = 64

CONNECTIVE, CONJUNCTION, LEGAL, NEGATION, NUMERAL, CODE, HAS_SYNONYMS = (1 << bit for bit in range(7))
"""The classes of a word. A numeral is digits, Roman or spelt out; a code mixes letters and digits."""

_ROMAN = "i ii iii iv v vi vii viii ix - xi xii xiii xiv xv xvi xvii xviii xix"
"""Without X, which is more often a letter."""
_NUMBERS = {numeral: str(value) for value, numeral in enumerate(_ROMAN.split(), 1)}
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
_BRITISH = re.compile(r"(?:a|(?<![^cfhmn])o)(?=e(?:[a-z]{2}|a$))")
"""The first letter of the digraphs in "anaemia", "oedema" and "coeliac", but not in "poets" or "Boeing"."""
_ALPHABETS = regex.compile(r"[\p{Cyrillic}\p{Greek}\p{Armenian}\p{Georgian}]")
_UNSEEN = re.compile("[\u00ad\u0301\u0307\u200b-\u200f\u2060\ufe0f\ufeff]")
"""Soft hyphens, stress marks and the like, which would stop a stemmer."""
_GREEK_WORD = re.compile("[\u0370-\u03ff\u1f00-\u1fff]{3}")


@dataclass(frozen=True)
class Forms:
    """What a lexicon says about the forms of its language's words."""

    language: str
    stemmer: str | None
    capitalises_nouns: bool
    connectives: list[str]
    conjunctions: list[str]
    negations: list[str]
    legal: list[str]
    lemmas: dict[str, str]
    """What to stem in a word's place: irregular forms, variant spellings, abbreviations and numbers."""


class Normalised(NamedTuple):
    spelling: str
    """Without case or accents, in Latin letters if it has another alphabet."""
    term: str
    """The spelling of the stem: the same for all forms of the word."""
    classes: int


class _Spellings(dict[int, str]):
    """A table for `str.translate` that fills as characters are met."""

    def __init__(self, *, greek_by_name: bool) -> None:
        self._greek_by_name = greek_by_name

    def __missing__(self, code: int) -> str:
        self[code] = "".join(map(self._latin, fold(chr(code))))
        return self[code]

    def _latin(self, letter: str) -> str:
        name = unicodedata.name(letter, "")
        if self._greek_by_name and name.startswith("GREEK SMALL LETTER"):
            return name.split()[-1].lower().replace("lamda", "lambda")
        if _ALPHABETS.match(letter):
            return "".join(filter(str.isalpha, anyascii(letter).lower()))
        # Letters are kept in 16 bits; the rare ones beyond share codes in the surrogate range.
        return letter if ord(letter) <= 0xFFFF else chr(0xD800 + ord(letter) % 0x7F7)


_OF_SYMBOLS, _OF_GREEK = _Spellings(greek_by_name=True), _Spellings(greek_by_name=False)


def spelling_of(word: str) -> str:
    """A Greek letter is spelt out, as in "NF-kappaB", unless it is part of a Greek word."""
    if word.isascii():
        return word.lower()
    return word.translate(_OF_GREEK if _GREEK_WORD.search(word) else _OF_SYMBOLS)


class WordForms:
    """Any number of threads may use one at once."""

    def __init__(self, forms: Forms) -> None:
        self._forms, self._threads = forms, threading.local()
        self._classes = dict.fromkeys(forms.legal, LEGAL) | dict.fromkeys(forms.negations, NEGATION)
        self._classes |= dict.fromkeys(forms.connectives, CONNECTIVE)
        self._classes |= dict.fromkeys(forms.conjunctions, CONNECTIVE | CONJUNCTION)

    def __call__(self, word: str) -> Normalised:
        lower = word.lower()
        if not word.isascii():
            lower = _UNSEEN.sub("", unicodedata.normalize("NFC", lower))
        spelling, classes = spelling_of(word)[:MAX_LETTERS], self._classes.get(lower, 0)
        lemma = self._forms.lemmas.get(lower) or (not classes and _NUMBERS.get(spelling)) or lower
        if lemma.isalpha() or not any(map(str.isdigit, lemma)):
            return Normalised(spelling, self.stem(lemma)[:MAX_LETTERS], classes)
        term = ordinal[1] if (ordinal := _ORDINAL.fullmatch(lemma)) else spelling_of(lemma)
        return Normalised(spelling, term[:MAX_LETTERS], NUMERAL if term.isdigit() else CODE)

    def stem(self, word: str) -> str:
        """The spelling of the stem of a word in lower case."""
        if self._forms.language == "en" and len(word) > 4:
            word = _BRITISH.sub("", word).replace("sulph", "sulf")
        if self._forms.stemmer is None or len(word) < 3:
            return spelling_of(word)
        if not hasattr(self._threads, "stemmer"):
            self._threads.stemmer = Stemmer.Stemmer(self._forms.stemmer, 0)
        return spelling_of(self._threads.stemmer.stemWord(word))
