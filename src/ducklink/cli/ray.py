"""`ducklink ray link` and `ducklink ray encode`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ducklink._core import progress
from ducklink.cli.answer_options import Fields, MinScore, Unknown
from ducklink.cli.corpus_options import Encoding
from ducklink.cli.outputs import refuse_linker_file
from ducklink.errors import InputError
from ducklink.formats.files import check_encoding, format_suffix
from ducklink.records import checked_fields

ray = typer.Typer(help="Bulk jobs on a Ray cluster, over JSON Lines or Parquet.", no_args_is_help=True)

_PARQUET, _JSON_LINES = (".parquet", ".pq"), (".jsonl", ".ndjson", ".json")

_Linker = Annotated[Path, typer.Argument(help="The linker folder. Every node must see it at this path.")]
_Inputs = Annotated[list[Path], typer.Argument(help="Files or folders: all JSON Lines, or all Parquet.")]
_Out = Annotated[Path, typer.Option(help="A new folder for the output, which has the input's format.")]
_Address = Annotated[
    str | None,
    typer.Option(show_default="a cluster on this machine alone", help="A running cluster, or auto."),
]
_Workers = Annotated[
    int | None, typer.Option(min=1, show_default="every core", help="How many processes work.")
]
_BatchSize = Annotated[
    int, typer.Option(min=1, help="About how many rows go into a task and an output file.")
]


@ray.command()
def link(
    linker: _Linker,
    inputs: _Inputs,
    out: _Out,
    nil: Annotated[bool, typer.Option(help="With --no-nil, always answer with the best candidate.")] = True,
    top_k: Annotated[int, typer.Option(min=0, help="How many alternatives to list.")] = 0,
    types: Annotated[list[str] | None, typer.Option("--type", help="Link only to this type.")] = None,
    min_score: MinScore = None,
    unknown: Unknown = False,
    fields: Fields = None,
    address: _Address = None,
    workers: _Workers = None,
    batch_size: _BatchSize = 2_000,
    encoding: Encoding = None,
) -> None:
    """Link documents, with the same answers as `ducklink link`."""
    from ducklink.integrations.ray_batches import LinkBatch

    _run(
        LinkBatch,
        linker,
        inputs,
        out,
        address,
        workers,
        batch_size,
        encoding,
        nil=nil,
        top_k=top_k,
        types=types,
        min_score=min_score,
        unknown=unknown,
        fields=checked_fields(fields or ()),
    )


@ray.command()
def encode(
    linker: _Linker,
    inputs: _Inputs,
    out: _Out,
    address: _Address = None,
    workers: _Workers = None,
    batch_size: _BatchSize = 20_000,
    encoding: Encoding = None,
) -> None:
    """Give each entity's name and description a vector from the linker's encoder."""
    from ducklink.integrations.ray_batches import EncodeBatch

    _run(EncodeBatch, linker, inputs, out, address, workers, batch_size, encoding)


def _run(
    worker: Any,
    linker: Path,
    inputs: list[Path],
    out: Path,
    address: str | None,
    workers: int | None,
    batch_size: int,
    encoding: str | None,
    **arguments: Any,
) -> None:
    from ducklink._core.threads import usable_cores
    from ducklink.integrations.ray_cluster import cluster

    check_encoding(encoding)
    refuse_linker_file(out)
    files, parquet = _input_files(inputs)
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError("This exists already, so it is left alone. Choose another --out.", path=out)
    # A trial here reports a bad linker or option before a cluster is started for it.
    trial = worker(linker, **arguments)
    trial.annotate([])
    arguments |= {"folder": str(trial.linker.path), "version": trial.linker.version}
    with cluster(address, workers or usable_cores()) as room:
        from ducklink.integrations.ray_jobs import run

        run(
            worker,
            arguments,
            files,
            out.resolve(),
            parquet=parquet,
            workers=workers or room,
            room=room,
            batch_size=batch_size,
            encoding=encoding,
        )
    progress.say(f"Wrote {out}.")


def _input_files(inputs: list[Path]) -> tuple[list[Path], bool]:
    """The files, and whether they are Parquet. Hidden files and the markers of Spark are passed over."""
    files = []
    for path in inputs:
        inside = (file for file in sorted(path.rglob("*")) if not file.name.startswith((".", "_")))
        if not (
            found := [file.resolve() for file in (inside if path.is_dir() else [path]) if file.is_file()]
        ):
            raise InputError("There is no such file, or the folder is empty. Check the path.", path=path)
        files += found
    parquet = format_suffix(files[0]) in _PARQUET
    for file in files:
        if format_suffix(file) not in (_PARQUET if parquet else _JSON_LINES):
            raise InputError("Give only .jsonl files or only .parquet files.", path=file)
    return files, parquet
