"""Delimited text has no types, but a workbook made of it should have numbers to add up and dates to sort."""

import datetime
from collections.abc import Callable
from decimal import Decimal

import polars as pl

from ducklink.formats.spreadsheets import EXCEL_DIGITS

_NUMBER = r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?$"
_DATE = r"^(?:19[1-9]|[2-9][0-9]{2})[0-9]-[0-9]{2}-[0-9]{2}$"


class TextType:
    """What every cell of a column is, where reading them so changes none and makes no two equal.

    So one `007`, `1e5` or long id keeps its whole column text, and so do the versions `1.1` and `1.10`.
    """

    def __init__(self) -> None:
        self._numbers = self._dates = True
        self._padded = False
        self._decimals: set[int] = set()

    def see(self, column: pl.Series) -> None:
        cells = column.filter(column != "")
        if self._dates:
            self._dates = bool(cells.str.contains(_DATE).all())
            self._dates = self._dates and not cells.str.to_date("%Y-%m-%d", strict=False).has_nulls()
        if self._numbers:
            short = cells.str.count_matches("[0-9]") <= EXCEL_DIGITS
            self._numbers = bool((cells.str.contains(_NUMBER) & short & (cells != "-0")).all())
            self._padded |= bool(cells.str.contains(r"\.[0-9]*0$").any())
            self._decimals.update(cells.str.extract(r"\.(.*)").str.len_bytes().fill_null(0).unique())

    def parser(self) -> Callable[[str], object]:
        if self._numbers and not (self._padded and len(self._decimals) > 1):
            return Decimal
        return datetime.date.fromisoformat if self._dates else str
