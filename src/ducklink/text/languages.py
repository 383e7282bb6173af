"""The languages that `--language` knows, and the lexicon that a linker gets for each."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import Stemmer

from ducklink._core.arrays import Array, places_in
from ducklink.errors import InputError
from ducklink.storage.parts import Part
from ducklink.text import words as w
from ducklink.text.lexicon import RANK_STEPS, UNKNOWN, short_keys
from ducklink.text.word_forms import FORMS_FILE, Forms, WordForms
from ducklink.weights import SHIPPED

LISTED_WORDS = 100_000
"""A lexicon holds this many of its language's most frequent words."""
_CAPITALISED_LESS = 3 * RANK_STEPS
"""An ordinary word is some twenty times rarer with a capital than without."""
_CAPITALISES_NOUNS = ("de", "lb")
_TAG = r"[a-z]{2,3}(-[a-z0-9]+)*"
_WITHOUT_SPACES = ("ja", "zh")
_IN_SNOWBALL = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr"}
_IN_SIMPLEMMA = {"no": "nb", "fil": "tl", "sr": "hbs", "hr": "hbs", "bs": "hbs"}
_IN_WORDFREQ = {"no": "nb", "sr": "sh", "hr": "sh", "bs": "sh"}


def language_of(code: str | None) -> str:
    """The language of a tag such as `pt-br`, as a lexicon names it. English by default."""
    if code in (None, "en", "simple"):
        return "en"
    import langcodes

    primary = str(code).split("-")[0]
    if not re.fullmatch(_TAG, str(code)) or not langcodes.tag_is_valid(primary):
        raise InputError(
            f"{code!r} is not a language code. Word forms are known for {', '.join(with_word_forms())}; "
            "any other ISO 639 code links by spelling."
        )
    return langcodes.Language.get(primary).language or "und"


def with_word_forms() -> list[str]:
    """The two-letter codes of the languages that have a stemmer or a table of lemmas."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    return [code for code in (a + b for a in letters for b in letters) if has_word_forms(code)]


def has_word_forms(language: str) -> bool:
    return _stemmer_of(language) is not None or _has_lemmas(language)


def lexicon_part(language: str) -> Part:
    """The lexicon of `language`. English is shipped; another takes a few seconds to derive."""
    return Part(SHIPPED / "lexicon") if language == "en" else _derived(language)


@lru_cache(maxsize=2)
def _derived(language: str) -> Part:
    words = frequent_words(language)
    lemmas = lemmas_of(language, words)
    part = Part(SHIPPED / "lexicon").with_json(FORMS_FILE, word_forms(language, lemmas))
    if not words or language in _WITHOUT_SPACES:
        return part  # The shipped frequencies cover the commonest words of a hundred languages.
    keys, ranks = word_ranks(words, _proper(language, words, lemmas))
    return part.with_arrays(keys=keys, ranks=ranks)


def frequent_words(language: str) -> list[str]:
    """In lower case, the most frequent first."""
    import wordfreq

    code = _IN_WORDFREQ.get(language, language)
    if (path := wordfreq.available_languages().get(code)) is None:
        return []
    # Not `top_n_list`, which would keep the language in memory for good.
    return [word for band in wordfreq.read_cBpack(path) for word in band if word.isalpha()][:LISTED_WORDS]


def lemmas_of(language: str, words: list[str]) -> dict[str, str]:
    """The dictionary form of those words that have one. That of a proper name is capitalised."""
    if not _has_lemmas(language):
        return {}
    from simplemma.strategies import DefaultDictionaryFactory, DictionaryLookupStrategy

    lookup, code = DictionaryLookupStrategy(DefaultDictionaryFactory()), _IN_SIMPLEMMA.get(language, language)
    return {word: lemma for word in words if (lemma := lookup.get_lemma(word, code)) and lemma.isalpha()}


def word_forms(language: str, lemmas: dict[str, str]) -> dict[str, Any]:
    """The content of a lexicon's `FORMS_FILE`. It lists only the lemmas that stemming does not reach."""
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    numbers = (enumerate(series.split(), 1) for series in lists["numbers"].get(language, ()))
    forms = Forms(
        language=language,
        stemmer=_stemmer_of(language),
        capitalises_nouns=language in _CAPITALISES_NOUNS,
        connectives=lists["connectives"].get(language, "").split(),
        conjunctions=lists["conjunctions"].get(language, "").split(),
        negations=lists["negations"].get(language, "").split(),
        legal=lists["legal"].split(),
        lemmas={},
    )
    stem = WordForms(forms).stem
    # The shortest forms are too often something else as well: "is", "us", "am".
    table = {word: lemma.lower() for word, lemma in lemmas.items() if len(word) > 2}
    table |= {word: str(number) for series in numbers for number, word in series}
    table |= lists["equivalents"].get(language, {})
    final = {word: _final_lemma(word, table) for word in table}
    return vars(forms) | {
        "lemmas": {word: lemma for word, lemma in final.items() if stem(word) != stem(lemma)}
    }


