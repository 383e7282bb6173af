"""Where a text uses the abbreviations that it defines."""

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.hashing import among
from ducklink.batch.tokenised import TokenisedBatch


def find_short_forms(tokenised: TokenisedBatch) -> Array:
    """A row for each use: its first word and the word after it, then the same for its long form."""
    words, uses = tokenised.words, []
    for number, (text, defined) in enumerate(zip(tokenised.texts, tokenised.abbreviations, strict=True)):
        if not defined:
            continue
        base, stop = words.offsets[number : number + 2]
        starts, ends = (
            places[base:stop] - words.text_starts[number] for places in (words.starts, words.ends)
        )
        # A short form follows its long form, so the definition shows which word it begins with.
        by_term: dict[int, list[tuple[str, int, int]]] = {}
        for short, (start, end) in defined.items():
            first, last = int(ends.searchsorted(start, side="right")), int(starts.searchsorted(end))
            if first < last < len(starts):
                by_term.setdefault(int(tokenised.terms[base + last]), []).append((short, first, last))
        terms = tokenised.terms[base:stop]
        for word in np.flatnonzero(among(terms, np.array(list(by_term), np.uint32))).tolist():
            for short, first, last in by_term[int(terms[word])]:
                if text.startswith(short.removesuffix("s"), starts[word]):
                    after = starts.searchsorted(starts[word] + len(short.removesuffix("s")))
                    uses.append((base + word, base + after, base + first, base + last))
    return np.array(uses, np.int64).reshape(-1, 4)
