"""What the name indexes say about a run of words."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ducklink._core.arrays import Array, Ragged, owners_of, read_only, take_lists, take_ranges
from ducklink._core.hashing import EMPTY, bucket_of, extend, find, number_distinct
from ducklink._core.kernels import kernel, subkernel
from ducklink.batch.tokenised import TokenisedBatch
from ducklink.candidates.matching import as_columns, as_match, compare, merge_hits
from ducklink.kb import names as n
from ducklink.kb.store import Store
from ducklink.mentions.marks import with_call_brackets
from ducklink.text import characters as char
from ducklink.text import name_keys as k
from ducklink.text import words as w
from ducklink.text.phrases import Phrases, short_hash
from ducklink.text.word_forms import CODE, LEGAL

NAMED = np.dtype(
    [
        (name, np.float32)
        for name in (
            *("exact", "respaced", "inflected", "reordered", "as_written", "own_name", "bare_name"),
            *("lower_name", "not_acronym", "count", "prior", "namesakes", "learnt", "shortened"),
            "lacks_ending",
        )
    ]
)
"""Of the names that have a run's spelling or its terms. `features/registry.toml` says what each means."""
_NAMES_READ, _COMPARED = 32, 3
_MARKS_READ = 3


class Source(NamedTuple):
    """Names to look for, and a mask of the rows that they may not stand for."""

    names: n.NameIndex
    excluded: Array
    learnt: bool = False
    """Whether labels gave these names, and not the KB."""


def sources_of(store: Store, learnt: n.NameIndex | None) -> list[Source]:
    """The KB's segments, and the names that labels gave, if any."""
    excluded = store.excluded()
    sources = [Source(segment.names, mask) for segment, mask in zip(store.segments, excluded, strict=False)]
    return sources if learnt is None else [*sources, Source(learnt, excluded[1], learnt=True)]


class Looked(NamedTuple):
    """One value for each run."""

    named: Array
    """A `NAMED`."""
    match: Array
    """The `MATCH` of the likest few names."""
    places: Array
    """Its start and end, with the marks that its names have."""


def look_up(
    sources: Sequence[Source], tokenised: TokenisedBatch, corrected: Phrases, runs: Array, places: Array
) -> Looked:
    """Look up each run (first, last) of the words in every source.

    Args:
        corrected: The batch's phrases with their typos mended.
        places: For each run, its start and end in `words.codes`, then how far out its marks may reach.
    """
    named, places = np.zeros(len(runs), NAMED), places.copy()
    asked, written = (_as_phrases(text, runs) for text in (corrected, tokenised.phrases))
    # Runs that are written alike have the same hits, so only the first of them is compared.
    numbers, firsts = number_distinct(_writing_keys(written))
    distinct = _as_phrases(tokenised.phrases, runs[firsts])
    queries, owners, matches = n.Names(distinct, np.zeros(len(firsts), np.uint32)), [], []
    for source in sources:
        found = np.zeros_like(named) if source.learnt else named
        hits = _look_up(
            source.names, source.excluded, asked, tokenised.words.codes, char.KINDS, places, found
        )
        hits = take_lists(hits, firsts)
        owners.append(owners_of(hits.offsets))
        matches.append(as_columns(compare(source.names, queries, hits, tokenised.store.name_statistics)))
        if source.learnt:
            # What the KB says of its own names stands, and counts of labels are not counts of the KB.
            counts, unknown = found["count"].copy(), named["namesakes"] == 0
            found["count"] = 0
            named[unknown] = found[unknown]
            named["learnt"] = counts
    match = merge_hits(np.concatenate(owners), len(firsts), as_match(np.concatenate(matches)))
    return Looked(named, match.take(numbers), with_call_brackets(tokenised.words.codes, places))


def _as_phrases(text: Phrases, runs: Array) -> Phrases:
    offsets, places = take_ranges(runs[:, 0], runs[:, 1] - runs[:, 0])
    tokens = text.tokens.take(places)
    _mark_legal_forms(offsets, tokens, text.vocabulary)
    return read_only(text._replace(offsets=offsets, tokens=tokens))


@kernel
def _writing_keys(runs: Phrases) -> Array:
    keys = np.empty(len(runs.offsets) - 1, np.uint64)
    for run in range(len(keys)):
        state = EMPTY
        for place in range(runs.offsets[run], runs.offsets[run + 1]):
            token = runs.tokens[place]
            gap = token.gap if place > runs.offsets[run] else 0
            state = extend(extend(state, token.word), gap << 8 | token.symbol << 1 | token.optional)
        keys[run] = state
    return keys


@kernel
def _mark_legal_forms(offsets: Array, tokens: Array, vocabulary: Array) -> None:
    for run in range(len(offsets) - 1):
        for place in range(offsets[run + 1] - 1, offsets[run], -1):
            if not (tokens[place].optional or vocabulary[tokens[place].word].classes & LEGAL):
                break
            tokens[place].optional = True


