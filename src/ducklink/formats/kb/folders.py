"""Which files a source stands for: itself, or those of a folder or an archive."""

import re
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ducklink.errors import InputError
from ducklink.formats.archives import refuse_zip_bomb
from ducklink.formats.files import COMPRESSION_SUFFIXES
from ducklink.formats.kb.detection import format_of, format_of_named_file, refuse_unread_format
from ducklink.formats.kb.spill import Spill
from ducklink.formats.kb.tables import table_named
from ducklink.kb.schema import TableName
from ducklink.storage.folder import is_own
from ducklink.storage.parts import MANIFEST

# What editors, file managers and people add to the name of a copy.
_COPY_MARK = re.compile(r"^copy of |[ ._-]+(bak|backup|old|orig|copy|tmp)[ _-]?\d*\b| ?\(\d+\)|~$")


@dataclass(frozen=True)
class SourceFile:
    path: Path
    format: str
    """A key of `detection.FORMATS`."""
    table: TableName | None = None
    """The table that it or its folder is named after, as in `edges/part-0.parquet`."""


def files_of(source: Path, spill: Spill, unread: list[Path], encoding: str | None) -> list[SourceFile]:
    """The files to read for one source. Those of a folder that are not read are added to `unread`."""
    if not source.exists():
        raise InputError("There is no such file or folder. Check the path.", path=source)
    if source.is_file() and source.suffix.lower() == ".zip":
        source = _unpacked(source, spill)
    if source.is_file():
        return [SourceFile(source, format_of_named_file(source, encoding))]
    if not source.is_dir():
        raise InputError(
            "A source is read more than once, so it cannot be a pipe. Save it to a file.", path=source
        )
    first_unread = len(unread)
    found = list(_folder_files(source, spill, unread, encoding))
    # Beside the four tables, other tables are more likely corpora or notes than part of the knowledge base.
    if any(file.format == "table" and file.table == "entities" for file in found):
        others = [file for file in found if file.format in ("table", "neo4j") and file.table is None]
        unread += [file.path for file in others]
        found = [file for file in found if file.format not in ("table", "neo4j") or file.table is not None]
    if not found and (source / MANIFEST).exists():
        raise InputError(
            "This is a linker, not a knowledge base. Give the tables or dumps that it was built from.",
            path=source,
        )
    if not found:
        for path in filter(Path.is_file, unread[first_unread:]):
            refuse_unread_format(path, encoding)
        message = (
            "No knowledge base is in this folder. Put an entities.csv with the columns id and name in it."
        )
        raise InputError(message, path=source)
    return found


def _folder_files(
    folder: Path, spill: Spill, unread: list[Path], encoding: str | None, table: TableName | None = None
) -> Iterator[SourceFile]:
    """Of the folders within, only those named after a table are entered."""
    is_linker = (folder / MANIFEST).exists()
    # Not hidden files, Excel's lock files, Spark's markers, or a linker that was built in this folder.
    paths = [
        path
        for path in sorted(folder.iterdir())
        if not path.name.startswith((".", "~$", "_SUCCESS", "__MACOSX"))
        and not (is_linker and is_own(path, folder))
    ]
    names = [path.name for path in paths if _original_of(path.name) is None]
    originals = {*map(_stem, names), *filter(None, map(table_named, names))}
    for path in paths:
        own_table = table or table_named(path.name)
        if path.name.startswith("_") or _original_of(path.name) in originals:
            unread.append(path)
        elif path.is_dir() and own_table and not path.is_symlink():
            yield from _folder_files(path, spill, unread, encoding, own_table)
        # An archive within an archive is left, or one that holds itself would never end.
        elif path.is_file() and path.suffix.lower() == ".zip" and not path.is_relative_to(spill.folder):
            yield from _folder_files(_unpacked(path, spill), spill, unread, encoding, own_table)
        elif path.is_file() and (kind := format_of(path, encoding) or (own_table and "table")):
            yield SourceFile(path, kind, own_table)
        else:
            unread.append(path)


def _stem(name: str) -> str:
    """`entities.old` for `Entities.old.csv.gz`."""
    path = Path(name.casefold())
    return (path.with_suffix("") if path.suffix in COMPRESSION_SUFFIXES else path).stem


def _original_of(name: str) -> str | None:
    """The stem of the file that this one is named as a version of: `people (1).csv`, `entities.v1.csv`."""
    unmarked = _COPY_MARK.sub("", name.casefold())
    if table_named(name) and "." in _stem(unmarked):
        return unmarked.partition(".")[0]
    return None if unmarked == name.casefold() else _stem(unmarked)


def _unpacked(path: Path, spill: Spill) -> Path:
    folder = Path(tempfile.mkdtemp(dir=spill.folder)) / path.name
    try:
        with zipfile.ZipFile(path) as archive:
            refuse_zip_bomb(archive, path)
            folder.mkdir()
            archive.extractall(folder)
    except (zipfile.BadZipFile, RuntimeError, EOFError) as error:
        raise InputError(f"The archive cannot be unpacked ({error}). Download it again.", path=path) from None
    inside = [entry for entry in folder.iterdir() if not entry.name.startswith("_")]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder
