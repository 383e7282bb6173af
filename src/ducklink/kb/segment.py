"""A segment: the records and indexes of a run of entities, read from one part."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ducklink._core.arrays import Array, Ragged
from ducklink._core.hashing import HashIndex
from ducklink._core.stored import stored_as
from ducklink.kb.names import NameIndex
from ducklink.storage.parts import Part

RECORDS_PER_BATCH = 1 << 16

STATISTICS = ("popularity", "in_degree", "out_degree", "alias_count", "name_count", "description_links")
"""The columns of a segment's `statistics`, each the log of one plus a count."""
PRIOR_WEIGHTS = (0.45, 0.3, 0.05, 0.3, 0.25, 0.35)
"""How the statistics add up to one rough log prior, which orders what the indexes list."""

LISTS = ("name_terms", "alias_terms", "text_terms", "neighbours", "cited")


def popularity_prior(statistics: Array) -> Array:
    return np.einsum("ij,j->i", statistics, np.array(PRIOR_WEIGHTS, np.float32))


@stored_as(offsets="offsets", objects="objects", relations="relations")
class Edges(NamedTuple):
    """Each entity's outgoing edges. An object `-1 - i` is outside id `i`; relation -1 is a plain link."""

    offsets: Array
    objects: Array
    relations: Array


class Segment:
    """Its entities are numbered by slot, from 0. Names, edges and neighbours refer to the KB's rows."""

    def __init__(self, part: Part) -> None:
        self.part = part
        self.ids: HashIndex = part.group("ids", HashIndex)
        self.types: HashIndex = part.group("types", HashIndex)
        self.names: NameIndex = part.group("names", NameIndex)
        self.edges: Edges = part.group("edges", Edges)
        self.lists: dict[str, Ragged] = {name: part.group(name, Ragged) for name in LISTS}
        self.first_names = part["first_names"]
        """Slot `s` has the names `first_names[s]:first_names[s + 1]`, its own name first."""
        self._columns: dict[tuple[str, int], pa.Array] = {}

    def __len__(self) -> int:
        return len(self.first_names) - 1

    def table(self, name: str) -> pa.Table:
        """`entities`, `relations` or `outside`, without a copy."""
        return self._reader(name).read_all()

    def value(self, column: str, slot: int) -> Any:
        """One cell of the entities table."""
        batch, place = divmod(slot, RECORDS_PER_BATCH)
        if (column, batch) not in self._columns:
            self._columns[column, batch] = self._entities.column(column).chunk(batch)
        return self._columns[column, batch][place].as_py()

    @cached_property
    def _entities(self) -> pa.Table:
        return self.table("entities")

    def _reader(self, name: str) -> pa.RecordBatchFileReader:
        return pa.ipc.open_file(pa.py_buffer(self.part.buffer(f"{name}.arrow")))
