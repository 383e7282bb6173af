"""The visible text of a web page. The page is parsed as a stream of tags, and no tree is built."""

import re
from collections.abc import Iterator, Mapping

from lxml import etree
from w3lib.encoding import html_body_declared_encoding

from ducklink.errors import InputError
from ducklink.formats.files import decoded

# Old pages leave thousands of tags open. Each stray end tag costs a walk through those that are.
_MAX_DEPTH = 5_000
_NOT_TEXT = frozenset(
    "script style pre xmp listing template noscript noframes noembed iframe object canvas audio video "  # noqa: SIM905
    "svg math textarea datalist rt rp".split()
)
_BLOCKS = frozenset(
    "address article aside blockquote body button caption center dd details dialog div dl dt fieldset "  # noqa: SIM905
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol option p "
    "pre section summary table td th title tr ul".split()
)
# These have no end tag, which the parser does not know, so it takes what follows for their content.
_EMPTY = frozenset({"embed", "source", "track", "wbr"})
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# The parser replaces a NUL in the page, so it is free to mark a line break.
_BREAK = "\0"


def blocks(content: bytes, encoding: str | None) -> Iterator[str]:
    """A byte-order mark goes before the user's `encoding`, and that before the page's own."""
    return visible_blocks(decoded(content, encoding or html_body_declared_encoding(content)))


def visible_blocks(html: str) -> Iterator[str]:
    """The title, and each paragraph, heading, list item and cell."""
    parser = etree.HTMLParser(target=_VisibleText(), encoding="utf-8", huge_tree=True)
    for block in etree.fromstring(html.encode(), parser):
        yield "\n".join(" ".join(line.split()) for line in block.split(_BREAK))


class _VisibleText:
    """A target for lxml's parser."""

    def __init__(self) -> None:
        self._blocks: list[str] = []
        self._pieces: list[str] = []
        self._depth = 0
        self._hidden_from: int | None = None

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise InputError(f"The markup is nested more than {_MAX_DEPTH:,} levels deep. Save it as text.")
        if self._hidden_from is not None:
            return
        if tag in _BLOCKS:
            self._end_block()
        elif tag == "br":
            self._pieces.append(_BREAK)
        if tag in _NOT_TEXT or (attributes and _is_hidden(tag, attributes)):
            self._hidden_from = self._depth

    def end(self, tag: str) -> None:
        if self._hidden_from == self._depth:
            self._hidden_from = None
        elif self._hidden_from is None and tag in _BLOCKS:
            self._end_block()
        self._depth -= 1

    def data(self, text: str) -> None:
        if self._hidden_from is None:
            self._pieces.append(text)

    def close(self) -> list[str]:
        self._end_block()
        return self._blocks

    def _end_block(self) -> None:
        if self._pieces:
            self._blocks.append("".join(self._pieces))
            self._pieces.clear()


def _is_hidden(tag: str, attributes: Mapping[str, str]) -> bool:
    # Some sites hide the whole page until a script shows it.
    if tag in _EMPTY or tag in ("html", "body"):
        return False
    return "hidden" in attributes or bool(_HIDING_STYLE.search(attributes.get("style", "")))
