"""How well a name matches a query, as numbers that mean the same in any knowledge base."""

from typing import Any, NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged
from ducklink._core.kernels import kernel, subkernel
from ducklink._core.simd import prefetch
from ducklink.candidates import short_forms as sf
from ducklink.candidates.alignment import Side, align, load, make_side
from ducklink.kb import names as n
from ducklink.kb.name_statistics import TRIGRAM_SLOTS, NameStatistics, trigram_slot
from ducklink.text import likeness as lk
from ducklink.text import name_keys as k
from ducklink.text import words as w
from ducklink.text.phrases import DOT, PLUS, Phrases
from ducklink.text.word_forms import CODE, LEGAL, NEGATION, NUMERAL

OF_ANY_NAME = (
    *("exact", "own_name", "bare_name", "as_written", "count", "same_stems", "own_same_stems", "acronym"),
    *("contraction", "derived", "trigrams", "trigram_cosine", "query_covered", "name_covered", "similarity"),
    *("own_similarity", "ends_name", "begins_name", "contained", "delimited", "code_shared", "similar_names"),
)
"""An entity gets the highest value that any of its names has, but the sums of `count` and `similar_names`."""
OF_BEST_NAME = (
    *("shared_weight", "shared_most", "shared_rarest", "in_order", "same_case", "position", "is_own"),
    *("inflected", "typo", "abbreviated", "related", "synonym"),
    *("replaced", "number_conflict", "symbol_conflict", "negation_conflict", "legal_form"),
    *("name_lower", "left_terms", "left_places"),
    *(
        f"{side}_{what}"
        for side in ("query", "name")
        for what in (
            "left",
            "left_most",
            "left_rarest",
            "left_words",
            "left_number",
            "left_first",
            "left_last",
        )
    ),
)
"""An entity gets the values of its most similar name. `features/registry.toml` says what each means."""
_FIELDS = (*OF_ANY_NAME, *OF_BEST_NAME)
MATCH = np.dtype([(name, np.float32) for name in _FIELDS])

_COUNT, _SIMILARITY = OF_ANY_NAME.index("count"), OF_ANY_NAME.index("similarity")
_SIMILAR_NAMES = OF_ANY_NAME.index("similar_names")
_ANY_WIDTH, _WIDTH = len(OF_ANY_NAME), len(_FIELDS)
_OPTIONAL_WEIGHT = 0.03
_OWN = n.PRIMARY | n.BARE


class Leftover(NamedTuple):
    """What an alignment leaves of one side. A word that is only partly like its partner counts partly."""

    covered: float
    """The share of the side's weight that is accounted for."""
    weight: float
    most: float
    rarest: float
    words: float
    number: bool
    negation: bool
    first: float
    last: float
    terms: int
    """Two of 24 bits for each word that is left over. A float32 holds that many exactly."""


