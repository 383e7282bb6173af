"""Read files, folders and Python objects into one knowledge base."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ducklink.errors import InputError
from ducklink.formats.files import format_suffix, listed
from ducklink.formats.kb import dumps, objects
from ducklink.formats.kb.detection import FORMATS
from ducklink.formats.kb.folders import SourceFile, files_of
from ducklink.formats.kb.merge import merge
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.spill import Spill
from ducklink.formats.kb.tables import TableReader
from ducklink.kb.schema import Tables
from ducklink.storage.atomic import writable_target

__all__ = ["SourceOptions", "read_sources"]

_DEFAULTS = SourceOptions()


def read_sources(
    sources: Sequence[object], scratch: Path, options: SourceOptions = _DEFAULTS, *, edit: bool = False
) -> Tables:
    """Read and merge the sources of a knowledge base.

    Args:
        sources: Paths of files, folders and archives; data frames, lists of dicts and NetworkX graphs.
        scratch: A folder for rows that do not fit in memory. The result scans files in it, and Parquet
            sources that need no cleaning in place, so both must outlive it.
        options: How to read them.
        edit: Whether they change an existing KB, and so may have no entities, or entities without a name.
    """
    spill = Spill(scratch)
    unread: list[Path] = []
    items = _expanded(sources, spill, unread, options.encoding)
    files = [item for item in items if isinstance(item, SourceFile)]
    _check_options_apply(options, files)
    options = replace(options, language=options.language or _wikipedia_language(files))
    tables = TableReader(spill, options, edit=edit)
    formats_read = set()
    for number, item in enumerate(items, 1):
        if not isinstance(item, SourceFile):
            objects.read(item, tables, f"source {number}")
        elif item.format == "table":
            tables.read_file(item.path, item.table)
        elif item.format not in formats_read:
            formats_read.add(item.format)
            _read_together([file for file in files if file.format == item.format], spill, options)
    tables.check_mapping_was_used()
    merged = replace(merge(spill, classes=options.classes, edit=edit), language=options.language)
    if skipped := [spill.shown(path) for path in unread if all(path != file.path for file in files)]:
        merged = replace(
            merged, notes=(*merged.notes, f"Not read, unless named as a source: {listed(skipped)}.")
        )
    return merged


def _expanded(
    sources: Sequence[object], spill: Spill, unread: list[Path], encoding: str | None
) -> list[object]:
    """Each path as its files. A file that is reached twice is read once, or its counts would double."""
    items: dict[object, object] = {}
    for number, source in enumerate(sources):
        if isinstance(source, str | os.PathLike):
            for file in files_of(Path(source), spill, unread, encoding):
                items.setdefault(file.path.resolve(), file)
        else:
            items[number] = source
    return list(items.values())


def _read_together(files: Sequence[SourceFile], spill: Spill, options: SourceOptions) -> None:
    """The files of one format are one source, as a dump comes in parts that refer to each other."""
    paths, name = [file.path for file in files], files[0].format
    spill.begin_source(listed(paths, 1))
    # Imported only when needed, so that edits start quickly.
    import_module(f"ducklink.formats.kb.{name}").read(paths, spill, options)
    for path in paths:
        spill.record_read(path, FORMATS[name])


def _check_options_apply(options: SourceOptions, files: Sequence[SourceFile]) -> None:
    formats = {file.format for file in files}
    if options.sitelinked and "wikidata" not in formats:
        raise InputError("--sitelinked applies to a Wikidata JSON dump, and no source is one. Leave it out.")
    if options.links_corpus is None:
        return
    if len(formats & {"wikipedia", "kilt"}) != 1:
        raise InputError(
            "--links-corpus needs either a Wikipedia XML dump or KILT's knowledge source. Give one."
        )
    if format_suffix(options.links_corpus) != ".jsonl":
        raise InputError(
            "The corpus is written as JSON Lines. Name it .jsonl or .jsonl.gz.", path=options.links_corpus
        )
    if writable_target(options.links_corpus) in (file.path.resolve() for file in files):
        raise InputError(
            "--links-corpus would overwrite a source. Name another file.", path=options.links_corpus
        )


def _wikipedia_language(files: Sequence[SourceFile]) -> str | None:
    heads = (dumps.head_of(file.path) for file in files if file.format == "wikipedia")
    # The address is surer than xml:lang, which is "en" for Simple English and wrong in some exports.
    matches = (re.search(r"<base>https?://([a-z]{2,3}(?:-[a-z]+)*)\.wikipedia\.org", head) for head in heads)
    return next((match[1] for match in matches if match), None)
