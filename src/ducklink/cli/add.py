"""`ducklink add`"""

from pathlib import Path
from typing import Annotated

import typer

from ducklink._core import progress
from ducklink.cli import source_options as reading
from ducklink.cli.run_options import without_blas


@without_blas()
def add(
    linker: Annotated[Path, typer.Argument(help="The linker folder to change.")],
    sources: Annotated[
        list[Path], typer.Argument(help="Entities, aliases, edges or relations, as for build.")
    ],
    language: reading.Language = None,
    encoding: reading.Encoding = None,
    allow_truncated: reading.AllowTruncated = False,
    columns: reading.Columns = None,
    list_separator: reading.ListSeparator = "|",
    classes: reading.Classes = None,
    sitelinked: reading.Sitelinked = False,
) -> None:
    """Add to a linker's knowledge base, with no retraining. An id that exists is updated."""
    from ducklink.lifecycle import edit

    options = reading.source_options(
        language=language,
        encoding=encoding,
        allow_truncated=allow_truncated,
        columns=columns,
        list_separator=list_separator,
        classes=classes,
        sitelinked=sitelinked,
    )
    progress.say(edit.add(linker, sources, options))
