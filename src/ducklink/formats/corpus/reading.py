"""From paths to documents: which files a folder holds, and which format each is in."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from ducklink._core import progress
from ducklink.errors import InputError
from ducklink.formats.corpus import bioc, brat, conll, json_records, pubtator
from ducklink.formats.corpus.options import CorpusFormat, CorpusOptions
from ducklink.formats.files import (
    STANDARD_INPUT,
    StrPath,
    display_name,
    format_suffix,
    open_binary,
    open_text,
)
from ducklink.records import Document

_JSON_LINES_SUFFIXES = frozenset({".jsonl", ".ndjson"})
_TEXT_SUFFIXES = frozenset({".txt", ".text", ".md"})
_BINARY_TABLE_SUFFIXES = frozenset({".parquet", ".pq", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
_FORMAT_BY_SUFFIX = {
    ".conll": CorpusFormat.CONLL,
    ".pubtator": CorpusFormat.PUBTATOR,
    **dict.fromkeys((".ttl", ".nt", ".nif"), CorpusFormat.NIF),
    **dict.fromkeys((".csv", ".tsv", *_BINARY_TABLE_SUFFIXES), CorpusFormat.TABLE),
}
_KNOWN_SUFFIXES = {".json", ".xml", *_JSON_LINES_SUFFIXES, *_TEXT_SUFFIXES, *_FORMAT_BY_SUFFIX}

_JSON_OPENING = re.compile(r"\s*(\{|\[\s*(\{|$))")
_JSON_RECORD = re.compile(r'\s*\{\s*"')
_TURTLE_OPENING = re.compile(r"\s*(@prefix|PREFIX)\s+\S*:\s*<")


def read_documents(paths: Iterable[StrPath], options: CorpusOptions | None = None) -> Iterator[Document]:
    """The documents of files and folders, lazily and in order. `-` is standard input."""
    options = options or CorpusOptions()
    return chain.from_iterable(_read_file(path, options) for path in corpus_files(paths, options))


def corpus_files(paths: Iterable[StrPath], options: CorpusOptions) -> list[Path]:
    """The files that `paths` stand for, so that a wrong path is found before any work is done."""
    files = []
    for path in map(Path, paths):
        if str(path) != STANDARD_INPUT and not path.exists():
            raise InputError("There is no such file or folder. Check the path.", path=path)
        files += _folder_files(path, options) if path.is_dir() else [path]
    return files


def _folder_files(folder: Path, options: CorpusOptions) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    is_annotated = any(path.suffix == ".ann" for path in found)
    wanted = {".txt"} if is_annotated else _KNOWN_SUFFIXES
    files = [path for path in found if format_suffix(path) in wanted]
    if options.format and not files:
        files = found
    if not files:
        known = ", ".join(sorted(wanted))
        raise InputError(f"This folder holds no {known} file. Name the files, or pass --format.", path=folder)
    if skipped := [path for path in sorted({*found} - {*files}) if path.suffix not in (".ann", ".partial")]:
        progress.note(f"{folder}: left out {len(skipped)} files of other kinds, such as {skipped[0].name}.")
    return files


def _read_file(path: Path, options: CorpusOptions) -> Iterator[Document]:
    suffix, source = format_suffix(path), display_name(path)
    chosen = options.format or _format_by_name(path, options)
    if chosen is CorpusFormat.BRAT:
        yield brat.read(path)
    elif chosen is CorpusFormat.TABLE:
        yield from _read_table(path, options)
    elif suffix == ".xml" and chosen in (None, CorpusFormat.BIOC):
        with open_binary(path) as stream:
            yield from bioc.read_xml(stream, source)
    else:
        with open_text(path) as file:
            first, lines = _peek(file)
            chosen = chosen or _format_by_content(first, suffix)
            if chosen is CorpusFormat.TABLE:
                yield from _read_table(path, options)
            else:
                yield from _read_lines(first, lines, path, chosen)


def _format_by_name(path: Path, options: CorpusOptions) -> CorpusFormat | None:
    if path.suffix == ".ann" or (path.suffix == ".txt" and path.with_suffix(".ann").exists()):
        return CorpusFormat.BRAT
    if options.text_column or options.name_column or format_suffix(path) in _BINARY_TABLE_SUFFIXES:
        return CorpusFormat.TABLE
    return None


def _format_by_content(first: str, suffix: str) -> CorpusFormat | None:
    """`None` stands for any JSON. AIDA comes as `.tsv` and PubTator as `.txt`, so their tests go first."""
    if suffix in _JSON_LINES_SUFFIXES or suffix == ".json":
        return None
    if first.startswith(conll.DOCUMENT_START):
        return CorpusFormat.CONLL
    if pubtator.PASSAGE.match(first):
        return CorpusFormat.PUBTATOR
    if suffix in _FORMAT_BY_SUFFIX:
        return _FORMAT_BY_SUFFIX[suffix]
    if (_JSON_RECORD if suffix in _TEXT_SUFFIXES else _JSON_OPENING).match(first):
        return None
    return CorpusFormat.NIF if _TURTLE_OPENING.match(first) else CorpusFormat.TEXT


def _peek(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The first line that is not blank, and all the lines. A pipe cannot be opened a second time."""
    head = []
    for line in lines:
        head.append(line)
        if not line.isspace():
            return line, chain(head, lines)
    return "", iter(head)


def _read_lines(
    first: str, lines: Iterator[str], path: Path, chosen: CorpusFormat | None
) -> Iterable[Document]:
    source, is_piped = display_name(path), str(path) == STANDARD_INPUT
    match chosen:
        case CorpusFormat.TEXT if is_piped:
            return [Document(text)] if (text := "".join(lines)) else []
        case CorpusFormat.TEXT:
            return [Document("".join(lines), id=source)]
        case CorpusFormat.LINES:
            return (Document(line.rstrip("\r\n"), id=str(number)) for number, line in enumerate(lines, 1))
        case CorpusFormat.CONLL:
            return conll.read(lines, source)
        case CorpusFormat.PUBTATOR:
            return pubtator.read(lines, source)
        case CorpusFormat.NIF:
            from ducklink.formats.corpus.nif import parse_nif

            return parse_nif("".join(lines), source)
    opens_one_value = first.strip() == "{" or first.lstrip().startswith("[")
    if first.strip() == "[" or (opens_one_value and format_suffix(path) not in _JSON_LINES_SUFFIXES):
        return json_records.read_whole("".join(lines), source, chosen)
    return json_records.read_lines(lines, source, chosen)


def _read_table(path: Path, options: CorpusOptions) -> Iterator[Document]:
    # polars takes longer to import than a short text takes to link.
    from ducklink.formats.corpus import table

    return table.read(path, options)
