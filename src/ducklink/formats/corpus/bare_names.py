"""A bare name and the cells beside it, as a document."""

from collections.abc import Iterable
from typing import Any

from ducklink.formats.cell_text import FORMULA_ERRORS, as_words

SEPARATOR = ", "
_BLANKS = frozenset({*FORMULA_ERRORS, "N/A", "n/a"})


def filled(cell: Any) -> str:
    """A cell's words. A lookup that failed in a spreadsheet is a blank, not a name or a label."""
    return "" if (text := as_words(cell).strip()) in _BLANKS else text


def with_context(name: str, context: Iterable[Any]) -> str:
    """The text in which the name is linked, as in `Paris, Texas`."""
    return SEPARATOR.join(filter(None, [name, *map(filled, context)]))
