"""Read documents from paths: which files a folder holds, and which format each is in."""

import os
from collections.abc import Collection, Iterable, Iterator
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import Any

from ducklink._core import progress
from ducklink.errors import InputError
from ducklink.formats import unread
from ducklink.formats.corpus import bioc, brat, json_records, plain_text, registry
from ducklink.formats.corpus.options import CorpusOptions
from ducklink.formats.corpus.registry import CorpusFormat
from ducklink.formats.documents import extraction
from ducklink.formats.files import (
    STANDARD_INPUT,
    StrPath,
    as_text,
    display_name,
    encoding_of,
    format_suffix,
    listed,
    open_binary,
)
from ducklink.records import Document

_HEAD_BYTES = 2048


def read_documents(paths: Iterable[StrPath], options: CorpusOptions | None = None) -> Iterator[Document]:
    """Read documents lazily and in order.

    Args:
        paths: Files in any corpus format, folders of them, or `-` for standard input.
        options: The format, the encoding and a table's columns, where the defaults do not fit.

    Raises:
        InputError: At once for a path that does not exist, and otherwise on reaching a broken record.
            A document whose text cannot be extracted is skipped with a warning, unless all are such.
    """
    options = options or CorpusOptions()
    return _read_files(corpus_files(paths, options), options)


def corpus_files(paths: Iterable[StrPath], options: CorpusOptions, *, labelled: bool = False) -> list[Path]:
    """The files that `paths` stand for, so that a wrong path is found before any work is done.

    With `labelled`, a folder does not stand for its web pages, PDFs and Word files.
    """
    files, wanted = [], _wanted_suffixes(options, labelled=labelled)
    for path in map(Path, paths):
        if str(path) != STANDARD_INPUT and not path.exists():
            raise InputError("There is no such file or folder. Check the path.", path=path)
        if path.is_dir():
            found = _folder_files(path, wanted, options)
            files += _without_strays(found, options) if _takes_prose(options, labelled=labelled) else found
        else:
            files.append(path)
    return files


