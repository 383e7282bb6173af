"""Run a `BatchWorker` over JSON Lines or Parquet files on a Ray cluster. Ray must be started first."""

import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import ray
from ray.data.datasource import BlockBasedFileDatasink
from ray.exceptions import RayTaskError

from ducklink.errors import DucklinkError, InputError
from ducklink.formats.corpus.jsonl import encode_line
from ducklink.formats.files import open_text
from ducklink.formats.json_text import decode_json
from ducklink.integrations.ray_batches import BatchWorker
from ducklink.storage.atomic import atomic_folder

_IO_CPUS = 0.25
"""The CPUs that a task of reading or writing claims."""
_ROWS_AT_ONCE = 1_000
_PATH, _NUMBER = "__ducklink_path", "__ducklink_number"


def run(
    worker: type[BatchWorker],
    arguments: Mapping[str, Any],
    files: Sequence[Path],
    out: Path,
    *,
    parquet: bool,
    workers: int,
    room: int,
    batch_size: int,
    encoding: str | None = None,
) -> None:
    """Run a job. `out` appears once it is whole; its files, sorted by name, hold the rows in input order.

    Args:
        worker: What to do with each batch.
        arguments: For the worker's constructor.
        files: The input, all Parquet or all JSON Lines.
        out: A folder that is absent or empty.
        parquet: Which of the two formats the input, and so the output, has.
        workers: The most worker processes.
        room: How many fit the cluster now. More start only if it grows: reading needs CPUs too.
        batch_size: About how many rows go into a task and an output file.
        encoding: The encoding of JSON Lines without a byte-order mark.
    """
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = context.raise_original_map_exception = True
    for handler in logging.getLogger("ray.data").handlers:
        handler.addFilter(_is_not_about_input)
    paths = ray.data.from_items([{"path": str(file)} for file in files], override_num_blocks=len(files))
    rows = paths.map_batches(
        _read,  # type: ignore[arg-type]  # Ray's annotation leaves out fn_args
        fn_args=(worker, parquet, encoding),
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=_IO_CPUS,
    )
    answered = rows.repartition(target_num_rows_per_block=batch_size).map_batches(
        _OnRows if parquet else _OnLines,
        fn_constructor_args=(worker,),
        fn_constructor_kwargs=dict(arguments),
        batch_size=None,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(min_size=min(workers, room), max_size=workers),
        num_cpus=1,
    )
    # Writing is light, and each task that runs beside the others costs the start of a process.
    writing: dict[str, Any] = {"ray_remote_args": {"num_cpus": _IO_CPUS}, "concurrency": workers}
    try:
        with atomic_folder(out) as staging:
            if parquet:
                answered.write_parquet(str(staging), **writing)
            else:
                sink = _LineSink(str(staging), file_format="jsonl")
                answered.write_datasink(sink, **writing)
            _number_parts(staging)
    except RayTaskError as error:
        if isinstance(error.cause, DucklinkError):
            raise error.cause from None
        raise


def _is_not_about_input(record: logging.LogRecord) -> bool:
    """The user gets one line about bad input, not Ray's tracebacks and its advice to report a bug."""
    return not isinstance(record.exc_info[1] if record.exc_info else sys.exception(), DucklinkError)


def _number_parts(folder: Path) -> None:
    """Ray's names differ from run to run, and pad their numbers to only six digits."""
    for number, file in enumerate(sorted(folder.iterdir(), key=lambda file: (len(file.name), file.name))):
        file.rename(folder / f"part-{number:08}{file.suffix}")


def _read(
    files: pa.Table, worker: type[BatchWorker], parquet: bool, encoding: str | None
) -> Iterator[pa.Table]:
    """Rows that know their file and their place in it.

    Ray's own readers do not tell the place. They would also force one schema on all JSON documents, or
    split a line at a U+2028 inside it.
    """
    for path in files["path"].to_pylist():
        for table in _read_rows(path, worker) if parquet else _read_lines(path, encoding):
            yield table.append_column(_PATH, pa.repeat(path, len(table)))


def _read_lines(path: str, encoding: str | None) -> Iterator[pa.Table]:
    with open_text(path, encoding) as stream:
        numbered = ((number, line) for number, line in enumerate(stream, 1) if line.strip())
        while batch := list(islice(numbered, _ROWS_AT_ONCE)):
            numbers, lines = zip(*batch, strict=True)
            yield pa.table({_NUMBER: numbers, "line": pa.array(lines, pa.large_string())})


def _read_rows(path: str, worker: type[BatchWorker]) -> Iterator[pa.Table]:
    try:
        with pq.ParquetFile(path) as file:
            worker.require_column(file.schema_arrow.names, path)
            numbers = count(1)
            for batch in file.iter_batches(_ROWS_AT_ONCE):
                yield pa.table(batch).append_column(_NUMBER, pa.array(islice(numbers, len(batch))))
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"This cannot be read as Parquet ({error}). Write it again.", path=path) from None


@contextmanager
def _located(batch: pa.Table, unit: str, place: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(str(error), path=f"{batch[_PATH][place]}, {unit} {batch[_NUMBER][place]}") from None


class _OnRows:
    def __init__(self, worker: type[BatchWorker], **arguments: Any) -> None:
        self._worker = worker(**arguments)

    def __call__(self, batch: pa.Table) -> pa.Table:
        return self._worker(batch.drop_columns([_PATH, _NUMBER]), partial(_located, batch, "row"))


class _OnLines(_OnRows):
    def __call__(self, batch: pa.Table) -> pa.Table:
        locate, records = partial(_located, batch, "line"), []
        for place, line in enumerate(batch["line"].to_pylist()):
            with locate(place):
                records.append(decode_json(line))
        answered = map(encode_line, self._worker.annotate(records, locate))
        return pa.table({"line": pa.array(answered, pa.large_binary())})


class _LineSink(BlockBasedFileDatasink):
    def write_block_to_file(self, block: Any, file: pa.NativeFile) -> None:
        file.write(b"".join(block.to_arrow()["line"].to_pylist()))
