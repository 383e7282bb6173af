"""`ducklink remove`"""

from pathlib import Path
from typing import Annotated

import typer

from ducklink._core import progress
from ducklink.cli import source_options as reading
from ducklink.cli.run_options import without_blas
from ducklink.errors import InputError


@without_blas()
def remove(
    linker: Annotated[Path, typer.Argument(help="The linker folder to change.")],
    ids: Annotated[
        list[str] | None, typer.Argument(help="The entities to remove, with their aliases and edges.")
    ] = None,
    aliases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of aliases to remove.")
    ] = None,
    edges: Annotated[Path | None, typer.Option(metavar="FILE", help="A table of edges to remove.")] = None,
    clear: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Keep the entities, and empty this column. May be repeated."),
    ] = None,
    columns: reading.Columns = None,
    encoding: reading.Encoding = None,
) -> None:
    """Remove entities, aliases or edges from a linker's knowledge base, or empty a column."""
    if not (ids or aliases or edges):
        raise InputError("There is nothing to remove. Give ids, --aliases FILE or --edges FILE.")
    from ducklink.lifecycle import edit

    options = reading.source_options(columns=columns, encoding=encoding)
    progress.say(edit.remove(linker, ids or (), aliases, edges, options, clear or ()))
