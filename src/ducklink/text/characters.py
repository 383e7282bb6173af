"""What each character is to a word, and how it folds. The tables fill as characters are met."""

import unicodedata

import numpy as np
import regex

from ducklink._core.arrays import Array
from ducklink._core.kernels import kernel

UNSEEN, LOWER, UPPER, CASELESS, DIGIT, ALONE, MARK, INVISIBLE, SPACE, NEWLINE, STOP, JOINER, OTHER = range(13)
MAX_FOLD = 4

KINDS = np.zeros(0x110000, np.uint8)
FOLDS = np.zeros((0x110000, MAX_FOLD), np.uint16)

_KIND_PATTERNS = (
    (MARK, r"\p{M}"),
    (INVISIBLE, r"\p{Cf}"),
    # Scripts written without spaces, and pictographs: every character is a word of its own.
    (ALONE, r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}\p{Emoji_Presentation}ーｰ]"),
    (UPPER, r"[\p{Lu}\p{Lt}]"),
    (LOWER, r"\p{Ll}"),
    (SPACE, r"[®™©℠]"),
    (OTHER, r"[–—―]"),
    (JOINER, r"[\p{Pd}\p{Pc}'’ʼʻʾʿ/&·・]"),
    (CASELESS, r"\p{L}"),
    (DIGIT, r"\p{N}"),
    (NEWLINE, r"[\n\v\f\x85\u2028\u2029]"),
    (SPACE, r"[\s\p{Cc}]"),
    (STOP, r"\p{Sentence_Terminal}"),
)
_KIND = regex.compile("|".join(f"({pattern})" for _, pattern in _KIND_PATTERNS))
# Accents, optional vowel points and variation selectors. Other marks, as in Indic scripts, spell the word.
_DROPPED = regex.compile(
    r"[^\p{L}\p{N}\p{M}\p{So}]|[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u1ab0-\u1aff\u1dc0-\u1dff]|\p{VS}"
)
_PLAIN_LETTER = regex.compile(r"LATIN SMALL (?:LETTER|LIGATURE) (?:DOTLESS )?([A-Z]{1,2})(?: WITH .*)?")


def fold(character: str) -> str:
    """The character without case or accents."""
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(_plain(letter) for letter in _DROPPED.sub("", folded))


def _plain(letter: str) -> str:
    """Unicode does not decompose letters such as ø, ł and æ, but their names tell what they are made of."""
    match = _PLAIN_LETTER.fullmatch(unicodedata.name(letter, ""))
    return match[1].lower() if match else letter


@kernel
def _any_unseen(codes: Array, kinds: Array) -> bool:
    unseen = False
    for code in codes:
        unseen |= kinds[code] == UNSEEN
    return unseen


def learn(codes: Array) -> None:
    """Enter the characters not met before. Threads may race here: they write the same values."""
    for code in np.unique(codes[KINDS[codes] == UNSEEN]).tolist() if _any_unseen(codes, KINDS) else ():
        # Letters are kept in 16 bits; the rare ones beyond share codes in the surrogate range.
        letters = [c if c <= 0xFFFF else 0xD800 + c % 0x7F7 for c in map(ord, fold(chr(code))[:MAX_FOLD])]
        FOLDS[code, : len(letters)] = letters
        match = _KIND.match(chr(code))
        KINDS[code] = _KIND_PATTERNS[(match.lastindex or 0) - 1][0] if match else OTHER
