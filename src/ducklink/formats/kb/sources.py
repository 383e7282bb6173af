"""Files, folders and data frames into one knowledge base."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ducklink.errors import InputError
from ducklink.formats import tabular
from ducklink.formats.files import format_suffix
from ducklink.formats.kb.merge import merge
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.spill import Spill
from ducklink.formats.kb.tables import TableReader, table_named
from ducklink.tables import Tables

__all__ = ["SourceOptions", "read_sources"]

_DEFAULTS = SourceOptions()


def read_sources(
    sources: Sequence[object], scratch: Path, options: SourceOptions = _DEFAULTS, *, edit: bool = False
) -> Tables:
    """Read and merge `sources`. The result scans files in `scratch`, and clean Parquet sources in place.

    An `edit` may have no entities, and entities without a name.
    """
    spill = Spill(scratch)
    tables = TableReader(spill, options, edit=edit)
    for source in sources:
        assert isinstance(source, str | os.PathLike)
        for path in _files(Path(source)):
            tables.read_file(path)
    tables.check_mapping_was_used()
    return merge(spill, edit=edit)


def _files(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise InputError("There is no such file or folder. Check the path.", path=path)
    if not path.is_dir():
        yield path
        return
    for file in sorted(path.iterdir()):
        if table_named(file.name) and format_suffix(file) in tabular.SUFFIXES:
            yield file
