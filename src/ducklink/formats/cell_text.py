"""The value of a table's cell as text."""

import datetime
from typing import Any

import msgspec

FORMULA_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
"""What a spreadsheet shows in a cell whose formula failed."""


def as_text(value: Any) -> str:
    """A number keeps every digit, and a whole one has no point, since it may be an id. A list is JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, bool | list | tuple | dict):
        return msgspec.json.encode(value, enc_hook=str).decode()
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, bytes):
        return msgspec.to_builtins(value)
    return "" if value is None else str(value)


def as_words(value: Any) -> str:
    """What there is to read in a cell. The items of a list are joined by commas."""
    if isinstance(value, list | dict):
        return ", ".join(filter(None, map(as_words, value.values() if isinstance(value, dict) else value)))
    return as_text(value)