def as_columns(records: Array) -> Array:
    """Records of float32 fields as a matrix with one column a field, which NumPy copies far faster."""
    return records.view(np.float32).reshape(len(records), records.itemsize // 4)


def as_match(columns: Array) -> Array:
    return columns.view(MATCH).reshape(len(columns))


def by_field(records: Array) -> dict[str, Array]:
    """Records of float32 fields as one contiguous array a field."""
    return dict(zip(records.dtype.names or (), np.ascontiguousarray(as_columns(records).T), strict=True))


def compare(index: n.NameIndex, queries: n.Names, hits: Ragged, statistics: NameStatistics) -> Array:
    """A `MATCH` for each hit. Query `q` is compared with the names `hits.values[hits.offsets[q]:...]`."""
    match = np.zeros(len(hits.values), MATCH)
    _compare(index.phrases, index.flags, index.surfaces, index.counts, queries, hits, statistics, match)
    return match


@kernel
def _compare(
    names: Phrases,
    flags: Array,
    surfaces: Array,
    counts: Array,
    queries: n.Names,
    hits: Ragged,
    statistics: NameStatistics,
    match: Array,
) -> None:
    asked = queries.phrases
    ours, theirs, scratch = make_side(asked), make_side(names), np.empty(lk.SCRATCH, np.int32)
    held = np.full(TRIGRAM_SLOTS, -1, np.int32)
    for query in range(len(hits.offsets) - 1):
        first, last = asked.offsets[query], asked.offsets[query + 1]
        if first == last or hits.offsets[query] == hits.offsets[query + 1]:
            continue
        _fetch(names, hits.values[hits.offsets[query] : hits.offsets[query + 1]])
        size, key = load(ours, asked, first, last), k.spelling_key(asked, first, last)
        letters, norm, _, _ = _trigrams(
            ours, size, asked.letters, statistics.trigram_weights, held, query, True
        )
        short, is_phrase = sf.is_short_form(asked, first, last), ours.words[size - 1].shape == w.LOWER
        for hit in range(hits.offsets[query], hits.offsets[query + 1]):
            name, row = hits.values[hit], match[hit]
            start, end, is_own = names.offsets[name], names.offsets[name + 1], flags[name] & _OWN > 0
            if start == end:
                continue
            length = load(theirs, names, start, end)
            align(ours, size, asked.letters, theirs, length, names.letters, statistics, scratch)
            _describe(ours, size, theirs, length, row)
            their_letters, their_norm, shared, product = _trigrams(
                theirs, length, names.letters, statistics.trigram_weights, held, query, False
            )
            row.trigrams = 2 * min(shared, letters) / max(letters + their_letters, 1)
            row.trigram_cosine = min(product / np.sqrt(norm * their_norm + 1e-9), 1)
            cut = is_phrase and flags[name] & n.BEFORE_COMMA > 0
            if (
                letters == their_letters
                and not row.symbol_conflict
                and k.spelling_key(names, start, end) == key
            ):
                row.exact = not cut
                row.same_stems = row.trigrams = row.trigram_cosine = row.query_covered = row.name_covered = 1
                row.own_name, row.bare_name = (
                    flags[name] & n.PRIMARY > 0,
                    flags[name] & n.BARE > 0 and not cut,
                )
                row.as_written, row.count = (
                    surfaces[name] == queries.surfaces[query] and not cut,
                    counts[name],
                )
            elif short and is_own:
                row.acronym = sf.acronym_fit(asked, first, last, names, start, end)
                row.contraction = length <= size and sf.contracts(asked, first, last, names, start, end)
            row.same_stems *= not cut
            row.similarity = 0.7 * np.sqrt(row.query_covered * row.name_covered) + 0.3 * row.trigrams
            row.similarity *= 1 - 0.15 * (cut or row.symbol_conflict > 0)
            row.is_own, row.own_similarity = is_own, row.similarity * is_own
            row.own_same_stems, row.derived = row.same_stems * is_own, row.derived * is_own
            row.ends_name, row.begins_name = row.ends_name * is_own, row.begins_name * is_own


@subkernel
def _fetch(names: Phrases, hits: Array) -> None:
    """Ask memory for all that comparing will read. One name at a time, it would mostly wait."""
    for name in hits:
        prefetch(names.offsets, name)
    for name in hits:
        prefetch(names.tokens, names.offsets[name])
    for name in hits:
        for token in names.tokens[names.offsets[name] : names.offsets[name + 1]]:
            prefetch(names.vocabulary, token.word)
    for name in hits:
        for token in names.tokens[names.offsets[name] : names.offsets[name + 1]]:
            prefetch(names.letters, names.vocabulary[token.word].start)


@subkernel
def _trigrams(
    side: Side, size: int, letters: Array, weights: Array, held: Array, query: int, marking: bool
) -> tuple[int, float, int, float]:
    """The number and the squared weight of a side's trigrams, and of those that `held` has for `query`."""
    count, norm, shared, product = 0, np.float32(0), 0, np.float32(0)
    for word in side.words[:size]:
        for middle in range(word.start, word.start + word.length):
            slot = trigram_slot(letters, word.start, word.start + word.length, middle)
            if marking:
                held[slot] = query
            square, is_shared = weights[slot] * weights[slot], held[slot] == query
            count, norm = count + 1, norm + square
            shared, product = shared + is_shared, product + square * np.float32(is_shared)
    return count, float(norm), shared, float(product)


@subkernel
def _describe(query: Side, size: int, name: Side, length: int, row: Any) -> None:
    ours, theirs = _leftover(query, size), _leftover(name, length)
    row.query_covered, row.name_covered = ours.covered, theirs.covered
    row.query_left, row.name_left = np.log1p(ours.weight), np.log1p(theirs.weight)
    row.query_left_most, row.name_left_most = ours.most, theirs.most
    row.query_left_rarest, row.name_left_rarest = ours.rarest, theirs.rarest
    row.query_left_words, row.name_left_words = np.log1p(ours.words) / 2, np.log1p(theirs.words) / 2
    row.query_left_number, row.name_left_number = ours.number, theirs.number
    row.query_left_first, row.name_left_first = ours.first, theirs.first
    row.query_left_last, row.name_left_last = ours.last, theirs.last
    row.replaced, row.number_conflict = min(ours.most, theirs.most), ours.number and theirs.number
    row.left_terms = theirs.terms
    for place in range(min(size, 24)):
        row.left_places += (query.likeness[place] < 0.5 and not query.tokens[place].optional) << place
    for word in name.words[:length]:
        row.name_lower += (word.shape == w.LOWER) / length
    row.negation_conflict = ours.negation != theirs.negation
    row.legal_form = _has_legal_form(query, size) and _has_legal_form(name, length)
    worst = _describe_shared(query, name, length, row)
    whole_query, whole_name = ours.words < 0.5, theirs.words < 0.5
    row.same_stems = whole_query and whole_name and worst <= lk.INFLECTED and not row.symbol_conflict
    row.derived = whole_query and whole_name and worst == lk.RELATED
    _describe_order(query, size, name, length, whole_query and worst <= lk.INFLECTED, whole_name, row)


@subkernel
def _has_legal_form(side: Side, size: int) -> bool:
    return bool(side.tokens[size - 1].optional and side.words[size - 1].classes & LEGAL)


@subkernel
def _leftover(side: Side, size: int) -> Leftover:
    found = left = most = rarest = words = 0.0
    first, last, number, negation, terms = -1.0, 0.0, False, False, 0
    for place in range(size):
        word, likeness = side.words[place], float(side.likeness[place])
        if side.tokens[place].optional:
            found, left = found + _OPTIONAL_WEIGHT * likeness, left + _OPTIONAL_WEIGHT * (1 - likeness)
            continue
        # An initial among other words is left out as often as not.
        initial = word.length == 1 and side.tokens[place].symbol == DOT and place + 1 < size
        cost = word.importance * (1 - likeness) * (0.3 if initial else 1.0)
        found, left, most = found + word.weight * likeness, left + cost, max(most, cost)
        last = 1 - likeness
        first = last if first < 0 else first
        if not likeness and not initial:
            words, rarest = words + 1, max(rarest, word.rarity)
            number |= word.classes & (NUMERAL | CODE) > 0 or (word.length == 1 and word.shape <= w.UPPER)
            terms |= int(1 << np.int64(word.term) % 24 | 1 << (np.int64(word.term) >> 8) % 24)
            negation |= word.classes & NEGATION > 0
    return Leftover(
        found / (found + left + 1e-9),
        left,
        most,
        rarest,
        words,
        number,
        negation,
        max(first, 0.0),
        last,
        terms,
    )


@subkernel
def _describe_shared(query: Side, name: Side, length: int, row: Any) -> int:
    """Also gives the loosest of the `WAYS` in which any words were paired."""
    total, worst, code = 0.0, lk.UNLIKE, 0
    for place in range(length):
        word, likeness, way = name.words[place], name.likeness[place], name.ways[place]
        if not likeness or name.tokens[place].optional:
            continue
        partner, token = query.words[name.partners[place]], query.tokens[name.partners[place]]
        total, worst = total + word.weight, max(worst, way)
        row.shared_weight += word.weight * likeness
        row.shared_most = max(row.shared_most, word.weight * likeness)
        row.shared_rarest = max(row.shared_rarest, word.rarity * likeness)
        row.same_case += word.weight * (
            word.form == partner.form if way == lk.SAME else word.shape == partner.shape
        )
        row.inflected += word.weight * (way == lk.INFLECTED)
        row.typo += word.weight * (way == lk.TYPO)
        row.abbreviated += word.weight * (way == lk.ABBREVIATED)
        row.related += word.weight * (way == lk.RELATED)
        row.synonym += word.weight * (way == lk.SYNONYM)
        if (word.classes | partner.classes) & (CODE | NUMERAL):
            code = max(word.length, partner.length)
            row.code_shared = max(row.code_shared, likeness * word.weight * min(max(code - 2, 0) / 3, 1))
        symbol = name.tokens[place].symbol
        if word.length == partner.length and symbol != token.symbol and max(symbol, token.symbol) >= PLUS:
            row.symbol_conflict = 1
    scale = 1 / (total + 1e-9)
    row.shared_weight, row.same_case, row.inflected = (
        np.log1p(row.shared_weight),
        row.same_case * scale,
        row.inflected * scale,
    )
    row.typo, row.abbreviated = row.typo * scale, row.abbreviated * scale
    row.related, row.synonym = row.related * scale, row.synonym * scale
    return worst


@subkernel
def _describe_order(
    query: Side, size: int, name: Side, length: int, whole_query: bool, whole_name: bool, row: Any
) -> None:
    """Whether the paired words follow each other on both sides, and where they stand."""
    paired = steps = 0
    begin = end = previous = start = -1
    for place in range(length):
        if name.likeness[place] and not name.tokens[place].optional:
            partner = name.partners[place]
            if paired:
                between = 0
                for skipped in range(end + 1, partner):
                    between += not query.tokens[skipped].optional and query.partners[skipped] != previous
                for skipped in range(previous + 1, place):
                    between += not name.tokens[skipped].optional
                steps += partner >= end and not between
            else:
                begin, start = partner, place
            paired, end, previous = paired + 1, partner, place
    if not paired:
        return
    in_one_piece = steps == paired - 1
    row.in_order, row.position = (steps + 1) / paired, begin / size
    if whole_query and in_one_piece and not whole_name:
        row.begins_name, row.ends_name = not row.name_left_first and start < 2, row.name_left_last < 0.5
    if whole_name and in_one_piece and row.query_left_words:
        while end + 1 < size and query.likeness[end + 1] and query.partners[end + 1] == previous:
            end += 1
        opens = begin == 0 or query.tokens[begin].gap >= w.PUNCTUATED or query.tokens[begin - 1].optional
        closes = (
            end + 1 == size or query.tokens[end + 1].gap >= w.PUNCTUATED or query.tokens[end + 1].optional
        )
        row.contained = min(row.shared_weight, 1) * row.name_covered
        row.delimited = row.contained * (opens and closes)


def merge_hits(groups: Array, count: int, match: Array) -> Array:
    """One `MATCH` for each of `count` groups of hits, as `OF_ANY_NAME` and `OF_BEST_NAME` say."""
    merged = np.zeros(count, MATCH)
    _merge(groups, as_columns(match), as_columns(merged))
    return merged


@kernel
def _merge(groups: Array, match: Array, merged: Array) -> None:
    best = np.full(len(merged), -1, np.float32)
    for hit, group in enumerate(groups):
        own, row = match[hit], merged[group]
        if own[_SIMILARITY] > best[group]:
            best[group] = own[_SIMILARITY]
            for column in range(_ANY_WIDTH, _WIDTH):
                row[column] = own[column]
        total, similar = row[_COUNT] + own[_COUNT], row[_SIMILAR_NAMES] + own[_SIMILARITY] ** 2
        for column in range(_ANY_WIDTH):
            row[column] = max(row[column], own[column])
        row[_COUNT], row[_SIMILAR_NAMES] = total, similar
