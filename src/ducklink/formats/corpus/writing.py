"""From linked documents to a stream or a file, in the format that was asked for."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

from xopen import xopen

from ducklink.errors import InputError
from ducklink.formats.corpus import rows
from ducklink.formats.corpus.journal import Journal
from ducklink.formats.corpus.jsonl import JsonObject, encode_line
from ducklink.formats.corpus.options import OutputFormat
from ducklink.formats.files import COMPRESSION_SUFFIXES, atomic_output, format_suffix, replace_durably

UriOf = Callable[[str], str]

_FORMAT_BY_SUFFIX = {
    ".csv": OutputFormat.CSV,
    ".parquet": OutputFormat.PARQUET,
    ".pq": OutputFormat.PARQUET,
    ".ttl": OutputFormat.NIF,
    ".nif": OutputFormat.NIF,
}
_MISLEADING_SUFFIXES = (".tsv", ".xlsx", ".xls", ".ods", ".xml", ".html", ".nt", ".rdf", ".zip")


def output_format(path: Path) -> OutputFormat:
    """The format that a file's name asks for."""
    if (suffix := format_suffix(path)) in _MISLEADING_SUFFIXES:
        raise InputError(
            f"ducklink writes no {suffix}. Name a .jsonl, .csv, .parquet or .ttl file.", path=path
        )
    return _FORMAT_BY_SUFFIX.get(suffix, OutputFormat.JSONL)


def write_stream(records: Iterable[JsonObject], output: IO[bytes], form: OutputFormat, uri_of: UriOf) -> None:
    if form is OutputFormat.JSONL:
        for record in records:
            output.write(encode_line(record))
            output.flush()
        return
    # A table's columns are known only once every document has been seen.
    with tempfile.TemporaryDirectory() as folder:
        journal = Journal(Path(folder, "linked.jsonl"))
        journal.extend(records)
        _convert(journal, output, form, uri_of)
    output.flush()


def publish(journal: Journal, target: Path, form: OutputFormat, uri_of: UriOf) -> None:
    """Make `target` of a finished journal. It appears whole or not at all."""
    if form is OutputFormat.JSONL and target.suffix not in COMPRESSION_SUFFIXES:
        replace_durably(journal.path, target)
        return
    with atomic_output(target) as scratch, xopen(scratch, "wb", threads=0) as output:
        _convert(journal, output, form, uri_of)


def _convert(journal: Journal, output: IO[bytes], form: OutputFormat, uri_of: UriOf) -> None:
    match form:
        case OutputFormat.JSONL:
            output.writelines(map(encode_line, journal))
        case OutputFormat.CSV:
            rows.write_csv(journal, output)
        case OutputFormat.PARQUET:
            rows.write_parquet(journal, output)
        case OutputFormat.NIF:
            from ducklink.formats.corpus.nif import write_nif

            write_nif(journal, uri_of, output)