def _folder_files(folder: Path, wanted: Collection[str], options: CorpusOptions) -> list[Path]:
    found, linked_folders = [], []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        linked_folders += [Path(parent, name) for name in folders if Path(parent, name).is_symlink()]
        # Excel keeps a lock file `~$NAME` beside a workbook that is open.
        found += [Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$"))]
    is_brat = any(path.suffix == ".ann" for path in found)
    wanted = {".txt"} if is_brat else wanted
    files = [path for path in found if format_suffix(path) in wanted]
    if options.format and not files:
        files = found
    if not files:
        known = ", ".join(sorted(wanted))
        raise InputError(f"This folder holds no {known} file. Name the files, or pass --format.", path=folder)
    others = [path for path in sorted({*found} - {*files}) if path.suffix != ".ann"] + linked_folders
    for what, paths in (("Reading", files), ("Not read, unless named as an input:", others)):
        if paths:
            progress.note(f"{folder}: {what} {listed([path.relative_to(folder) for path in paths])}.")
    return files


def _without_strays(files: list[Path], options: CorpusOptions) -> list[Path]:
    """Beside prose, a data file that does not begin with a document is most likely a manifest or an index."""
    if not any(format_suffix(path) in registry.PROSE_SUFFIXES for path in files):
        return files
    kept = []
    for path in files:
        try:
            if format_suffix(path) in registry.DATA_SUFFIXES:
                next(_read_file(path, options), None)
        except InputError as error:
            progress.warn(f"Skipped {error}")
        else:
            kept.append(path)
    return kept


def _wanted_suffixes(options: CorpusOptions, *, labelled: bool) -> Collection[str]:
    extracted = registry.EXTRACTED_SUFFIXES
    if options.format in extracted.values():
        return [suffix for suffix, form in extracted.items() if form is options.format]
    if _takes_prose(options, labelled=labelled):
        return registry.KNOWN_SUFFIXES | extracted.keys()
    return registry.KNOWN_SUFFIXES


def _takes_prose(options: CorpusOptions, *, labelled: bool) -> bool:
    return not (labelled or options.format or options.text_column or options.name_column)


def _read_files(files: list[Path], options: CorpusOptions) -> Iterator[Document]:
    """A document without text to read is skipped, unless all the files are such."""
    skipped = 0
    for path in files:
        try:
            yield from _read_file(path, options)
        except extraction.NoTextError as error:
            if (skipped := skipped + 1) == len(files):
                raise
            progress.warn(f"Skipped {error}")


def _read_file(path: Path, options: CorpusOptions) -> Iterator[Document]:
    chosen = options.format or _format_by_name(path, options)
    if chosen is CorpusFormat.BRAT:
        yield brat.read(path, options.encoding)
    elif chosen is CorpusFormat.TABLE:
        yield from _read_table(path, options)
    else:
        with open_binary(path) as stream:
            yield from _read_stream(stream, path, chosen or _format_by_head(stream, path, options), options)


def _format_by_head(stream: "BufferedReader[Any]", path: Path, options: CorpusOptions) -> CorpusFormat | None:
    start, suffix = stream.peek(_HEAD_BYTES)[:_HEAD_BYTES], format_suffix(path)
    head = start.decode(encoding_of(start, options.encoding), "replace")
    if found := registry.format_of_document(head, suffix):
        return found
    if message := unread.explain(unread.DOCUMENTS, head, suffix):
        raise extraction.NoTextError(message, path=display_name(path))
    if message := unread.explain(unread.CORPORA, head, suffix):
        raise InputError(message, path=display_name(path))
    return None


def _read_stream(
    stream: "BufferedReader[Any]", path: Path, chosen: CorpusFormat | None, options: CorpusOptions
) -> Iterator[Document]:
    suffix, source = format_suffix(path), display_name(path)
    if chosen is not None and chosen in registry.EXTRACTED_SUFFIXES.values():
        text = extraction.extract_text(stream, chosen, source, options.encoding)
        yield from plain_text.read_whole([text], source)
    elif suffix == ".xml" and chosen in (None, CorpusFormat.BIOC):
        yield from bioc.read_xml(stream, source)
    else:
        with as_text(stream, path, options.encoding) as file:
            first, lines = _peek(file)
            chosen = chosen or registry.format_of_file(first, suffix)
            if chosen is CorpusFormat.TABLE:
                yield from _read_table(path, options)
            elif chosen in registry.LINE_READERS:
                yield from registry.LINE_READERS[chosen](lines, source)
            elif _is_one_json_value(first, suffix):
                yield from json_records.read_whole("".join(lines), source, chosen)
            else:
                yield from json_records.read_lines(lines, source, chosen)


def _format_by_name(path: Path, options: CorpusOptions) -> CorpusFormat | None:
    if path.suffix == ".ann" or (path.suffix == ".txt" and path.with_suffix(".ann").exists()):
        return CorpusFormat.BRAT
    if options.text_column or options.name_column or format_suffix(path) in registry.BINARY_TABLE_SUFFIXES:
        return CorpusFormat.TABLE
    return None


def _peek(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The first line that is not blank, and all the lines. A pipe cannot be opened a second time."""
    head = []
    for line in lines:
        head.append(line)
        if not line.isspace():
            return line, chain(head, lines)
    return "", iter(head)


def _is_one_json_value(first_line: str, suffix: str) -> bool:
    opening = first_line.strip()
    if suffix in registry.JSON_LINES_SUFFIXES:
        return opening == "["
    return opening == "{" or opening.startswith("[")


def _read_table(path: Path, options: CorpusOptions) -> Iterator[Document]:
    # polars takes longer to import than a short text takes to link.
    from ducklink.formats.corpus import table

    return table.read(path, options)
