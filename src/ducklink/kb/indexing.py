"""Write the base segment of a knowledge base: its records, names, profiles and graph."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from ducklink import progress
from ducklink.arrays import (
    Array,
    Ragged,
    best_in_lists,
    join_lists,
    offsets_of,
    owners_of,
    read_only,
    take_lists,
)
from ducklink.encoders.index import VectorIndex
from ducklink.encoders.static import StaticEncoder
from ducklink.encoders.vectors import Directions, quantise
from ducklink.graph.adjacency import undirected_adjacency
from ducklink.graph.deepwalk import WalkSettings, deepwalk
from ducklink.hashing import HashIndex, hash_strings
from ducklink.kb import names as n
from ducklink.kb.profiles import ALIASES_READ, DESCRIPTION_CHARACTERS, Profiler, Profiles
from ducklink.kb.rows import Rows
from ducklink.kb.segment import FAME_WEIGHTS, RECORDS_PER_BATCH, STATISTICS
from ducklink.kb.usage import empty_usage
from ducklink.parts import save_arrays
from ducklink.text.lexicon import Lexicon

MAX_NEIGHBOURS = 48
"""Each entity keeps its best connected neighbours, so an edge is nearly always kept at one of its ends."""
_CHUNK = 20_000
_QUALIFIER = r"\s*[(（][^()（）]*[)）]$|,\s.*$"


def write_base(
    folder: Path, kb: Rows, encoder: StaticEncoder, lexicon: Lexicon, *, seed: int, threads: int
) -> None:
    count = len(kb.entities)
    rows = np.arange(count)
    write_records(folder, kb, rows)
    unit_of_popularity = popularity_unit(kb.entities)
    inside = kb.edges.objects >= 0
    statistics = count_statistics(
        kb, unit_of_popularity, np.bincount(kb.edges.objects[inside], minlength=count)
    )
    names = write_names(folder, kb.entities, rows, statistics)
    profiler = Profiler(encoder, lexicon, names, usage=empty_usage(count))
    profiles = profile_entities(kb, rows, profiler)
    assert profiler.centre is not None and profiler.usage is not None
    statistics[:, STATISTICS.index("citations")] = np.log1p(
        np.bincount(profiles.cited.values, minlength=count)
    )
    save_arrays(
        folder, **profiles._asdict(), statistics=statistics, centre=profiler.centre, usage=profiler.usage
    )
    save_arrays(folder, popularity_unit=np.array([unit_of_popularity]), removed=np.empty(0, np.int32))
    with progress.task("Indexing vectors"):
        name_vectors = profiles.name_vectors
        VectorIndex.write(
            folder, "name_search", count, lambda at: Directions.of(name_vectors[at]).to_float(), seed=seed
        )
    subjects = np.concatenate([owners_of(kb.edges.offsets)[inside], owners_of(profiles.cited.offsets)])
    objects = np.concatenate([kb.edges.objects[inside], profiles.cited.values])
    write_graph(
        folder, undirected_adjacency(subjects.astype(np.int32), objects, count), seed=seed, threads=threads
    )


def write_records(folder: Path, kb: Rows, rows: Array) -> None:
    entities = kb.entities.with_columns(row=rows)
    # An entity's own id comes first, so that it wins over another entity's other id.
    ids = pl.concat([_pairs(entities, column) for column in ("id", "other_ids", "uri")])
    save_arrays(folder, ids=_lookup(ids), types=_lookup(_pairs(entities, "types")), edges=kb.edges)
    for name, table in (("entities", kb.entities), ("relations", kb.relations), ("outside", kb.outside)):
        oldest = pl.CompatLevel.oldest()
        with pa.ipc.new_file(
            folder / f"{name}.arrow", table.head(0).to_arrow(compat_level=oldest).schema
        ) as file:
            for batch in table.iter_slices(RECORDS_PER_BATCH):
                file.write_table(batch.rechunk().to_arrow(compat_level=oldest))


def _pairs(entities: pl.DataFrame, column: str) -> pl.DataFrame:
    pairs = entities.select("row", key=column)
    return (pairs.explode("key") if pairs["key"].dtype == pl.List else pairs).drop_nulls()


def _lookup(pairs: pl.DataFrame) -> HashIndex:
    keys = [hash_strings(chunk) for chunk in _strings(pairs["key"])]
    return HashIndex.of(np.concatenate(keys), pairs["row"].to_numpy())


def _strings(column: pl.Series) -> Iterator[list[str]]:
    for start in range(0, max(len(column), 1), 10 * _CHUNK):
        yield column.slice(start, 10 * _CHUNK).to_list()


def popularity_unit(entities: pl.DataFrame) -> float:
    """A low popularity, so that populations, page views and PageRank all count on one scale."""
    popularity = entities["popularity"]
    return float(popularity.filter(popularity > 0).quantile(0.1) or 1)


def count_statistics(kb: Rows, unit_of_popularity: float, in_degrees: Array) -> Array:
    """A segment's `statistics`, with no citations counted yet."""
    counts = {
        "popularity": kb.entities["popularity"].fill_null(0).clip(0).to_numpy() / unit_of_popularity,
        "in_degree": in_degrees,
        "out_degree": np.diff(kb.edges.offsets),
        "alias_count": kb.entities["alias_counts"].list.sum().to_numpy(),
        "name_count": kb.entities["aliases"].list.len().to_numpy(),
        "citations": np.zeros(len(kb.entities)),
    }
    return np.log1p(np.stack([counts[name] for name in STATISTICS], axis=1)).astype(np.float32)


