"""`ducklink link`: documents in, links out."""

import os
import sys
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from ducklink._core import progress
from ducklink.cli import corpus_options
from ducklink.cli.answer_options import Fields, MinScore, Unknown
from ducklink.cli.link_jobs import Job, linking_job, matching_job
from ducklink.cli.outputs import check_output, quiet_on_closed_pipe
from ducklink.cli.run_options import without_scipy_blas
from ducklink.errors import InputError
from ducklink.formats.corpus.journal import JsonLinesFile, journal_for
from ducklink.formats.corpus.options import CorpusOptions, OutputFormat
from ducklink.formats.corpus.reading import corpus_files, read_documents
from ducklink.formats.corpus.registry import CorpusFormat
from ducklink.formats.corpus.writing import UriOf, output_format, write_file, write_stream
from ducklink.formats.files import STANDARD_INPUT
from ducklink.records import Document, checked_fields
from ducklink.storage.atomic import is_stream, writable_target


def link(
    linker: Annotated[Path, typer.Argument(help="A linker folder.")],
    inputs: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders. Standard input by default.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="Link this text.")] = None,
    no_nil: Annotated[bool, typer.Option("--no-nil", help="Always answer with the best candidate.")] = False,
    top_k: Annotated[int, typer.Option(min=0, help="List this many candidates for each mention.")] = 0,
    types: Annotated[
        list[str] | None, typer.Option("--type", help="Link only to entities of this type. Repeatable.")
    ] = None,
    min_score: MinScore = None,
    unknown: Unknown = False,
    fields: Fields = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A .jsonl, .csv, .xlsx, .parquet or .ttl file. An interrupted run resumes."),
    ] = None,
    to: Annotated[
        OutputFormat | None, typer.Option(help="The output format, whatever --out is named.")
    ] = None,
    threads: Annotated[int | None, typer.Option(min=1, help="Every core by default.")] = None,
    format: corpus_options.Format = None,
    text_column: corpus_options.TextColumn = None,
    name_column: corpus_options.NameColumn = None,
    context_columns: corpus_options.ContextColumns = None,
    id_column: corpus_options.IdColumn = None,
    encoding: corpus_options.Encoding = None,
) -> None:
    """Find the mentions in documents, or take the given ones, and link them. Or match a column of names."""
    # Only for this import: the libraries of the neural methods may need SciPy later.
    with without_scipy_blas():
        import_module("numba.np.arraymath")
    from ducklink.linker import Linker

    options = CorpusOptions(
        format=format,
        text_column=text_column,
        name_column=name_column,
        context_columns=context_columns,
        id_column=id_column,
        encoding=encoding,
    )
    files = _input_files(inputs, text, options)
    typed = None if text is None else _typed_document(text)
    if out is not None:
        check_output(out, files)
        to = to or output_format(out)
    loaded = Linker.load(linker)
    asked: dict[str, Any] = {"nil": not no_nil, "top_k": top_k, "types": types or None}
    asked |= {"min_score": min_score, "unknown": unknown, "fields": checked_fields(fields or ())}
    with ExitStack() as cleanup:
        if name_column and typed is None and format in (None, CorpusFormat.TABLE):
            job = matching_job(loaded, files, options, asked, threads, to, cleanup)
        else:
            documents = read_documents(files, options) if typed is None else [typed]
            job = linking_job(loaded, documents, asked, threads)
        uri_of = cache(lambda entity: loaded.entity(entity).uri)
        if out is None or to is None or is_stream(out):
            with quiet_on_closed_pipe():
                _print(job, out, to, uri_of)
        else:
            from importlib.metadata import version

            settings = [version("ducklink"), loaded.version, asked, name_column]
            _save(job, writable_target(out), settings, to, uri_of)


def _input_files(inputs: list[Path] | None, text: str | None, options: CorpusOptions) -> list[Path]:
    if text is not None:
        if inputs:
            raise InputError("Pass either --text or files, not both. Put quotes around a text of many words.")
        return []
    for path in inputs or ():
        # Path.exists would fail on a text that is too long for a file's name.
        if str(path) != STANDARD_INPUT and not os.path.exists(path):  # noqa: PTH110
            raise InputError(
                "There is no such file or folder. Check the path, or put --text before words to link.",
                path=path,
            )
    if not inputs and sys.stdin.isatty():
        progress.note("Type a text and end it with Ctrl-D, or pass --text or files.")
    return corpus_files(inputs or [STANDARD_INPUT], options)


def _typed_document(text: str) -> Document:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError("--text is not valid UTF-8. Convert it first.") from None
    return Document(text)


def _print(job: Job, out: Path | None, form: OutputFormat | None, uri_of: UriOf) -> None:
    records = (record for _, record in job.answered(job.documents))
    if out is not None:
        with out.open("wb") as stream:
            write_stream(records, stream, form or OutputFormat.JSONL, uri_of, job.write_table)
    elif form is None and sys.stdout.isatty():
        job.show(records)
    else:
        write_stream(records, sys.stdout.buffer, form or OutputFormat.JSONL, uri_of, job.write_table)


def _save(job: Job, target: Path, settings: object, form: OutputFormat, uri_of: UriOf) -> None:
    with journal_for(target, settings) as journal:
        try:
            documents = journal.resume(job.documents)
            if journal.count:
                progress.note(f"Resuming after {progress.counted(journal.count, 'documents')}.")
            journal.extend(job.answered(documents))
            summary = job.summary(JsonLinesFile(journal.path))
            write_file(journal.path, target, form, uri_of, job.write_table)
        except InputError as error:
            if not journal.count:
                raise
            raise InputError(
                f"{error} The links of {progress.counted(journal.count, 'documents')} are kept in "
                f"{journal.path}, and the same command resumes after them."
            ) from error
    progress.note(f"Wrote {target}{summary}.")
