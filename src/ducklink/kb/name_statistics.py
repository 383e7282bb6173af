"""What a KB's own names say about their words: how many entities use each, and which ones its aliases
drop or swap. Edits and labels are weighed by the statistics of the base."""

from typing import NamedTuple

import numpy as np

from ducklink._core.arrays import Array, read_only
from ducklink._core.hashing import HashIndex, find, number_distinct
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.stored import stored_as
from ducklink.text.name_keys import spread
from ducklink.text.phrases import Phrases
from ducklink.text.word_forms import CODE, HAS_SYNONYMS, NEGATION, NUMERAL

TRIGRAM_SLOTS = 1 << 14
ENTITIES, DROPPED = range(2)
"""The columns of `NameStatistics.table`: entities with the term, and the share that also do without it."""
_NAMES_COMPARED, _WORDS_COMPARED = 16, 12
_LEAST_SWAPS, _NICKNAME_STRENGTH = 2, 0.75


@stored_as(
    entities="entities",
    terms="terms",
    table="table",
    trigram_weights="trigram_weights",
    synonyms="synonyms",
    synonym_terms="synonym_terms",
    synonym_strengths="synonym_strengths",
)
class NameStatistics(NamedTuple):
    entities: Array
    """Their number, as an array of one."""
    terms: HashIndex
    """From `spread(term)` to its row of `table`."""
    table: Array
    trigram_weights: Array
    """The inverse frequency of each character trigram, by its slot."""
    synonyms: HashIndex
    """From `spread(term)` to the places of its synonyms in the next two, the strongest first."""
    synonym_terms: Array
    synonym_strengths: Array


def count_names(names: Phrases, first_names: Array, nicknames: Phrases) -> NameStatistics:
    """Entity `e` has the names `first_names[e]:first_names[e + 1]`. Each nickname is a pair of words."""
    rows, firsts = number_distinct(names.vocabulary["term"])
    terms = names.vocabulary["term"][firsts]
    users, trigrams = _count_users(names, first_names, rows, len(terms))
    dropped, swaps = _compare_aliases(names, first_names, rows, len(terms))
    pairs, counts = np.unique(swaps, return_counts=True)
    pairs, counts = pairs[counts >= _LEAST_SWAPS], counts[counts >= _LEAST_SWAPS]
    one, other = pairs >> 32, pairs & 0xFFFFFFFF
    # Of the entities that use the rarer word, the share that use the other in its place too.
    strengths = 0.9 * np.sqrt(counts / (np.minimum(users[one], users[other]) + 3))
    one, other, strengths = (
        terms[one[strengths > 0.3]],
        terms[other[strengths > 0.3]],
        strengths[strengths > 0.3],
    )
    given, short = nicknames.per_token("term").reshape(-1, 2).T
    one, other = np.concatenate([one, given]), np.concatenate([other, short])
    strengths = np.tile(np.concatenate([strengths, np.full(len(given), _NICKNAME_STRENGTH)]), 2)
    order = np.argsort(-strengths, kind="stable")
    entities = len(first_names) - 1
    statistics = NameStatistics(
        np.array([entities], np.float32),
        HashIndex.of(_spread(terms), np.arange(len(terms))),
        np.stack([users, dropped / (users + 2)], axis=1).astype(np.float32),
        np.log((entities + 50) / (trigrams + 1)).astype(np.float32),
        HashIndex.of(_spread(np.concatenate([one, other])[order]), np.arange(len(order))),
        np.concatenate([other, one])[order],
        strengths[order].astype(np.float32),
    )
    return read_only(statistics)


def weigh(phrases: Phrases, statistics: NameStatistics) -> Phrases:
    """Fill in each word's `entities`, `weight` and `importance`.

    The weight, from 0 to 1, is high for a word that is rare both in the KB's names and in everyday text.
    The importance is what it costs to leave the word out: less, if the KB's own aliases often do.
    """
    return phrases._replace(vocabulary=read_only(_weighed(phrases.vocabulary, statistics)))


@kernel
def _weighed(vocabulary: Array, statistics: NameStatistics) -> Array:
    weighed, size = vocabulary.copy(), statistics.entities[0] + 50
    for word in weighed:
        start, end = find(statistics.terms, spread(word.term), 1)
        users = dropped = np.float32(0)
        if start < end:
            row = statistics.terms.values[start]
            users, dropped = statistics.table[row, ENTITIES], statistics.table[row, DROPPED]
        rarity = max(word.rarity, 0.6) if word.classes & (NUMERAL | NEGATION) else word.rarity
        word.entities = users
        start, end = find(statistics.synonyms, spread(word.term), 1)
        word.classes |= HAS_SYNONYMS * (start < end)
        word.weight = np.log(size / (users + 1)) / np.log(size) * (0.3 + 0.7 * rarity)
        word.importance = word.weight * (1 - 0.8 * np.sqrt(dropped))
    return weighed


