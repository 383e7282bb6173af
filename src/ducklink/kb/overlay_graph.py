"""The graph side of an edit: neighbours, specificity and vectors, updated for the links that changed."""

from pathlib import Path

import numpy as np
import polars as pl

from ducklink._core.arrays import Array, Ragged, group_lists, take_lists
from ducklink.embeddings.vectors import QuantisedVectors, quantise, unit
from ducklink.kb import frames
from ducklink.kb import neighbours as graphs
from ducklink.kb.changes import Change
from ducklink.kb.store import Store
from ducklink.storage.parts import save_arrays

_PAIR = ("row", "object")
_MOVED_AT_ONCE = 1 << 14


def write_graph(
    folder: Path, store: Store, change: Change, cited: pl.DataFrame, touched: Array, rows: Array, texts: Array
) -> None:
    """Write the graph arrays of the edits segment. A link is an edge or a description link, either way round.

    Args:
        folder: The new segment.
        store: The KB before the edit.
        change: The edit.
        cited: The description links of the changed entities, as they will be.
        touched: The rows at either end of a link that changes.
        rows: All of the segment's rows, sorted.
        texts: Their text vectors.
    """
    gained, lost = _changed_links(store, change, cited, touched)
    held = rows[rows < store.rows]
    kept = frames.pair_table(held, store.take_lists("neighbours", held)).join(lost, on=_PAIR, how="anti")
    pairs = _without(pl.concat([kept, gained]), change.removed).unique().sort(_PAIR)

    # From here on a node is numbered by its place in `nodes`.
    nodes = np.union1d(rows, pairs["object"].to_numpy())
    slots = np.searchsorted(nodes, rows)
    gains, losses = frames.occurrences(nodes, gained["row"]), frames.occurrences(nodes, lost["row"])
    degrees = graphs.degrees_of(frames.stored(store, "specificity", nodes, new=1), len(store.base))
    degrees = (degrees + gains - losses).clip(0)
    specificity = graphs.specificity(degrees, len(store.base))
    owners, neighbours = (np.searchsorted(nodes, pairs[name].to_numpy()) for name in _PAIR)
    text_vectors = frames.stored(store, "text_vectors", nodes)
    text_vectors[slots] = texts
    graph = graphs.nearest_neighbours(
        group_lists(owners, neighbours, len(nodes)), graphs.subjects_of(text_vectors)
    )

    vectors = frames.stored(store, "graph_vectors", nodes)
    _follow_neighbours(vectors, graph, specificity, (gains + losses) / np.maximum(degrees + losses, 1))
    vectors[slots[(degrees[slots] == 0) | np.isin(rows, change.removed)]] = 0
    graphs.spread(vectors, graph, specificity)
    offsets, neighbours = take_lists(graph, slots)
    save_arrays(
        folder,
        neighbours=Ragged(offsets, nodes[neighbours].astype(np.int32)),
        specificity=specificity[slots],
        graph_vectors=vectors[slots],
    )


def _changed_links(
    store: Store, change: Change, cited: pl.DataFrame, touched: Array
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The links gained and lost. Both ends of each are `touched`, so only those rows are read."""
    partners = np.setdiff1d(touched, change.rows)
    standing = frames.edge_table(store, partners), frames.cited_table(store, partners)
    before = _links(*standing, frames.edge_table(store, change.rows), frames.cited_table(store, change.rows))
    after = _without(_links(*standing, change.edges, cited), change.removed)
    return after.join(before, on=_PAIR, how="anti"), before.join(after, on=_PAIR, how="anti")


def _links(*tables: pl.DataFrame) -> pl.DataFrame:
    """Each pair of entities that the tables join, once in each direction."""
    pairs = pl.concat(table.select(_PAIR) for table in tables)
    pairs = pairs.filter(pl.col("object") >= 0, pl.col("object") != pl.col("row"))
    return pl.concat([pairs, pairs.select(row="object", object="row")]).unique()


def _without(pairs: pl.DataFrame, rows: Array) -> pl.DataFrame:
    return pairs.filter(~pl.any_horizontal(pl.col(_PAIR).is_in(rows)))


def _follow_neighbours(vectors: Array, graph: Ragged, specificity: Array, changed_shares: Array) -> None:
    """Move each vector towards its neighbours' by the share of its links that have changed."""
    known = QuantisedVectors.of(vectors)
    moved = np.flatnonzero((changed_shares > 0) & (known.scales > 0))
    followed = vectors[moved]
    for start in range(0, len(moved), _MOVED_AT_ONCE):
        some = slice(start, start + _MOVED_AT_ONCE)
        shares = changed_shares[moved[some], None].clip(max=1)
        around = unit(graphs.neighbour_sums(take_lists(graph, moved[some]), known, specificity))
        followed[some] = quantise(
            (1 - shares) * QuantisedVectors.of(followed[some]).to_float() + shares * around
        )
    vectors[moved] = followed
