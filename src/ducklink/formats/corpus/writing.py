"""From linked documents to a stream or a file, in the format that was asked for."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

from xopen import xopen

from ducklink._core import progress
from ducklink.errors import InputError
from ducklink.formats.corpus import rows
from ducklink.formats.corpus.journal import JsonLinesFile
from ducklink.formats.corpus.jsonl import JsonObject, encode_line
from ducklink.formats.corpus.options import OutputFormat
from ducklink.formats.files import COMPRESSION_SUFFIXES, format_suffix
from ducklink.storage.atomic import atomic_output, publish

UriOf = Callable[[str], str]
WriteTable = Callable[[Iterable[JsonObject], IO[bytes], OutputFormat], None]

_FORMAT_BY_SUFFIX = {
    ".csv": OutputFormat.CSV,
    ".xlsx": OutputFormat.XLSX,
    ".parquet": OutputFormat.PARQUET,
    ".pq": OutputFormat.PARQUET,
    ".ttl": OutputFormat.NIF,
    ".nif": OutputFormat.NIF,
}
_MISLEADING_SUFFIXES = (".tsv", ".xlsm", ".xls", ".ods", ".xml", ".html", ".nt", ".rdf", ".zip")


def output_format(path: Path) -> OutputFormat:
    """The format that a file's name asks for."""
    if (suffix := format_suffix(path)) in _MISLEADING_SUFFIXES:
        raise InputError(
            f"ducklink writes no {suffix}. Name a .jsonl, .csv, .xlsx, .parquet or .ttl file.", path=path
        )
    return _FORMAT_BY_SUFFIX.get(suffix, OutputFormat.JSONL)


def write_stream(
    records: Iterable[JsonObject],
    output: IO[bytes],
    form: OutputFormat,
    uri_of: UriOf,
    write_table: WriteTable = rows.write_rows,
) -> None:
    """Write linked documents to a stream: JSON Lines as they come, the other formats at the end.

    Args:
        records: The documents, as `linked_to_json` gives them.
        output: Where to write. It is left open.
        form: The format to write.
        uri_of: Gives the IRI of an entity id, for NIF.
        write_table: Writes the formats that are tables.
    """
    if form is OutputFormat.JSONL:
        for record in records:
            output.write(encode_line(record))
            output.flush()
        return
    # A table's columns are known only once every document has been seen.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "linked.jsonl")
        with path.open("wb") as file, progress.task("Documents linked") as advance:
            for record in records:
                file.write(encode_line(record))
                advance(1)
        _convert(JsonLinesFile(path), output, form, uri_of, write_table)
    output.flush()


def write_file(
    linked: Path, target: Path, form: OutputFormat, uri_of: UriOf, write_table: WriteTable = rows.write_rows
) -> None:
    """Make `target`, atomically, of the finished JSON Lines file `linked`, which may be used up."""
    if form is OutputFormat.JSONL and target.suffix not in COMPRESSION_SUFFIXES:
        publish(linked, target)
        return
    with atomic_output(target) as scratch, xopen(scratch, "wb", threads=0) as output:
        _convert(JsonLinesFile(linked), output, form, uri_of, write_table)


def _convert(
    records: JsonLinesFile, output: IO[bytes], form: OutputFormat, uri_of: UriOf, write_table: WriteTable
) -> None:
    match form:
        case OutputFormat.JSONL:
            output.writelines(map(encode_line, records))
        case OutputFormat.CSV | OutputFormat.XLSX | OutputFormat.PARQUET:
            write_table(records, output, form)
        case OutputFormat.NIF:
            from ducklink.formats.corpus.nif import write_nif

            write_nif(records, uri_of, output)
