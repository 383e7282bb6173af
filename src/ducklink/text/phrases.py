"""Names, mentions and texts as lists of normalised words: the one form in which they are compared."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged, join_lists, offsets_of, read_only, take_lists, take_ranges
from ducklink._core.hashing import EMPTY, code_points, extend, finish, hash_range, number_distinct
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.stored import stored_as
from ducklink.text import words as w
from ducklink.text.word_forms import CONNECTIVE, LEGAL, Normalised

# Small fields are signed: numba would do arithmetic on unsigned ones modulo 2^64.
WORD = np.dtype(
    [
        ("start", "i4"),  # of its spelling in `Phrases.letters`
        ("length", "i1"),
        ("stem", "i1"),  # how many of those letters its term begins with
        ("shape", "i1"),
        ("classes", "i1"),
        ("form", "u4"),  # a hash of the word as written
        ("key", "u4"),  # of its spelling
        ("term", "u4"),  # of its term
        ("root", "u4"),  # of its term's first `ROOT_LETTERS`
        ("skeleton", "u4"),  # of its stem's consonants, or 0 if there are under three
        ("letter_set", "u4"),  # a bit for each letter, for a quick test of likeness
        ("rarity", "f4"),  # in everyday text, from 0 to 1
        # These depend on the KB: see `kb.name_statistics.weigh`.
        ("entities", "f4"),
        ("weight", "f4"),
        ("importance", "f4"),
    ]
)
TOKEN = np.dtype([("word", "i4"), ("gap", "i1"), ("symbol", "i1"), ("optional", "?")])
"""An occurrence of a word: the gap before it, the symbol after it, and whether a name may lack it."""

ROOT_LETTERS = 4
NO_SYMBOL, DOT, AMPERSAND, PLUS, PLUS_PLUS, SHARP, MINUS = range(7)
"""Those from `PLUS` on tell names apart."""
_S = ord("s")
_SOUNDS = np.arange(128, dtype=np.uint8)
_SOUNDS[[*b"aehijouy"]] = 0
_SOUNDS[[*b"cqwz"]] = [*b"kkvs"]


@stored_as(offsets="offsets", tokens="tokens", vocabulary="vocabulary", letters="letters")
class Phrases(NamedTuple):
    """Phrase `p` is `tokens[offsets[p]:offsets[p + 1]]`. `vocabulary` has each written word once."""

    offsets: Array
    tokens: Array
    vocabulary: Array
    letters: Array

    def per_token(self, field: str) -> Array:
        """A field of `WORD` for each token."""
        return self.vocabulary[field][self.tokens["word"]]

    def take(self, which: Array) -> "Phrases":
        """Some phrases, with only their own words."""
        return _deduplicated(self, take_lists(Ragged(self.offsets, self.tokens), which))


def make_phrases(
    words: w.Words, ids: Array, normalised: Sequence[Normalised], forms: Array, shapes: Array, rarities: Array
) -> Phrases:
    """One phrase a text. Word `w` is the distinct word `ids[w]`; the last four have one value for each."""
    spellings, terms, classes = zip(*normalised, strict=True) if normalised else ((), (), ())
    vocabulary = np.zeros(len(normalised), WORD)
    spelt = code_points(spellings)
    _describe(vocabulary, spelt, code_points(terms), np.array(classes, np.uint8), forms, shapes, rarities)
    tokens = np.zeros(len(ids), TOKEN)
    _fill_tokens(tokens, words, ids, vocabulary)
    return read_only(Phrases(words.offsets, tokens, vocabulary, spelt.values.astype(np.uint16)))


def join_phrases(parts: Sequence[Phrases]) -> Phrases:
    offsets, tokens = join_lists([Ragged(part.offsets, part.tokens) for part in parts])
    vocabulary = np.concatenate([part.vocabulary for part in parts])
    word_counts, letter_counts = ([len(part[field]) for part in parts] for field in (2, 3))
    tokens["word"] += offsets_of(word_counts)[:-1].astype(np.int32).repeat([len(p.tokens) for p in parts])
    vocabulary["start"] += offsets_of(letter_counts)[:-1].astype(np.int32).repeat(word_counts)
    joined = Phrases(offsets, tokens, vocabulary, np.concatenate([part.letters for part in parts]))
    return _deduplicated(joined, Ragged(offsets, tokens))


def _deduplicated(source: Phrases, lists: Ragged) -> Phrases:
    """It renumbers the tokens of `lists` in place."""
    offsets, tokens = lists
    used = np.zeros(len(source.vocabulary), np.bool_)
    used[tokens["word"]] = True
    vocabulary = source.vocabulary[used]
    numbers, firsts = number_distinct(
        vocabulary["form"].astype(np.uint64) << np.uint64(32) | vocabulary["key"]
    )
    renumbered = np.zeros(len(used), np.int32)
    renumbered[used] = numbers
    tokens["word"], vocabulary = renumbered[tokens["word"]], vocabulary[firsts]
    starts, places = take_ranges(vocabulary["start"], vocabulary["length"])
    vocabulary["start"] = starts[:-1]
    return read_only(Phrases(offsets, tokens, vocabulary, source.letters[places]))


@subkernel
def short_hash(values: Array, start: int, end: int) -> np.uint32:
    return np.uint32(hash_range(values, start, end) >> np.uint64(32))


@kernel
def _describe(
    vocabulary: Array,
    spelt: Ragged,
    terms: Ragged,
    classes: Array,
    forms: Array,
    shapes: Array,
    rarities: Array,
) -> None:
    for number in range(len(vocabulary)):
        word, start, end = vocabulary[number], spelt.offsets[number], spelt.offsets[number + 1]
        first, last = terms.offsets[number], terms.offsets[number + 1]
        stem = 0
        while (
            stem < min(end - start, last - first) and spelt.values[start + stem] == terms.values[first + stem]
        ):
            stem += 1
        word.start, word.length, word.stem = start, end - start, stem if stem > 2 else end - start
        word.shape, word.classes, word.rarity = shapes[number], classes[number], rarities[number]
        word.form, word.key = forms[number] >> np.uint64(32), short_hash(spelt.values, start, end)
        word.term = short_hash(terms.values, first, last)
        word.root = (
            word.term if word.classes else short_hash(terms.values, first, min(last, first + ROOT_LETTERS))
        )
        word.skeleton = _skeleton(spelt.values[start : start + word.stem])
        for position in range(start, end):
            word.letter_set |= 1 << spelt.values[position] % 32


@subkernel
def _skeleton(letters: Array) -> np.uint32:
    """Equal for most ways to transliterate a name, such as "Serajewo" and "Sarayevo"."""
    state, previous, count = EMPTY, 0, 0
    for letter in letters:
        sound = _SOUNDS[letter] if letter < len(_SOUNDS) else letter
        if sound and sound != previous:
            state, count = extend(state, sound), count + 1
        previous = sound
    return np.uint32(finish(state) >> np.uint64(32) if count > 2 else 0)


@kernel
def _fill_tokens(tokens: Array, words: w.Words, ids: Array, vocabulary: Array) -> None:
    for text in range(len(words.offsets) - 1):
        first, last = words.offsets[text], words.offsets[text + 1]
        trailing = True
        for place in range(last - 1, first - 1, -1):
            token, word = tokens[place], vocabulary[ids[place]]
            token.word, token.gap = ids[place], words.gaps[place]
            limit = words.starts[place + 1] if place + 1 < last else words.text_starts[text + 1]
            token.symbol = _symbol(words.codes, words.ends[place], limit, place + 1 < last)
            lone_letter = word.length == 1 and (word.shape == w.UPPER or place == last - 1)
            possessive = (
                token.gap == w.JOINED and word.length == 1 and words.letters[words.marks[place]] == _S
            )
            connective = word.classes & CONNECTIVE > 0 and not lone_letter and last - first > 1
            legal = trailing and place > first and word.classes & LEGAL > 0
            token.optional = possessive or connective or legal
            trailing &= token.optional


@subkernel
def _symbol(codes: Array, end: int, limit: int, followed: bool) -> int:
    """What stands right after a word and belongs to it, as in "C++", "C#", "HER2-" and "Univ."."""
    mark = codes[end] if end < limit else 0
    second = codes[end + 1] if end + 1 < limit else 0
    touches_next = followed and end + 1 == limit
    if mark == ord("+") or mark == ord("⁺"):
        return PLUS_PLUS if second == ord("+") else PLUS
    if mark == ord("#") and not touches_next:
        return SHARP
    if (mark == ord("-") or mark == ord("−")) and not touches_next and second != 10 and second != 13:
        return MINUS
    if mark == ord("&") or (mark == w.BLANK and second == ord("&")):
        return AMPERSAND
    return DOT if mark == ord(".") else NO_SYMBOL
