"""Write the segment of edits: every entity touched since the base was written, whole and as it now is."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ducklink._core.arrays import Array, Ragged, join_lists, take_lists, take_ranges
from ducklink._core.hashing import hash_strings
from ducklink._core.stored import by_stored_name
from ducklink.kb import frames, indexing
from ducklink.kb.changes import Change, differing
from ducklink.kb.frames import EDGE_COLUMNS
from ducklink.kb.names import NameIndex, scan, some_names
from ducklink.kb.overlay_graph import write_graph
from ducklink.kb.profiles import Profiler, Profiles
from ducklink.kb.rows import Rows, keys_of, sorted_edges
from ducklink.kb.segment import RECORDS_PER_BATCH, STATISTICS
from ducklink.kb.store import Store
from ducklink.storage.parts import save_arrays
from ducklink.text.phrases import Phrases


def write_overlay(folder: Path, store: Store, change: Change) -> None:
    """Write the new edits segment to `folder`: that of `store`, with `change` applied.

    Only the entities that change are encoded again. Their neighbours only have their counts updated.
    """
    change = _with_stale_descriptions(store, change)
    profiles = _profile(store, change)
    cited = frames.pair_table(change.rows, profiles.cited)
    ends = [
        differing(change.edges, frames.edge_table(store, change.rows))["object"],
        differing(cited, frames.cited_table(store, change.rows))["object"],
    ]
    touched = np.unique(np.concatenate([change.rows, *ends]))
    touched = touched[touched >= 0]
    rows = _with_shared_ids(store, change, touched).astype(np.int32)
    others = np.setdiff1d(rows, change.rows)

    edges = pl.concat([change.edges, frames.edge_table(store, others)])
    kb = _as_rows(change, pl.concat([change.entities, frames.records(store, others)]).sort("row"), edges)
    indexing.write_records(folder, kb, rows)
    in_degrees = _recounted(store, "in_degree", rows, frames.edge_table(store, change.rows), change.edges)
    link_counts = _recounted(store, "description_links", rows, frames.cited_table(store, change.rows), cited)
    statistics = indexing.count_statistics(kb, store.base.part["popularity_unit"][0], in_degrees)
    names, first_names, _ = indexing.index_entities(
        store.lexicon, [kb.entities], rows, statistics, store.name_statistics
    )
    removed = np.union1d(store.removed_rows, change.removed).astype(np.int32)
    arrays = _beside_the_stored(store, profiles, others, np.argsort(np.concatenate([change.rows, others])))
    save_arrays(folder, rows=rows, removed=removed, names=names, first_names=first_names, **arrays)
    save_arrays(
        folder,
        statistics=indexing.with_description_links(statistics, link_counts),
        renamed=_renamed(store, rows, arrays["name_vectors"]),
    )
    write_graph(folder, store, change, cited, touched, rows, arrays["text_vectors"])


def _as_rows(change: Change, entities: pl.DataFrame, edges: pl.DataFrame) -> Rows:
    subjects, objects, relations = (edges[name].to_numpy() for name in EDGE_COLUMNS)
    slots = np.searchsorted(entities["row"].to_numpy(), subjects)
    by_slot = sorted_edges([(slots, objects, relations)], len(entities))
    return Rows(entities.drop("row"), by_slot, change.outside, change.relations)


def _with_stale_descriptions(store: Store, change: Change) -> Change:
    """Add the entities whose descriptions link to a changed one by a name that it no longer has."""
    stays = change.entities.drop_nulls("id")
    rows = stays["row"].to_numpy()
    before, after = (indexing.names_of(entities) for entities in (frames.records(store, rows), stays))
    lost = before.join(after, on=["slot", "name"], how="anti")
    linking = np.setdiff1d(frames.describers_of(store, rows[lost["slot"].to_numpy()]), change.rows)
    if not len(linking):
        return change
    uses_one = (
        pl.col("description").str.to_lowercase().str.contains_any(lost["name"].str.to_lowercase().to_list())
    )
    stale = frames.records(store, linking).filter(uses_one)
    return replace(
        change,
        entities=pl.concat([change.entities, stale]).sort("row"),
        edges=pl.concat([change.edges, frames.edge_table(store, stale["row"].to_numpy())]),
    )


def _profile(store: Store, change: Change) -> Profiles:
    rows, kb = change.rows, _as_rows(change, change.entities, change.edges)
    in_degrees = _recounted(store, "in_degree", rows, frames.edge_table(store, rows), change.edges)
    statistics = indexing.count_statistics(kb, store.base.part["popularity_unit"][0], in_degrees)
    own_names = indexing.index_entities(
        store.lexicon, [kb.entities], rows, statistics, store.name_statistics
    ).names
    shadowed = [np.union1d(store.edited_rows, rows), rows]
    sources = [
        *zip((segment.names for segment in store.segments), shadowed, strict=False),
        (own_names, rows[:0]),
    ]
    profiler = Profiler(
        store.encoder, store.lexicon, lambda words: _names_in(words, sources), store.base.part["centre"]
    )
    return indexing.profile_entities(profiler, kb.entities, rows, Ragged(kb.edges.offsets, kb.edges.objects))


def _names_in(words: Phrases, sources: Sequence[tuple[NameIndex, Array]]) -> NameIndex:
    """One index of the names that occur in `words`, so that namesakes in different segments compete."""
    chosen = []
    for index, shadowed in sources:
        starts, ends = np.unique(scan(index, words)[:, 2:], axis=0).T
        names = np.unique(index.keys.values[take_ranges(starts, ends - starts).values])
        chosen.append((index, names[~np.isin(index.entities[names], shadowed)]))
    return some_names(chosen)


def _with_shared_ids(store: Store, change: Change, touched: Array) -> Array:
    """The segment's rows. Any entity that shares an id with one is included, so its index alone decides."""
    rows, index = np.union1d(store.edited_rows, touched), store.base.ids
    entities = pl.concat([change.entities, frames.records(store, touched)])
    while not entities.is_empty():
        keys = hash_strings(keys_of(entities)["key"].to_list())
        starts, ends = (np.searchsorted(index.keys, keys, side=side) for side in ("left", "right"))
        sharing = np.setdiff1d(index.values[take_ranges(starts, ends - starts).values], rows)
        rows, entities = np.union1d(rows, sharing), frames.records(store, sharing)
    return rows


