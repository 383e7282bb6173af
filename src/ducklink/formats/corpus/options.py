"""What a user may say about corpus files, beyond their paths."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from ducklink.errors import InputError
from ducklink.formats.corpus.registry import CorpusFormat
from ducklink.formats.files import check_encoding


class OutputFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    XLSX = "xlsx"
    PARQUET = "parquet"
    NIF = "nif"


@dataclass(frozen=True, kw_only=True)
class CorpusOptions:
    """How `read_documents` and `Linker.train` read files."""

    format: CorpusFormat | None = None
    """By default, told from each file's name and first line."""
    text_column: str | None = None
    """The column of a table that holds texts."""
    name_column: str | None = None
    """The column of a table that holds bare names."""
    context_columns: Sequence[str] | None = None
    """A bare name's context. By default, every other cell of its row that has letters."""
    label_column: str | None = None
    """The column that holds each bare name's right entity."""
    id_column: str | None = None
    """The column that identifies a row."""
    encoding: str | None = None
    """The encoding of text files that have no byte-order mark, such as `cp1252`. UTF-8 by default."""

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        if isinstance(self.context_columns, str):
            object.__setattr__(self, "context_columns", [self.context_columns])
        if self.context_columns is not None and not self.name_column:
            raise InputError("Context columns belong to bare names. Pass --name-column with them.")
        if self.format is not None:
            if self.format not in list(CorpusFormat):
                raise InputError(
                    f"There is no format {self.format!r}. Choose from {', '.join(CorpusFormat)}."
                )
            object.__setattr__(self, "format", CorpusFormat(self.format))
