"""Who votes on a candidate: the other mentions, and the clear names in the text that nobody asked about."""

from typing import NamedTuple

import numpy as np

from ducklink.arrays import Array
from ducklink.reading import Reading, Spans


class Voters(NamedTuple):
    """The spans under decision, then the bystanders. Each array but the last has one value a voter."""

    firsts: Array
    lasts: Array
    sections: Array
    names: Array
    """Equal where voters spell the same name."""
    bystanders: Array
    """The row that each bystander names."""


def find_voters(reading: Reading, spans: Spans, names: Array) -> Voters:
    """A bystander lets "Texas" settle "Paris" even when only "Paris" is marked."""
    firsts, lasts, keys, rows = reading.clear_names
    low, high = np.searchsorted(firsts, reading.sections[[spans.sections[0], spans.sections[-1] + 1]])
    firsts, lasts, keys, rows = firsts[low:high], lasts[low:high], keys[low:high], rows[low:high]
    sections = np.searchsorted(reading.sections, firsts, side="right") - 1
    reach = np.append(0, np.maximum.accumulate(spans.lasts))[np.searchsorted(spans.firsts, lasts)]
    # A name that is under decision somewhere in the section does not also vote with its mere prior.
    asked = np.isin(keys + sections.astype(np.uint64), names + spans.sections.astype(np.uint64))
    free = (reach <= firsts) & ~asked & np.isin(sections, spans.sections)
    columns = ((spans.firsts, firsts), (spans.lasts, lasts), (spans.sections, sections), (names, keys))
    return Voters._make([*(np.concatenate([own, other[free]]) for own, other in columns), rows[free]])
