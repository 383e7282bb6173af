"""`ducklink export`"""

from pathlib import Path
from typing import Annotated

import typer

from ducklink._core import progress


def export(
    linker: Annotated[Path, typer.Argument(help="The linker folder to read.")],
    out: Annotated[Path, typer.Option(help="The folder to write: a new one, or an earlier export.")],
) -> None:
    """Write a linker's knowledge base, with its edits, as tables that build reads; and its labels."""
    from ducklink.linker import Linker

    progress.say(f"Wrote {out}: {Linker.load(linker).export(out)}")