@subkernel
def synonym_strength(statistics: NameStatistics, term: np.uint32, other: np.uint32) -> float:
    start, end = find(statistics.synonyms, spread(term), 32)
    for place in statistics.synonyms.values[start:end]:
        if statistics.synonym_terms[place] == other:
            return float(statistics.synonym_strengths[place])
    return 0.0


@subkernel
def trigram_slot(letters: Array, start: int, end: int, middle: int) -> int:
    """Of the trigram around `middle` in the word `start:end`, which is padded on both sides."""
    before = letters[middle - 1] if middle > start else 0
    after = letters[middle + 1] if middle + 1 < end else 0
    return int(np.int64(before) * 1681 + np.int64(letters[middle]) * 41 + np.int64(after)) % TRIGRAM_SLOTS


@kernel
def _spread(terms: Array) -> Array:
    keys = np.empty(len(terms), np.uint64)
    for place, term in enumerate(terms):
        keys[place] = spread(term)
    return keys


@kernel
def _count_users(names: Phrases, first_names: Array, rows: Array, terms: int) -> tuple[Array, Array]:
    """How many entities use each term, and each trigram."""
    users, trigrams = np.zeros(terms, np.int32), np.zeros(TRIGRAM_SLOTS, np.int32)
    last_user, last_of_trigram = np.full(terms, -1, np.int32), np.full(TRIGRAM_SLOTS, -1, np.int32)
    for entity in range(len(first_names) - 1):
        for token in range(names.offsets[first_names[entity]], names.offsets[first_names[entity + 1]]):
            number = names.tokens[token].word
            if last_user[rows[number]] != entity:
                last_user[rows[number]] = entity
                users[rows[number]] += 1
                start = names.vocabulary[number].start
                end = start + names.vocabulary[number].length
                for middle in range(start, end):
                    slot = trigram_slot(names.letters, start, end, middle)
                    trigrams[slot] += last_of_trigram[slot] != entity
                    last_of_trigram[slot] = entity
    return users, trigrams


@kernel
def _compare_aliases(names: Phrases, first_names: Array, rows: Array, terms: int) -> tuple[Array, Array]:
    """Where two names of an entity differ in one word: the entities that drop each term, and the swaps.

    A swap is two rows of terms packed into one integer, and is listed once for each entity that makes it.
    """
    dropped, last_dropper = np.zeros(terms, np.int32), np.full(terms, -1, np.int32)
    swaps, count = np.empty(_NAMES_COMPARED**2, np.int64), 0
    for entity in range(len(first_names) - 1):
        first, known = first_names[entity], count
        last = min(first_names[entity + 1], first + _NAMES_COMPARED)
        if count + _NAMES_COMPARED**2 > len(swaps):
            swaps = np.concatenate((swaps, swaps))
        for one in range(first, last):
            for other in range(first, last):
                own = _only_difference(names, rows, one, other) if one != other else -2
                if own < 0:
                    continue
                theirs = _only_difference(names, rows, other, one)
                if theirs == -1 and last_dropper[own] != entity:
                    dropped[own], last_dropper[own] = dropped[own] + 1, entity
                elif theirs > own and (own << 32 | theirs) not in swaps[known:count]:
                    swaps[count] = own << 32 | theirs
                    count += 1
    return dropped, swaps[:count]


@subkernel
def _only_difference(names: Phrases, rows: Array, one: int, other: int) -> int:
    """The row of the one term that `one` has and `other` lacks; -1 if there is none, and -2 otherwise."""
    found, shared = -1, False
    if names.offsets[one + 1] - names.offsets[one] > _WORDS_COMPARED:
        return -2
    for token in names.tokens[names.offsets[one] : names.offsets[one + 1]]:
        row, held = rows[token.word], False
        for theirs in names.tokens[names.offsets[other] : names.offsets[other + 1]]:
            held |= rows[theirs.word] == row
        if not held and not token.optional:
            if found >= 0 or names.vocabulary[token.word].classes & (NUMERAL | CODE):
                return -2
            found = row
        shared |= held and not token.optional
    return found if shared else -2
