"""Which files a source holds, and the format of each, by its content where that tells."""

import re
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ducklink.errors import InputError
from ducklink.formats import tabular
from ducklink.formats.files import format_suffix
from ducklink.formats.kb import dumps, geonames
from ducklink.formats.kb.spill import Spill
from ducklink.formats.kb.tables import table_named
from ducklink.kb.schema import TableName
from ducklink.storage.parts import MANIFEST

Format = Literal["table", "wikidata", "wikipedia", "kilt", "rdf", "obo", "geonames"]

_TURTLE_SUFFIXES = (".ttl", ".turtle", ".nt", ".n3", ".nq", ".trig")
_BY_SUFFIX: dict[str, Format] = {
    **dict.fromkeys((*_TURTLE_SUFFIXES, ".rdf", ".owl", ".jsonld"), "rdf"),
    **dict.fromkeys(tabular.SUFFIXES, "table"),
    ".obo": "obo",
}
_COMMENTS = r"(?:\s+|[#!][^\n]*)*+"
_TURTLE = re.compile(
    _COMMENTS + r"(?:@prefix|@base|(?i:prefix)\s+\w*:\s*<|(?:<[^\s<>]+>|_:\S+)\s+<[^\s<>]+>\s+[<\"_])"
)
_OBO = re.compile(_COMMENTS + r"(?:format-version:|\[Term\])")
_JSON = re.compile(r"[\s\[]*\{")
# Keys that only this format has, all of which its first record shows.
_JSON_KEYS: dict[Format, list[str]] = {
    "wikidata": [
        r'"type"\s*:\s*"(item|property|lexeme)"|"mainsnak"',
        r'"(labels|claims|lemmas)"\s*:\s*(\{|\[\])',
    ],
    "kilt": [r'"wikipedia_title"\s*:', r'"text"\s*:\s*\['],
    "rdf": [r'"@(context|id|graph)"\s*:'],
}


@dataclass(frozen=True)
class SourceFile:
    path: Path
    format: Format
    table: TableName | None = None
    """The table that its folder is named after, as in `edges/part-0.parquet`."""


def files_of(source: Path, spill: Spill, unread: list[Path]) -> list[SourceFile]:
    """The files to read for one source. Those of a folder that are passed over are added to `unread`."""
    if not source.exists():
        raise InputError("There is no such file or folder. Check the path.", path=source)
    if source.is_file() and source.suffix.lower() == ".zip":
        source = _unpacked(source, spill)
    if source.is_file():
        return [SourceFile(source, format_of(source) or _refuse_xml(source))]
    if not source.is_dir():
        raise InputError(
            "A source is read more than once, so it cannot be a pipe. Save it to a file.", path=source
        )
    found = list(_folder_files(source, spill, unread))
    # Beside the four tables, other tables are more likely corpora or notes than part of the knowledge base.
    if any(file.format == "table" and file.table == "entities" for file in found):
        unread += [file.path for file in found if file.format == "table" and file.table is None]
        found = [file for file in found if file.format != "table" or file.table is not None]
    if not found and (source / MANIFEST).exists():
        raise InputError(
            "This is a linker, not a knowledge base. Give the tables or dumps that it was built from.",
            path=source,
        )
    if not found:
        message = (
            "No knowledge base is in this folder. Put an entities.csv with the columns id and name in it."
        )
        raise InputError(message, path=source)
    return found


def _folder_files(
    folder: Path, spill: Spill, unread: list[Path], table: TableName | None = None
) -> Iterator[SourceFile]:
    """Of the folders within, only those named after a table are entered."""
    for path in sorted(folder.iterdir()):
        # Hidden files, the lock files of Excel, the markers of Spark, and a linker that was built in place.
        if path.name.startswith((".", "~$", "_")) or path.name == MANIFEST:
            continue
        own_table = table or table_named(path.name)
        if path.is_dir() and own_table and not path.is_symlink():
            yield from _folder_files(path, spill, unread, own_table)
        elif path.is_file() and path.suffix.lower() == ".zip":
            yield from _folder_files(_unpacked(path, spill), spill, unread, own_table)
        elif path.is_file() and (kind := format_of(path) or (own_table and "table")):
            yield SourceFile(path, kind, own_table)
        else:
            unread.append(path)


def format_of(path: Path) -> Format | None:
    if tabular.is_parquet(path) or format_suffix(path) in tabular.EXCEL_SUFFIXES:
        return "table"
    head = dumps.head_of(path)
    # Turtle may begin with what looks like two tags.
    if format_suffix(path) not in _TURTLE_SUFFIXES and (root := dumps.xml_root(head)):
        return "wikipedia" if root == "mediawiki" else "rdf" if root == "RDF" else None
    if _JSON.match(head):
        for kind, keys in _JSON_KEYS.items():
            if all(re.search(key, head) for key in keys):
                return kind
    elif geonames.layout_of(head):
        return "geonames"
    elif _OBO.match(head):
        return "obo"
    elif _TURTLE.match(head):
        return "rdf"
    return _BY_SUFFIX.get(format_suffix(path))


def _refuse_xml(path: Path) -> Format:
    """Any other file that the user names is taken for a table."""
    if root := dumps.xml_root(dumps.head_of(path)):
        message = f"XML with the root <{root}> is not a known format. Save it as RDF/XML, Turtle or a table."
        raise InputError(message, path=path)
    return "table"


def _unpacked(path: Path, spill: Spill) -> Path:
    folder = Path(tempfile.mkdtemp(dir=spill.folder)) / path.name
    try:
        with zipfile.ZipFile(path) as archive:
            folder.mkdir()
            archive.extractall(folder)
    except (zipfile.BadZipFile, RuntimeError, EOFError) as error:
        raise InputError(f"The archive cannot be unpacked ({error}). Download it again.", path=path) from None
    inside = [entry for entry in folder.iterdir() if not entry.name.startswith("_")]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder
