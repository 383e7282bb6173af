"""`ducklink serve`: the linker over HTTP."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ducklink.cli import corpus_options
from ducklink.cli.outputs import check_output
from ducklink.errors import InputError, require_extra
from ducklink.formats.corpus.options import CorpusOptions
from ducklink.formats.corpus.reading import corpus_files
from ducklink.formats.files import STANDARD_INPUT
from ducklink.server.settings import API_KEY_VARIABLE, Settings


def serve(
    linker: Annotated[Path, typer.Argument(help="A linker folder. Edits to it are picked up.")],
    review: Annotated[
        list[Path] | None,
        typer.Option(help="Documents whose doubtful mentions the page offers for labelling. Repeatable."),
    ] = None,
    corrections: Annotated[
        Path | None,
        typer.Option(
            help="A .jsonl file for the page's decisions. Its Learn button then trains LINKER on it."
        ),
    ] = None,
    host: Annotated[str, typer.Option(help=f"Any but loopback needs {API_KEY_VARIABLE}.")] = Settings.host,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes. They share the linker's memory.")] = 1,
    threads: Annotated[
        int | None, typer.Option(min=1, show_default="its share of the cores", help="For each worker.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Another name that the server is reached by. Repeatable.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(help="A web origin whose pages may call the server. Repeatable.")
    ] = None,
    max_bytes: Annotated[int, typer.Option(min=1, help="A larger body gets 413.")] = Settings.max_bytes,
    max_requests: Annotated[
        int, typer.Option(min=1, help="With this many in a worker, the next gets 503.")
    ] = Settings.max_requests,
    format: corpus_options.Format = None,
    text_column: corpus_options.TextColumn = None,
    name_column: corpus_options.NameColumn = None,
    id_column: corpus_options.IdColumn = None,
    encoding: corpus_options.Encoding = None,
) -> None:
    """Serve a JSON API, a web page, and the protocols of Spotlight, GERBIL and OpenRefine."""
    require_extra("serve", "fastapi", "uvicorn", "prometheus_client")
    from ducklink._core.threads import usable_cores
    from ducklink.linker import Linker
    from ducklink.server.review.routes import Review
    from ducklink.server.running import run

    reading = CorpusOptions(
        format=format,
        text_column=text_column,
        name_column=name_column,
        id_column=id_column,
        encoding=encoding,
    )
    files = corpus_files(review or (), reading)
    _check_files(files, corrections)
    settings = Settings(
        str(linker.absolute()),
        host=host,
        api_key=os.environ.get(API_KEY_VARIABLE) or None,
        allowed_hosts=tuple(allow_host or ()),
        allowed_origins=tuple(origin.rstrip("/").lower() for origin in allow_origin or ()),
        threads=threads or max(usable_cores() // workers, 1),
        max_bytes=max_bytes,
        max_requests=max_requests,
        review=tuple(map(str, files)),
        reading=reading,
        corrections=None if corrections is None else str(corrections),
    )
    if workers > 1:
        # So that bad input is one error, not a traceback from each worker.
        Linker.load(linker).verify()
        Review(settings)
    run(settings, port, workers)


def _check_files(review: list[Path], corrections: Path | None) -> None:
    if any(str(path) == STANDARD_INPUT for path in review):
        raise InputError("--review cannot read standard input. Name a file or a folder.")
    if corrections is not None:
        if corrections.suffix.lower() not in (".jsonl", ".ndjson", ".json", ""):
            raise InputError(
                "Corrections are kept as plain JSON Lines. Name a .jsonl file.", path=corrections
            )
        check_output(corrections, review)
