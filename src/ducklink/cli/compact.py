"""`ducklink compact`"""

from pathlib import Path
from typing import Annotated

import typer

from ducklink._core import progress
from ducklink.cli.run_options import Threads


def compact(
    linker: Annotated[Path, typer.Argument(help="The linker folder to compact.")], threads: Threads = None
) -> None:
    """Merge a linker's edits into its indexes, and erase what was removed. Training is kept."""
    from ducklink.linker import Linker

    progress.say(Linker.load(linker).compact(threads=threads))
