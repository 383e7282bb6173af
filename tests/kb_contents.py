"""What a linker holds, as plain values that tests can compare."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ducklink import Linker


def edges_of(linker: Linker) -> set[tuple[str, str | None, str]]:
    """An object that is not an entity has "outside " before its id."""
    store, edges = linker.store, set()
    outside, kinds = (store.segments[-1].table(name)["id"].to_pylist() for name in ("outside", "relations"))
    ids = store.values("id", np.arange(store.rows))
    for row in np.setdiff1d(np.arange(store.rows), store.removed_rows):
        _, objects, relations = store.edges(np.array([row]))
        edges |= {
            (
                ids[row],
                kinds[kind] if kind >= 0 else None,
                ids[to] if to >= 0 else f"outside {outside[-1 - to]}",
            )
            for to, kind in zip(objects.tolist(), relations.tolist(), strict=True)
        }
    return edges


def kb_of(linker: Linker) -> dict[str, Any]:
    store = linker.store
    rows = np.setdiff1d(np.arange(store.rows), store.removed_rows)
    records = zip(store.values("id", rows), store.values("alias_counts", rows), strict=True)
    relations = store.segments[-1].table("relations").to_pylist()
    return {
        "entities": {id: (linker.entity(id), counts) for id, counts in records},
        "edges": edges_of(linker),
        "relations": {tuple(row.values()) for row in relations if row["name"] or row["description"]},
    }


def files_holding(folder: Path, *words: str) -> list[str]:
    """The files with one of `words`, in any letter case, as UTF-8 or as code points of 2, 4 or 8 bytes."""
    spaced = [rb"\x00{0,7}".join(re.escape(letter.encode()) for letter in word) for word in words]
    pattern = re.compile(b"|".join(spaced).lower())
    files = filter(Path.is_file, folder.rglob("*"))
    return [str(file.relative_to(folder)) for file in files if pattern.search(file.read_bytes().lower())]
