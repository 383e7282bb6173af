"""The `ducklink` program."""

import gc
import io
import sys
from typing import Annotated

import typer

from ducklink._core import progress
from ducklink.cli.add import add
from ducklink.cli.build import build
from ducklink.cli.compact import compact
from ducklink.cli.demo import demo
from ducklink.cli.embed import embed
from ducklink.cli.evaluate import evaluate
from ducklink.cli.export import export
from ducklink.cli.failures import reported_in_one_line
from ducklink.cli.inspect import inspect
from ducklink.cli.link import link
from ducklink.cli.ray import ray
from ducklink.cli.remove import remove
from ducklink.cli.serve import serve
from ducklink.cli.suggest import suggest
from ducklink.cli.summarize import summarize
from ducklink.cli.train import train
from ducklink.cli.verify import verify

app = typer.Typer(
    help="Link text to your own knowledge graph.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

COMMANDS = (
    demo,
    build,
    link,
    suggest,
    summarize,
    train,
    evaluate,
    add,
    remove,
    compact,
    export,
    verify,
    embed,
    inspect,
    serve,
)
for command in COMMANDS:
    app.command()(command)
app.add_typer(ray, name="ray")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        progress.say(f"ducklink {version('ducklink')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command in `sys.argv`. The status is 1 for an error, 2 for bad usage and 130 for Ctrl-C."""
    # Importing numba makes so many lasting objects that collecting would take a fifth of a short command.
    gc.set_threshold(200_000)
    progress.enable()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not end a report. Data is written as UTF-8 bytes.
        sys.stdout.reconfigure(errors="replace")
    try:
        with reported_in_one_line():
            app()
    finally:
        gc.freeze()
