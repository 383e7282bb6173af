"""`ducklink summarize`: what a corpus is about."""

from itertools import tee
from pathlib import Path
from typing import Annotated

import typer

from ducklink._core import progress
from ducklink.cli import corpus_options
from ducklink.cli.answer_options import MinScore
from ducklink.cli.outputs import check_output
from ducklink.errors import InputError
from ducklink.formats.corpus.options import CorpusOptions
from ducklink.formats.corpus.reading import corpus_files, read_documents

_TABLES = ("documents.csv", "entities.csv", "pairs.csv", "unknown.csv")


def summarize(
    linker: Annotated[Path, typer.Argument(help="A linker folder.")],
    inputs: Annotated[list[Path], typer.Argument(help="Files or folders, or - for standard input.")],
    out: Annotated[Path, typer.Option(help=f"The folder for {', '.join(_TABLES)}.")],
    top: Annotated[int, typer.Option(min=1, help="How many entities to list for a document.")] = 10,
    min_count: Annotated[int, typer.Option(min=1, help="The fewest mentions of an unknown name.")] = 2,
    min_score: MinScore = None,
    threads: Annotated[int | None, typer.Option(min=1, help="Every core by default.")] = None,
    format: corpus_options.Format = None,
    text_column: corpus_options.TextColumn = None,
    id_column: corpus_options.IdColumn = None,
    encoding: corpus_options.Encoding = None,
) -> None:
    """Say what a corpus is about: its entities, the pairs that occur together, and the names the KB lacks."""
    from ducklink.linker import Linker
    from ducklink.summaries import corpus

    options = CorpusOptions(format=format, text_column=text_column, id_column=id_column, encoding=encoding)
    files, tables = corpus_files(inputs, options), [out / name for name in _TABLES]
    loaded = Linker.load(linker)
    if out.is_file():
        raise InputError("This is a file. Name a folder for the four tables.", path=out)
    for table in tables:
        check_output(table, files)
    corpus.refuse_other_tables(tables)
    asked, documents = tee(read_documents(files, options))
    links = loaded.link_many(asked, min_score=min_score, unknown=True, threads=threads)
    # The links come first, for a reading error is raised there.
    linked = ((document, own) for own, document in zip(links, documents, strict=True))
    found = corpus.summarize(loaded.store, linked, tables, top=top, min_count=min_count)
    progress.say(f"Wrote {out}: {found}.")
