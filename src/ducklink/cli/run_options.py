"""The options of every command that does long work."""

from typing import Annotated

import typer

Seed = Annotated[int, typer.Option(min=0, help="With --threads 1, the same seed gives the same result.")]
Threads = Annotated[int | None, typer.Option(min=1, show_default="every core", help="How many cores to use.")]
