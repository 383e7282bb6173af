"""What to offer someone who is typing the name of an entity."""

import numpy as np
import pyarrow.compute as pc

from ducklink._core.arrays import Array
from ducklink.candidates.queries import MAX_QUERY_CHARACTERS
from ducklink.kb.segment import PRIOR_WEIGHTS
from ducklink.kb.store import Store
from ducklink.linker import Linker
from ducklink.records import Entity

_MOST = 50


def entities_for(linker: Linker, prefix: str) -> list[Entity]:
    """Those with exactly this name, then the best known whose name begins so, then those named like it."""
    if not prefix:
        return []
    alike, typed = linker.search(prefix, limit=_MOST), prefix.casefold()
    exact = [one for one in alike if typed in map(str.casefold, (one.id, one.name, *one.aliases))]
    rows = beginning_with(linker.store, "name", prefix[:MAX_QUERY_CHARACTERS], ignore_case=True)
    rows = rows[np.argsort(-linker.store.take("statistics", rows) @ PRIOR_WEIGHTS, kind="stable")[:_MOST]]
    begun = map(linker.store.entity, rows.tolist())
    return list({entity.id: entity for entity in (*exact, *begun, *alike)}.values())


def beginning_with(store: Store, column: str, prefix: str, *, ignore_case: bool = False) -> Array:
    """The rows whose name or id begins so. The indexes hold hashes, so this reads the whole column."""
    found = []
    for segment, excluded in zip(store.segments, store.excluded(()), strict=False):
        begins = pc.starts_with(segment.table("entities")[column], prefix, ignore_case=ignore_case)
        slots = pc.indices_nonzero(begins).to_numpy().astype(np.int64)
        rows = slots if segment is store.base else store.edited_rows[slots]
        found.append(rows[~excluded[rows]])
    return np.concatenate(found)
