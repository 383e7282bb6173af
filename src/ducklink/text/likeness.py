"""How alike two words are whose terms differ: by a typo, by abbreviation, or as relatives of one root."""

from typing import Any

import numpy as np

from ducklink._core.arrays import Array
from ducklink._core.kernels import subkernel
from ducklink.text import words as w
from ducklink.text.word_forms import CODE, MAX_LETTERS, NUMERAL

UNLIKE, SAME, INFLECTED, TYPO, ABBREVIATED, RELATED, SYNONYM = WAYS = range(7)
SCRATCH = 3 * (MAX_LETTERS + 2)
"""The length of the int32 array that `likeness` works in."""

_A, _E, _I, _O, _U = map(ord, "aeiou")
_COMMON = 0.8


@subkernel
def likeness(
    ours: Any, our_letters: Array, theirs: Any, their_letters: Array, dotted: bool, scratch: Array
) -> tuple[float, int]:
    """From 0 to 1, and in which of the `WAYS`.

    Args:
        ours: A `WORD` of a mention, whose spelling is in `our_letters`.
        theirs: A `WORD` of a name, whose spelling is in `their_letters`.
        dotted: Whether the shorter of them has a full stop.
    """
    a = our_letters[ours.start : ours.start + ours.length]
    b = their_letters[theirs.start : theirs.start + theirs.length]
    shorter = min(len(a), len(b))
    if not shorter:
        return 0.0, UNLIKE
    head = 0
    while head < shorter and a[head] == b[head]:
        head += 1
    is_initial = dotted and head == shorter == 1 and a[0] > ord("9")  # Even "I." and "V."
    if (ours.classes | theirs.classes) & (NUMERAL | CODE) and not is_initial:
        # A model number is often given with or without its last letters.
        extended = head == shorter >= 4 and (a if len(a) > len(b) else b)[head] > ord("9")
        return (0.6, RELATED) if extended else (0.0, UNLIKE)
    if len(a) < len(b):
        abbreviated = _abbreviation(ours, a, b, head, dotted)
    else:
        abbreviated = _abbreviation(theirs, b, a, head, dotted)
    related, typo = _relative(ours, theirs, head), _typo(ours, a, theirs, b, scratch)
    if related < 0.5 and _is_head(a[: ours.stem], b[: theirs.stem]):
        related = 0.5
    if typo > max(related, abbreviated):
        return typo, TYPO
    if abbreviated > related:
        return abbreviated, ABBREVIATED
    return related, RELATED if related else UNLIKE


@subkernel
def _typo(ours: Any, a: Array, theirs: Any, b: Array, scratch: Array) -> float:
    # A word in its own right is seldom a slip for another: Austria is not Australia.
    unknown = ours.entities == 0 and ours.rarity >= _COMMON
    longer, differing = max(len(a), len(b)), _bits(np.int64(ours.letter_set ^ theirs.letter_set))
    allowed = min(longer // (3 if unknown else 4), 3) if longer > 4 else 0
    value = 0.68 if unknown and longer > 5 and ours.skeleton and ours.skeleton == theirs.skeleton else 0.0
    if abs(len(a) - len(b)) <= allowed and differing <= 2 * allowed:
        edits = edit_distance(a, b, allowed, scratch)
        if ours.stem < len(a) and ours.stem > 5 and edits > 1:
            edits = min(edits, edit_distance(a[: ours.stem], b[: theirs.stem], allowed, scratch))
        value = max(value, 0.98 - 1.1 * edits / longer if edits <= allowed else 0.0)
    return value if unknown else 0.6 * value


@subkernel
def _abbreviation(word: Any, short: Array, long: Array, head: int, dotted: bool) -> float:
    if not head:
        return 0.0
    if len(short) == 1:
        return 0.5 if word.shape == w.UPPER or dotted else 0.0
    if head == len(short):
        return 0.8 if dotted else 0.55 if len(short) >= 3 and word.rarity > 0.5 else 0.0
    if len(short) > 6 or len(long) < len(short) + 2:
        return 0.0
    found = vowels = 0
    for letter in long:
        if found < len(short) and letter == short[found]:
            vowels += found > head - 1 and letter in (_A, _E, _I, _O, _U)
            found += 1
    # A contraction keeps the consonants, as "Svc" and "Mgr" do.
    return 0.65 if found == len(short) and (dotted or (not vowels and len(short) > 2)) else 0.0


@subkernel
def _relative(ours: Any, theirs: Any, head: int) -> float:
    """Words that begin alike, and whose stems differ in no more than a suffix."""
    our_tail, their_tail = max(ours.stem - head, 0), max(theirs.stem - head, 0)
    if head < 3 or (head == 3 and min(our_tail, their_tail)):
        return 0.0
    if max(our_tail, their_tail) <= min(head - 1, 4):
        return 0.85 - 0.3 * (our_tail + their_tail) / head
    return 0.75 * head / np.sqrt((head + our_tail) * (head + their_tail)) if head > 3 else 0.0


@subkernel
def _is_head(a: Array, b: Array) -> bool:
    """Whether one is a compound that ends in the other."""
    shorter, tail = min(len(a), len(b)), 0
    while tail < shorter and a[len(a) - 1 - tail] == b[len(b) - 1 - tail]:
        tail += 1
    return tail == shorter >= 5 and abs(len(a) - len(b)) > 2


@subkernel
def _bits(value: np.int64) -> int:
    count = 0
    while value:
        value &= value - 1
        count += 1
    return count


@subkernel
def edit_distance(a: Array, b: Array, limit: int, scratch: Array) -> int:
    """Optimal string alignment distance, in which a swap of neighbours is one edit. Over `limit` it stops."""
    width = MAX_LETTERS + 2
    for j in range(len(b) + 1):
        scratch[j] = j
    for i in range(1, len(a) + 1):
        row, above, before = i % 3 * width, (i - 1) % 3 * width, (i + 1) % 3 * width
        scratch[row] = least = i
        for j in range(1, len(b) + 1):
            cost = (
                min(scratch[above + j], scratch[row + j - 1], scratch[above + j - 1] - (a[i - 1] == b[j - 1]))
                + 1
            )
            if i > 1 and j > 1 and a[i - 1] == b[j - 2] and a[i - 2] == b[j - 1]:
                cost = min(cost, scratch[before + j - 2] + 1)
            scratch[row + j], least = cost, min(least, cost)
        if least > limit:
            return limit + 1
    return min(int(scratch[len(a) % 3 * width + len(b)]), limit + 1)
