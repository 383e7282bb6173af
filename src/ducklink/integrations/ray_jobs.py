"""Run a `BatchWorker` over JSON Lines or Parquet files on a Ray cluster. Ray must be started first."""

import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import ray
from ray.data.datasource import BlockBasedFileDatasink
from ray.exceptions import RayTaskError

from ducklink.errors import DucklinkError, InputError
from ducklink.formats.corpus.jsonl import decode_json, encode_line
from ducklink.formats.files import open_text
from ducklink.integrations.ray_batches import BatchWorker

_LIGHT = 0.25
"""The CPUs that a task of reading or writing claims."""
_LINES_AT_ONCE = 1_000


def run(
    worker: type[BatchWorker],
    arguments: Mapping[str, Any],
    files: Sequence[Path],
    out: Path,
    *,
    parquet: bool,
    workers: int,
    batch_size: int,
) -> None:
    """`out` appears once it is whole. Its files, sorted by name, hold the input's rows in their order."""
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = context.raise_original_map_exception = True
    staging = out.with_name(f".{out.name}.{uuid.uuid4().hex[:8]}")
    paths = [str(file) for file in files]
    rows = ray.data.read_parquet(paths, partitioning=None, num_cpus=_LIGHT) if parquet else _lines(paths)
    answered = rows.repartition(target_num_rows_per_block=batch_size).map_batches(
        worker if parquet else _OnLines,
        fn_constructor_args=() if parquet else (worker,),
        fn_constructor_kwargs=dict(arguments),
        batch_size=None,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=1,
    )
    try:
        staging.mkdir(parents=True)
        if parquet:
            answered.write_parquet(str(staging), ray_remote_args={"num_cpus": _LIGHT})
        else:
            sink = _LineSink(str(staging), file_format="jsonl")
            answered.write_datasink(sink, ray_remote_args={"num_cpus": _LIGHT})
        _number_parts(staging)
        staging.replace(out)
    except RayTaskError as error:
        if isinstance(error.cause, DucklinkError):
            raise error.cause from None
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _number_parts(folder: Path) -> None:
    """Ray's names differ from run to run, and pad their numbers to only six digits."""
    for number, file in enumerate(sorted(folder.iterdir(), key=lambda file: (len(file.name), file.name))):
        file.rename(folder / f"part-{number:08}{file.suffix}")


def _lines(paths: Sequence[str]) -> "ray.data.Dataset":
    """Ray's own readers would force one schema on all documents, or split a line at a U+2028 inside it."""
    files = ray.data.from_items([{"path": path} for path in paths], override_num_blocks=len(paths))
    return files.map_batches(_read_lines, batch_size=None, batch_format="pyarrow", num_cpus=_LIGHT)


def _read_lines(files: pa.Table) -> Iterator[pa.Table]:
    for path in files["path"].to_pylist():
        with open_text(path) as stream:
            numbered = ((number, line) for number, line in enumerate(stream, 1) if line.strip())
            while batch := list(islice(numbered, _LINES_AT_ONCE)):
                numbers, lines = zip(*batch, strict=True)
                yield pa.table(
                    {
                        "path": [path] * len(batch),
                        "number": numbers,
                        "line": pa.array(lines, pa.large_string()),
                    }
                )


class _OnLines:
    def __init__(self, worker: type[BatchWorker], **arguments: Any) -> None:
        self._worker = worker(**arguments)

    def __call__(self, batch: pa.Table) -> pa.Table:
        paths, numbers, lines = (batch[name].to_pylist() for name in ("path", "number", "line"))

        @contextmanager
        def placed(place: int) -> Iterator[None]:
            try:
                yield
            except InputError as error:
                raise InputError(str(error), path=paths[place], line=numbers[place]) from None

        records = []
        for place, line in enumerate(lines):
            with placed(place):
                records.append(decode_json(line))
        answered = map(encode_line, self._worker.annotate(records, placed))
        return pa.table({"line": pa.array(answered, pa.large_binary())})


class _LineSink(BlockBasedFileDatasink):
    def write_block_to_file(self, block: Any, file: pa.NativeFile) -> None:
        file.write(b"".join(block.to_arrow()["line"].to_pylist()))
