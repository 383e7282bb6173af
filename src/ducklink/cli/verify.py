"""`ducklink verify`"""

from pathlib import Path
from typing import Annotated

import typer

from ducklink._core import progress


def verify(linker: Annotated[Path, typer.Argument(help="The linker folder to check.")]) -> None:
    """Check every byte of a linker, and name any file that is damaged."""
    from ducklink.storage import verification

    progress.say(verification.verify(linker))
