"""What to offer someone who is typing the name of an entity or a type."""

import asyncio
from collections import Counter
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow.compute as pc

from ducklink._core.arrays import Array
from ducklink.candidates.queries import MAX_QUERY_CHARACTERS
from ducklink.kb.segment import PRIOR_WEIGHTS
from ducklink.kb.store import Store
from ducklink.linker import Linker
from ducklink.records import Entity

_MOST = 50
_types: WeakKeyDictionary[Linker, list[str]] = WeakKeyDictionary()


def entities_for(linker: Linker, prefix: str) -> list[Entity]:
    """Those with exactly this name, then the best known whose name begins so, then those named like it."""
    if not prefix:
        return []
    alike, typed = linker.search(prefix, limit=_MOST), prefix.casefold()
    exact = [one for one in alike if typed in map(str.casefold, (one.id, one.name, *one.aliases))]
    begun = map(linker.store.entity, _beginning_with(linker.store, prefix[:MAX_QUERY_CHARACTERS]).tolist())
    return list({entity.id: entity for entity in (*exact, *begun, *alike)}.values())


def _beginning_with(store: Store, prefix: str) -> Array:
    """The name indexes hold hashes, so this reads the column of names."""
    found = []
    for segment, excluded in zip(store.segments, store.excluded(()), strict=False):
        begins = pc.starts_with(segment.table("entities")["name"], prefix, ignore_case=True)
        slots = pc.indices_nonzero(begins).to_numpy().astype(np.int64)
        rows = slots if segment is store.base else store.edited_rows[slots]
        found.append(rows[~excluded[rows]])
    rows = np.concatenate(found)
    return rows[np.argsort(-store.take("statistics", rows) @ PRIOR_WEIGHTS, kind="stable")[:_MOST]]


async def types_of(linker: Linker) -> list[str]:
    """The types that some entity has now, the most used first. They are counted once for each version."""
    if linker not in _types:
        _types[linker] = await asyncio.to_thread(_count_types, linker.store)
    return _types[linker]


def _count_types(store: Store) -> list[str]:
    counts = Counter[str]()
    for segment in store.segments:
        tally = pc.value_counts(pc.list_flatten(segment.table("entities")["types"]))
        counts.update({row["values"]: row["counts"] for row in tally.to_pylist()})
    # The base still holds what was edited or removed since.
    for row in np.union1d(store.edited_rows, store.removed_rows).tolist():
        counts.subtract((store.base.value("types", row) if row < len(store.base) else None) or ())
    return [name for name, count in counts.most_common() if count > 0]
