"""Encode many entities, sharing the work among the processes and resuming it after a kill."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from ducklink._core import progress
from ducklink._core.arrays import Array
from ducklink.embeddings.vectors import QuantisedVectors
from ducklink.encoders.scorer import quantise_with_lengths
from ducklink.storage.atomic import atomic_output
from ducklink.training.biencoder.towers import Towers
from ducklink.training.processes import join

BATCHES_PER_FILE = 16


def encode_entities(towers: Towers, rows: Array, folder: Path) -> QuantisedVectors:
    """The quantised vectors, of shape (rows, dim), of the entities at `rows`.

    `folder` must belong to these weights and rows alone: what it already holds is not encoded again.
    """
    state, size = join(), BATCHES_PER_FILE * towers.batch
    files = {start: folder / f"{start}.safetensors" for start in range(0, len(rows), size)}
    own = list(files.items())[state.process_index :: state.num_processes]
    folder.mkdir(parents=True, exist_ok=True)
    with progress.task("Encoding entities", len(own)) as advance:
        for start, file in own:
            if not file.exists():
                vectors = quantise_with_lengths(towers.entity_vectors(rows[start : start + size]))
                with atomic_output(file) as scratch:
                    save_file(vectors._asdict(), scratch)
            advance(1)
    state.wait_for_everyone()
    table = QuantisedVectors(np.empty((len(rows), towers.dim), np.int8), np.empty(len(rows), np.float32))
    for start, file in files.items():
        table.values[start : start + size], table.scales[start : start + size] = QuantisedVectors(
            **load_file(file)
        )
    state.wait_for_everyone()
    return table
