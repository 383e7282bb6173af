"""Decode JSON that users wrote, with errors that say where it is broken."""

import re
from typing import Any

import msgspec

from ducklink.errors import InputError

MAX_DEPTH = 200
"""Far below Python's recursion limit, so that whatever is read can also be written."""
TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} levels deep. Flatten or remove that value."


def decode_json(data: str | bytes) -> Any:
    """One JSON value. Raises `InputError`, without a file or a line, if it is broken or nested too deep."""
    try:
        value = msgspec.json.decode(data)
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        remedy = "Write each record as one complete JSON object, and null for NaN."
        raise InputError(f"{error}{_excerpt(data, str(error))}. {remedy}") from None
    if len(data) > 2 * MAX_DEPTH and _count_openings(data) > MAX_DEPTH and _is_too_deep(value):
        raise InputError(TOO_DEEP)
    return value


def _count_openings(data: str | bytes) -> int:
    return data.count("[") + data.count("{") if isinstance(data, str) else data.count(b"[") + data.count(b"{")


def _is_too_deep(value: Any) -> bool:
    level = [[value]]
    for _ in range(MAX_DEPTH + 1):
        children = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        if not (level := [item for items in children for item in items if type(item) in (list, dict)]):
            return False
    return True


def _excerpt(data: str | bytes, message: str) -> str:
    """msgspec gives a byte offset, which few editors can go to."""
    if not (position := re.search(r"\(byte (\d+)\)", message)):
        return ""
    encoded, at = data.encode() if isinstance(data, str) else data, int(position[1])
    return f" near {encoded[max(at - 20, 0) : at + 20].decode(errors='ignore').strip()!r}"
