"""The KB's types, with their labels and subclasses."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ducklink._core.arrays import Array, owners_of
from ducklink.kb.store import Store
from ducklink.linker import Linker

_SUBCLASS_OF = {"p279", "subclassof", "isa"}
_LOCAL_NAME = r"^https?://.*[/#]([^/#]+)$"
_taxonomies: WeakKeyDictionary[Linker, "Taxonomy"] = WeakKeyDictionary()


class Taxonomy:
    """A type is a value of the `types` column. If it is an entity too, it has a label and superclasses."""

    def __init__(self, store: Store) -> None:
        self.used = _count_types(store)
        """The types that some entity has now, the most used first."""
        self.labels = {name: name for name in self.used}
        """Those, and then their superclasses."""
        self._subclasses: dict[str, list[str]] = defaultdict(list)
        self._climb(store)

    def within(self, name: str) -> frozenset[str]:
        """The types in use that are this one, or a subclass of it at any depth."""
        found, pending = {name}, [name]
        while pending:
            new = set(self._subclasses.get(pending.pop(), ())) - found
            found |= new
            pending += new
        return frozenset(found & self.used.keys())

    def _climb(self, store: Store) -> None:
        relations = store.segments[-1].table("relations")["id"].to_pylist()
        upward = [at for at, id in enumerate(relations) if _plain(id) in _SUBCLASS_OF]
        rows = _rows_of_classes(store, list(self.used))
        level = {row: name for row, name in zip(rows.tolist(), self.used, strict=True) if row >= 0}
        names = dict(level)
        while level:
            rows = np.array(list(level), np.int64)
            self.labels |= zip(level.values(), store.values("name", rows), strict=True)
            edges, level = store.edges(rows), {}
            up = np.isin(edges.relations, upward) & (edges.objects >= 0)
            children, parents = rows[owners_of(edges.offsets)[up]], edges.objects[up]
            for child, parent, id in zip(
                children.tolist(), parents.tolist(), store.values("id", parents), strict=True
            ):
                if parent not in names:
                    names[parent] = level[parent] = re.sub(_LOCAL_NAME, r"\1", id)
                self._subclasses[names[parent]].append(names[child])


async def taxonomy_of(linker: Linker) -> Taxonomy:
    """It is worked out once for each version."""
    if linker not in _taxonomies:
        _taxonomies[linker] = await asyncio.to_thread(Taxonomy, linker.store)
    return _taxonomies[linker]


def _plain(relation: str) -> str:
    return re.sub(r"^.*[/#:]|[\s_-]", "", relation).lower()


def _rows_of_classes(store: Store, names: list[str]) -> Array:
    """By id; or, since an RDF class is called by the end of its IRI, by that."""
    rows = store.find(names)
    if (rows < 0).any():
        iris = _iris_ending_in(store, names)
        rows = np.where(rows < 0, store.find([iris.get(name, name) for name in names]), rows)
    return rows


def _iris_ending_in(store: Store, names: Iterable[str]) -> dict[str, str]:
    wanted = pa.array(names, pa.large_string())
    found: dict[str, str] = {}
    for segment in store.segments:
        ids = segment.table("entities")["id"]
        ids = ids.filter(pc.starts_with(ids, "http"))
        ends = pc.replace_substring_regex(ids, _LOCAL_NAME, r"\1")
        kept = pc.is_in(ends, wanted)
        found |= zip(ends.filter(kept).to_pylist(), ids.filter(kept).to_pylist(), strict=True)
    return found


def _count_types(store: Store) -> dict[str, int]:
    counts = Counter[str]()
    for segment in store.segments:
        tally = pc.value_counts(pc.list_flatten(segment.table("entities")["types"]))
        counts.update({row["values"]: row["counts"] for row in tally.to_pylist()})
    # The base still holds what was edited or removed since.
    for row in np.union1d(store.edited_rows, store.removed_rows).tolist():
        counts.subtract((store.base.value("types", row) if row < len(store.base) else None) or ())
    return {name: count for name, count in counts.most_common() if count > 0}
