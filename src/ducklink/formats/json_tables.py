"""Tables written as JSON objects: one a line, or an array of them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from ducklink.errors import InputError
from ducklink.formats import delimited
from ducklink.formats.files import open_text
from ducklink.formats.json_text import decode_json

Record = dict[str, Any]

_BATCH_CELLS = 1 << 21


def read_records(path: Path, encoding: str | None) -> Iterator[tuple[list[int], list[Record]]]:
    """Batches of records, each with its line or its place in the array, from 1. No batch is empty."""
    with open_text(path, encoding) as stream:
        first_line = 1
        while block := stream.readlines(delimited.BLOCK_CHARACTERS):
            if first_line == 1 and next(filter(str.strip, block), "").lstrip().startswith("["):
                records = _array_of_records("".join(block) + stream.read(), path)
                yield from _batches(list(range(1, len(records) + 1)), records)
                return
            yield from _read_lines(block, first_line, path)
            first_line += len(block)


def _read_lines(block: list[str], first_line: int, path: Path) -> Iterator[tuple[list[int], list[Record]]]:
    numbers: list[int] = []
    records: list[Record] = []
    for number, line in enumerate(block, first_line):
        if line.isspace():
            continue
        try:
            record = decode_json(line.removeprefix("\ufeff"))
            if not isinstance(record, dict):
                raise InputError("Write one whole object a line.")
        except InputError as error:
            yield from _batches(numbers, records)
            raise InputError(f"This line is not a JSON object. {error}", path=path, line=number) from None
        numbers.append(number)
        records.append(record)
    yield from _batches(numbers, records)


def _array_of_records(text: str, path: Path) -> list[Record]:
    try:
        records = decode_json(text)
        if not all(isinstance(record, dict) for record in records):
            raise InputError("Write each row as an object.")
    except InputError as error:
        raise InputError(f"This is not a JSON array of objects. {error}", path=path) from None
    return records


def _batches(numbers: list[int], records: list[Record]) -> Iterator[tuple[list[int], list[Record]]]:
    """Where records differ in their keys, a table of them is mostly gaps, and far larger than they are."""
    rows = max(_BATCH_CELLS // max(len(keys_of(records)), 1), 1)
    for start in range(0, len(records), rows):
        yield numbers[start : start + rows], records[start : start + rows]


def keys_of(records: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def records_frame(records: Sequence[Record]) -> pl.DataFrame:
    """Records as columns of text, since one key may hold a number here and a string there."""
    columns: dict[str, list[str | None]] = {key: [None] * len(records) for key in keys_of(records)}
    for row, record in enumerate(records):
        for key, value in record.items():
            columns[key][row] = _as_text(value)
    return pl.DataFrame([pl.Series(key, cells, pl.String) for key, cells in columns.items()])


def _as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value or None
    if isinstance(value, float):
        return None if value != value else str(int(value) if value.is_integer() else value)
    return msgspec.json.encode(value, enc_hook=_as_builtin).decode()


def _as_builtin(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)