def _final_lemma(word: str, lemmas: dict[str, str]) -> str:
    """A lemma can have a lemma itself, even in a circle, as "bacteria" and "bacterium" do."""
    chain = [word]
    while (following := lemmas.get(chain[-1], chain[-1])) not in chain:
        chain.append(following)
    return min(chain[chain.index(following) :])


def word_ranks(words: list[str], proper: Array) -> tuple[Array, Array]:
    """A lexicon's `keys` and `ranks`, from words in order of frequency.

    `proper` is 1 for a word that is written with a capital, -1 for one that is not, and 0 where unknown.
    """
    split = w.split_words(words)
    single = np.flatnonzero(np.diff(split.offsets) == 1)
    keys, firsts = np.unique(short_keys(split.keys[split.offsets[single]]), return_index=True)
    places = single[firsts]
    overall = RANK_STEPS * np.log(places + 1)
    lower = np.where(proper[places] > 0, UNKNOWN, overall + RANK_STEPS * (proper[places] == 0))
    capitalised = overall + _CAPITALISED_LESS * (proper[places] < 0)
    return keys, np.rint(np.stack([lower, capitalised, overall], axis=1)).clip(0, UNKNOWN).astype(np.uint8)


def _proper(language: str, words: list[str], lemmas: dict[str, str]) -> Array:
    common: set[str] = set()
    if language in _CAPITALISES_NOUNS:
        # A common noun has a plural; a name has only its genitive.
        common = {
            lemma
            for word, lemma in lemmas.items()
            if word.removesuffix("s") != lemma.lower().removesuffix("s")
        }
    signs = {lemma: 1 if lemma[0].isupper() and lemma not in common else -1 for lemma in lemmas.values()}
    listed = np.array([signs[lemmas[word]] if word in lemmas else 0 for word in words])
    if language in _CAPITALISES_NOUNS:
        return listed
    # Many dictionaries lack names, or have them in lower case.
    return np.where(_mostly_capitalised([lemmas.get(word, word) for word in words]), 1, listed)


def _mostly_capitalised(words: list[str]) -> Array:
    split = w.split_words(words)
    keys = short_keys(split.keys.take(split.offsets[:-1], mode="clip"))
    return places_in(Part(SHIPPED / "lexicon")["capitalised"], keys) >= 0


def _stemmer_of(language: str) -> str | None:
    code = _IN_SNOWBALL.get(language, language)
    try:
        Stemmer.Stemmer(code)
    except KeyError:
        return None
    return code


def _has_lemmas(language: str) -> bool:
    import wordfreq
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    has_words = _IN_WORDFREQ.get(language, language) in wordfreq.available_languages()
    return has_words and _IN_SIMPLEMMA.get(language, language) in SUPPORTED_LANGUAGES