@kernel
def _look_up(
    index: n.NameIndex,
    excluded: Array,
    runs: Phrases,
    codes: Array,
    kinds: Array,
    places: Array,
    named: Array,
) -> Ragged:
    """Fill in `named`, widen `places`, and return each run's likest names."""
    offsets, hits = np.zeros(len(named) + 1, np.int64), np.empty(3 * _COMPARED * len(named), np.int32)
    names, surfaces = np.empty(_NAMES_READ, np.int32), np.empty(_NAMES_READ, np.uint32)
    for run in range(len(named)):
        first, last, row, size = runs.offsets[run], runs.offsets[run + 1], named[run], offsets[run]
        terms, roots, words = k.bags(runs, first, last)
        spelt = count = _bearers(index, excluded, k.spelling_key(runs, first, last), names)
        if words and not spelt:
            count = _bearers(index, excluded, k.salted(terms, k.BAG), names)
        for place, name in enumerate(names[:count]):
            _describe(index, name, runs, first, last, spelt > 0, row)
            surfaces[place] = index.surfaces[name]
        if spelt and _fit_marks(codes, kinds, places[run], surfaces[:count]):
            row.as_written = 1
        size = _append(hits, size, names[: min(count, _COMPARED)])
        if words and not count:
            shortened = _bearers(index, excluded, k.salted(terms, k.SHORTENED), names) if words > 1 else 0
            row.shortened = max(row.shortened, shortened)
            size = _append(hits, size, names[: min(shortened, _COMPARED)])
            size = _append(
                hits, size, names[: _bearers(index, excluded, k.salted(roots, k.ROOTS), names[:_COMPARED])]
            )
            size = _append(hits, size, names[: _with_rarest_word(index, excluded, runs, first, last, names)])
        offsets[run + 1] = size
    return Ragged(offsets, hits[: offsets[-1]])


@subkernel
def _append(hits: Array, size: int, names: Array) -> int:
    for place, name in enumerate(names):
        hits[size + place] = name
    return size + len(names)


@subkernel
def _bearers(index: n.NameIndex, excluded: Array, key: np.uint64, names: Array) -> int:
    """Write the first names that have the key, and return how many."""
    start, end = find(index.keys, key, n.MAX_NAMESAKES if len(names) > _COMPARED else 4 * _COMPARED)
    count = 0
    for name in index.keys.values[start:end]:
        if count < len(names) and not excluded[index.entities[name]]:
            names[count] = name
            count += 1
    return count


@subkernel
def _with_rarest_word(
    index: n.NameIndex, excluded: Array, runs: Phrases, first: int, last: int, names: Array
) -> int:
    """Write the best known short names that have the run's rarest word, and return how many."""
    (offsets, listed), start, end = index.postings, 0, 0
    for token in runs.tokens[first:last]:
        bucket = bucket_of(
            k.spread(_listed_term(runs.vocabulary[token.word], runs.letters)), len(offsets) - 1
        )
        length = offsets[bucket + 1] - offsets[bucket]
        if length and not token.optional and (start == end or length < end - start):
            start, end = offsets[bucket], offsets[bucket + 1]
    count = 0
    for name in listed[start : min(end, start + _COMPARED)]:
        names[count] = name
        count += not excluded[index.entities[name]]
    return count


@subkernel
def _listed_term(word: Any, letters: Array) -> np.uint32:
    """Of a code that the KB lacks, such as "DX450", the number: the KB may write it "DX-450"."""
    end = start = word.start + word.length
    while word.classes & CODE and not word.entities and k.is_digit(letters[start - 1]) and start > word.start:
        start -= 1
    return short_hash(letters, start, end) if end - start > 1 else np.uint32(word.term)


@subkernel
def _describe(
    index: n.NameIndex, name: int, runs: Phrases, first: int, last: int, spelt: bool, row: Any
) -> None:
    flags, start, end = index.flags[name], index.phrases.offsets[name], index.phrases.offsets[name + 1]
    if spelt and end - start == last - first:
        row.exact = 1
    elif spelt:
        row.respaced = 1
    else:
        while index.phrases.tokens[start].optional:
            start += 1
        theirs = index.phrases.vocabulary[index.phrases.tokens[start].word]
        ours = runs.vocabulary[runs.tokens[first].word]
        if theirs.term == ours.term:
            row.inflected, row.lacks_ending = 1, ours.key == ours.term and theirs.stem == ours.length
        else:
            row.reordered = 1
    row.own_name, row.bare_name = (
        max(row.own_name, flags & n.PRIMARY > 0),
        max(row.bare_name, flags & n.BARE > 0),
    )
    row.lower_name = max(row.lower_name, flags & n.LOWER_CASE > 0)
    row.not_acronym = max(row.not_acronym, flags & n.ALL_CAPITALS == 0)
    row.prior, row.count = max(row.prior, index.priors[name]), row.count + index.counts[name]
    row.namesakes += 1


@subkernel
def _fit_marks(codes: Array, kinds: Array, place: Array, surfaces: Array) -> bool:
    """Widen a place by the fewest marks that make it one of the surfaces, as in "Yahoo!" or ".NET"."""
    start, end = place[0], place[1]
    for before in range(min(start - place[2], _MARKS_READ) + 1):
        for after in range(min(place[3] - end, _MARKS_READ) + 1):
            if codes[start - before] <= w.BLANK or codes[end + after - 1] <= w.BLANK:
                break
            if k.surface_key(codes, start - before, end + after, kinds) in surfaces:
                place[0], place[1] = start - before, end + after
                return True
    return False