def write_names(folder: Path, entities: pl.DataFrame, rows: Array, statistics: Array) -> n.NameIndex:
    slots = entities.with_row_index("slot").filter(pl.col("name").is_not_null())
    own = slots.select("slot", "name", count=pl.lit(0.0), flags=pl.lit(n.PRIMARY))
    bare = own.filter(pl.col("name").str.contains(_QUALIFIER)).with_columns(
        pl.col("name").str.replace(_QUALIFIER, ""), flags=pl.lit(n.BARE)
    )
    aliases = slots.select("slot", name="aliases", count="alias_counts").explode("name", "count")
    names = (
        pl.concat([own, bare, aliases.drop_nulls().with_columns(flags=pl.lit(0))])
        .group_by("slot", "name", maintain_order=True)
        .agg(pl.col("count").sum(), pl.col("flags").max())
        .sort("slot", maintain_order=True)
    )
    owners = names["slot"].to_numpy()
    fame = (statistics @ np.array(FAME_WEIGHTS, np.float32))[owners]
    with progress.task("Indexing names"):
        index = n.index_names(
            _strings(names["name"]), rows[owners], names["count"].to_numpy(), names["flags"].to_numpy(), fame
        )
    save_arrays(folder, names=index, first_names=offsets_of(np.bincount(owners, minlength=len(entities))))
    return read_only(index)


def profile_entities(kb: Rows, rows: Array, profiler: Profiler) -> Profiles:
    """Chunks are strided, so that the first is a fair sample of the whole KB."""
    count = len(rows)
    stride = -(-count // _CHUNK)
    chunks, slots = [], [np.arange(start, count, stride) for start in range(stride)]
    with progress.task("Reading descriptions", count) as advance:
        for chunk in slots:
            entities = kb.entities.select("name", "aliases", "description")[chunk]
            aliases = entities["aliases"].list.head(ALIASES_READ).to_list()
            chunks.append(
                profiler.profile(
                    rows[chunk],
                    entities["name"].fill_null("").to_list(),
                    Ragged(offsets_of(list(map(len, aliases))), [alias for own in aliases for alias in own]),  # type: ignore[arg-type]
                    entities["description"].fill_null("").str.head(DESCRIPTION_CHARACTERS).to_list(),
                    take_lists(Ragged(kb.edges.offsets, kb.edges.objects), chunk),
                )
            )
            advance(len(chunk))
    order = np.argsort(np.concatenate(slots))
    return Profiles(
        *(
            take_lists(join_lists(field), order)
            if isinstance(field[0], Ragged)
            else np.concatenate(field)[order]
            for field in zip(*chunks, strict=True)
        )
    )


def write_graph(folder: Path, graph: Ragged, *, seed: int, threads: int) -> None:
    degrees = np.diff(graph.offsets)
    offsets, kept = best_in_lists(degrees[graph.values], graph.offsets, MAX_NEIGHBOURS)
    save_arrays(
        folder, neighbours=Ragged(offsets, graph.values[kept]), specificity=specificity(degrees, len(degrees))
    )
    vectors = deepwalk(graph, walk_settings(int(np.count_nonzero(degrees))), seed=seed, threads=threads)
    if degrees.any():
        vectors[degrees > 0] -= vectors[degrees > 0].mean(axis=0)
    save_arrays(folder, graph_vectors=quantise(vectors))


def specificity(degrees: Array, entities: int) -> Array:
    """How much it means to share this entity as a neighbour: 1 for a leaf, near 0 for a hub."""
    return (1 - np.log1p(degrees) / np.log(entities + 20)).clip(0).astype(np.float32)


def walk_settings(nodes: int) -> WalkSettings:
    """Small graphs can afford many walks from each node; large ones get few."""
    length = 20
    return WalkSettings(
        dim=64, walks=int(np.clip(25_000_000 // (max(nodes, 1) * length), 3, 40)), length=length
    )