def _recounted(store: Store, statistic: str, rows: Array, before: pl.DataFrame, after: pl.DataFrame) -> Array:
    """How often each row is an `object`, once the pairs `before` are replaced by those `after`."""
    held = np.rint(
        np.expm1(frames.stored(store, "statistics", rows)[:, STATISTICS.index(statistic)], dtype=np.float64)
    )
    counts = held + frames.occurrences(rows, after["object"]) - frames.occurrences(rows, before["object"])
    return counts.clip(0)


def _beside_the_stored(store: Store, profiles: Profiles, others: Array, order: Array) -> dict[str, Any]:
    """The profiles of the changed rows and of the `others`, in `order`, by their names on disk."""
    return {
        name: take_lists(join_lists([fresh, store.take_lists(name, others)]), order)
        if isinstance(fresh, Ragged)
        else np.concatenate([fresh, store.take(name, others)])[order]
        for name, fresh in by_stored_name(profiles).items()
    }


def _renamed(store: Store, rows: Array, name_vectors: Array) -> Array:
    """The slots whose name vector is not the one in the base's vector index."""
    in_base, differs = rows[rows < len(store.base)], np.ones(len(rows), np.bool_)
    for start in range(0, len(in_base), RECORDS_PER_BATCH):
        some = slice(start, min(start + RECORDS_PER_BATCH, len(in_base)))
        differs[some] = (store.base.part["name_vectors"][in_base[some]] != name_vectors[some]).any(axis=1)
    return np.flatnonzero(differs & name_vectors.any(axis=1))
