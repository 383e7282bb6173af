"""`ducklink suggest`: the mentions most worth labelling."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ducklink._core import progress
from ducklink.cli import corpus_options
from ducklink.cli.outputs import check_output, quiet_on_closed_pipe
from ducklink.cli.run_options import Threads
from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import encode_line, unlabelled_to_json
from ducklink.formats.corpus.options import CorpusOptions, OutputFormat
from ducklink.formats.corpus.reading import corpus_files, read_documents
from ducklink.formats.corpus.writing import output_format
from ducklink.storage.atomic import atomic_output


def suggest(
    linker: Annotated[Path, typer.Argument(help="A linker folder.")],
    inputs: Annotated[list[Path], typer.Argument(help="Files or folders, or - for standard input.")],
    count: Annotated[int, typer.Option(min=1, help="How many mentions to choose.")] = 100,
    out: Annotated[Path | None, typer.Option(help="A .jsonl file. Standard output by default.")] = None,
    threads: Threads = None,
    format: corpus_options.Format = None,
    text_column: corpus_options.TextColumn = None,
    name_column: corpus_options.NameColumn = None,
    id_column: corpus_options.IdColumn = None,
    encoding: corpus_options.Encoding = None,
) -> None:
    """Choose the mentions that are most worth labelling, and write their documents as JSON Lines."""
    from xopen import xopen

    from ducklink.linker import Linker

    options = CorpusOptions(
        format=format,
        text_column=text_column,
        name_column=name_column,
        id_column=id_column,
        encoding=encoding,
    )
    files = corpus_files(inputs, options)
    if out is not None:
        if output_format(out) is not OutputFormat.JSONL:
            raise InputError("suggest writes JSON Lines. Name a .jsonl file.", path=out)
        check_output(out, files)
    documents = Linker.load(linker).suggest(read_documents(files, options), count=count, threads=threads)
    lines = (encode_line(unlabelled_to_json(document)) for document in documents)
    if out is None:
        with quiet_on_closed_pipe():
            sys.stdout.buffer.writelines(lines)
    else:
        with atomic_output(out) as scratch, xopen(scratch, "wb", threads=0) as output:
            output.writelines(lines)
    chosen = sum(len(document.mentions or ()) for document in documents)
    sizes = progress.counted(chosen, "mentions"), progress.counted(len(documents), "documents")
    progress.note(f"Chose {' in '.join(sizes)}{': there are no more distinct names' * (chosen < count)}.")
