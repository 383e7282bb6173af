"""`ducklink build`"""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from ducklink._core import progress
from ducklink.cli import source_options as reading
from ducklink.cli.run_options import Seed, Threads
from ducklink.records import DEFAULT_BASE_IRI


def build(
    sources: Annotated[list[Path], typer.Argument(help="Files or folders that hold the knowledge base.")],
    out: Annotated[
        Path,
        typer.Option(help="The linker folder to write. A linker there keeps its labels, training and edits."),
    ],
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Discard the labels, training and edits of the linker in --out.")
    ] = False,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME|FOLDER", help="A Model2Vec model, in place of the English default."),
    ] = None,
    base_iri: Annotated[
        str, typer.Option(help="What stands before the id of an entity with no uri.")
    ] = DEFAULT_BASE_IRI,
    seed: Seed = 0,
    threads: Threads = None,
    language: reading.Language = None,
    encoding: reading.Encoding = None,
    allow_truncated: reading.AllowTruncated = False,
    columns: reading.Columns = None,
    list_separator: reading.ListSeparator = "|",
    classes: reading.Classes = None,
    sitelinked: reading.Sitelinked = False,
    links_corpus: reading.LinksCorpus = None,
) -> None:
    """Turn a knowledge base into a linker, usable at once."""
    from ducklink.linker import Linker

    options = reading.source_options(
        language=language,
        encoding=encoding,
        allow_truncated=allow_truncated,
        columns=columns,
        list_separator=list_separator,
        classes=classes,
        sitelinked=sitelinked,
        links_corpus=links_corpus,
    )
    linker = Linker.build(
        *sources,
        out=out,
        encoder=encoder,
        base_iri=base_iri,
        seed=seed,
        threads=threads,
        fresh=fresh,
        **dataclasses.asdict(options),
    )
    progress.say(f"Built {out}: {linker.report}")
