"""`ducklink train`"""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from ducklink._core import progress
from ducklink.cli import corpus_options as corpus
from ducklink.cli.run_options import Seed, Threads
from ducklink.errors import InputError

Files = list[Path] | None


def train(
    linker: Annotated[
        Path, typer.Argument(help="The linker to start from. It is only changed if it is --out too.")
    ],
    out: Annotated[
        Path,
        typer.Option(help="The linker folder to write: a new one, LINKER, or an earlier output from it."),
    ],
    train: Annotated[
        Files, typer.Option(help="Labelled documents. Without any, it learns from the KB.")
    ] = None,
    dev: Annotated[
        Files, typer.Option(help="Labelled documents to tune on. By default some are held out.")
    ] = None,
    method: Annotated[str, typer.Option(help="hybrid, duck, feedforward or end2end.")] = "hybrid",
    preset: Annotated[str, typer.Option(help="One of the method's named settings.")] = "default",
    config: Annotated[Path | None, typer.Option(help="A TOML file of changes to the preset.")] = None,
    seed: Seed = 0,
    threads: Threads = None,
    format: corpus.Format = None,
    text_column: corpus.TextColumn = None,
    name_column: corpus.NameColumn = None,
    context_columns: corpus.ContextColumns = None,
    label_column: corpus.LabelColumn = None,
    encoding: corpus.Encoding = None,
) -> None:
    """Make a better linker from labelled text, or from the knowledge base alone."""
    from ducklink.formats.corpus.options import CorpusOptions
    from ducklink.linker import Linker
    from ducklink.training.processes import is_first_process, share_of_cores

    if not is_first_process():
        progress.enable(False)
    trained = Linker.load(linker).train(
        train or (),
        dev or (),
        out=out,
        method=method,
        preset=preset,
        config=_read_config(config) if config else None,
        seed=seed,
        threads=threads or share_of_cores(),
        reading=CorpusOptions(
            format=format,
            text_column=text_column,
            name_column=name_column,
            context_columns=context_columns,
            label_column=label_column,
            encoding=encoding,
        ),
    )
    if is_first_process():
        progress.say(f"{trained.report}\nWrote {out}.")


def _read_config(path: Path) -> dict[str, Any]:
    from ducklink.formats.files import open_text

    with open_text(path) as stream:
        try:
            return tomllib.loads(stream.read())
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f"This is not TOML ({error}). Write lines such as epochs = 4.", path=path
            ) from None
