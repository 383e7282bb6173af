"""What the corpus readers share: checking annotated spans, and making mentions of them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence

from ducklink.errors import InputError
from ducklink.records import Mention, require_inside

_MAX_DROPPED_CHARACTERS = 1000
"""How much shorter an annotation's text may be than its span. The bound keeps checking linear in time."""
_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")


def offset(value: str) -> int:
    try:
        return int(value)
    except ValueError:
        raise InputError(f"The offset {value[:40]!r} is not a whole number. Correct it.") from None


def same_words(found: str, quoted: str) -> bool:
    """Corpora often normalise spaces and punctuation in an annotation's text, so only the rest counts."""
    return found == quoted or [*filter(str.isalnum, found)] == [*filter(str.isalnum, quoted)]


def check_span(text: str, start: int, end: int, quoted: str | None = None) -> None:
    """Raise unless the span lies in `text` and covers the words that the file says it does."""
    require_inside(text, start, end)
    if quoted is not None and (
        end - start > len(quoted) + _MAX_DROPPED_CHARACTERS or not same_words(text[start:end], quoted)
    ):
        raise InputError(
            f"The span {start}:{end} covers {text[start:end][:80]!r}, not {quoted[:80]!r}. Count code points "
            "from 0, and check that the text and its line endings were not changed after it was marked."
        )


def to_code_points(text: str, spans: Sequence[tuple[int, int, str | None]]) -> Callable[[int], int]:
    """The function that turns a file's offsets in `text` into code points.

    Java and JavaScript count an emoji twice. The spans, each with the words that it quotes, tell who counted.
    """
    if text.isascii():
        return int
    pairs = [found.start() + number for number, found in enumerate(_BEYOND_16_BITS.finditer(text))]

    def from_utf16(offset: int) -> int:
        return offset - bisect_left(pairs, offset)

    def count_fitting(convert: Callable[[int], int]) -> int:
        edges = ((convert(start), convert(end), words) for start, end, words in spans)
        return sum(
            words is not None and end - start == len(words) and text.startswith(words, start)
            for start, end, words in edges
        )

    return from_utf16 if pairs and count_fitting(from_utf16) > count_fitting(int) else int


def merged(mentions: Iterable[Mention]) -> list[Mention]:
    """In text order, with a span that was marked twice standing once and accepting either label."""
    by_span: dict[tuple[int, int], Mention] = {}
    for mention in mentions:
        first = by_span.setdefault((mention.start, mention.end), mention)
        if mention.gold is not None:
            first.gold = tuple(dict.fromkeys((first.gold or ()) + mention.gold))
    return [by_span[span] for span in sorted(by_span)]


def join_around(left: str, mention: str, right: str) -> tuple[str, int, int]:
    """The text of a mention given between its two contexts, and its span there."""
    if left and not left[-1].isspace():
        left += " "
    if right and not right[0].isspace():
        right = " " + right
    return left + mention + right, len(left), len(left) + len(mention)
