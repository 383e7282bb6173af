"""The cells of users' tables as text, lists and numbers."""

import ast

import msgspec
import polars as pl

_NO_NUMBER = ["na", "n/a", "#n/a", "nan", "null", "none", "-", "\\n"]
_LOOKS_LIKE_A_LIST = r"""(?s)^\[\s*(["'].*["']|[\d\s,]*|null)\s*\]$"""


def is_list(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.List | pl.Array)


def as_text(cell: pl.Expr, kind: pl.DataType) -> pl.Expr:
    """Text without surrounding spaces, or null for none."""
    if kind.is_float():
        # Pandas turns a column of whole numbers into floats as soon as one is missing.
        whole = cell.cast(pl.Int64, strict=False)
        cell = (
            pl.when(whole == cell).then(whole.cast(pl.String)).otherwise(cell.fill_nan(None).cast(pl.String))
        )
    text = cell.cast(pl.String).str.strip_chars()
    return pl.when(text != "").then(text)


def as_list(cell: pl.Expr, kind: pl.DataType, separator: str) -> pl.Expr:
    """A real list, a list as JSON or Python writes it, or items between separators. Never null."""
    if is_list(kind):
        items = cell.cast(pl.List(pl.String))
    else:
        text = as_text(cell, kind)
        written = pl.when(text.str.contains(_LOOKS_LIKE_A_LIST)).then(text)
        items = pl.coalesce(
            written.map_batches(_parse_lists, pl.List(pl.String), is_elementwise=True),
            text.str.split(separator),
        )
    return items.list.eval(pl.element().str.strip_chars()).list.filter(pl.element() != "").fill_null([])


def other_separator(texts: pl.Series, separator: str) -> tuple[str, str] | None:
    """If no cell has `separator`: another common one that some have, and such a cell."""
    texts = texts.str.strip_chars()
    texts = texts.filter(~texts.str.contains(_LOOKS_LIKE_A_LIST))
    if not texts.str.contains(separator, literal=True).any():
        for other in "|;\n,":
            if len(having := texts.filter(texts.str.contains(other, literal=True))):
                return other, having[0]
    return None


def _parse_lists(texts: pl.Series) -> pl.Series:
    if texts.null_count() == len(texts):
        return pl.Series(dtype=pl.List(pl.String)).extend_constant(None, len(texts))
    try:
        return texts.str.json_decode(pl.List(pl.String))
    except pl.exceptions.PolarsError:
        return pl.Series([_as_json(text) for text in texts], dtype=pl.String).str.json_decode(
            pl.List(pl.String)
        )


def _as_json(text: str | None) -> str | None:
    if text is None:
        return None
    try:
        items = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        try:
            # Pandas writes an array's items with no commas, which Python would join into one string.
            items = ast.literal_eval(text.replace("' '", "', '").replace("'\n '", "', '"))
        except (ValueError, SyntaxError, RecursionError, MemoryError):
            return None
    return msgspec.json.encode([str(item) for item in items if item is not None]).decode()


def as_number(cell: pl.Expr, kind: pl.DataType) -> pl.Expr:
    """Null for an empty cell, and NaN for one that is not a finite number of at least 0."""
    if kind.is_numeric():
        number = cell.cast(pl.Float64).fill_nan(None)
        given = number.is_not_null()
    else:
        text = as_text(cell, kind)
        number = text.cast(pl.Float64, strict=False)
        given = ~text.str.to_lowercase().is_in(_NO_NUMBER)
    return pl.when(given).then(
        pl.when(number.is_finite() & (number >= 0)).then(number).otherwise(float("nan"))
    )


def may_be_thousands(cell: pl.Expr) -> pl.Expr:
    """Such as `1.200`, in a column that has small whole numbers and no point that is surely a decimal one."""
    text = as_text(cell, pl.String())
    grouped = text.str.contains(r"^[1-9]\d{0,2}\.\d{3}$")
    has_fraction = (text.str.contains(".", literal=True) & ~grouped).any()
    return grouped & text.str.contains(r"^\d{1,3}$").any() & ~has_fraction
