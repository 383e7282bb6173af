"""What a user may say about corpus files, beyond their paths."""

from dataclasses import dataclass
from enum import StrEnum


class CorpusFormat(StrEnum):
    JSONL = "jsonl"
    KILT = "kilt"
    BLINK = "blink"
    PRODIGY = "prodigy"
    BIOC = "bioc"
    CONLL = "conll"
    NIF = "nif"
    PUBTATOR = "pubtator"
    BRAT = "brat"
    TABLE = "table"
    TEXT = "text"
    LINES = "lines"


class OutputFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"
    NIF = "nif"


@dataclass(frozen=True, kw_only=True)
class CorpusOptions:
    format: CorpusFormat | None = None
    """By default, told from each file's name and first line."""
    text_column: str | None = None
    """The column of a table that holds texts."""
    name_column: str | None = None
    """The column of a table that holds bare names; the rest of the row is their context."""
    label_column: str | None = None
    """The column that holds each bare name's right entity."""
    id_column: str | None = None
    """The column that identifies a row."""
