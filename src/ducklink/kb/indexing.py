"""Write what every segment holds of its entities: records, statistics, names and profiles."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from ducklink._core.arrays import Array, Ragged, offsets_of
from ducklink._core.hashing import HashIndex, hash_strings
from ducklink.kb import names as n
from ducklink.kb.name_statistics import NameStatistics, count_names
from ducklink.kb.profiles import ALIASES_READ, DESCRIPTION_CHARACTERS, Profiler, Profiles
from ducklink.kb.rows import Rows, keys_of, listed
from ducklink.kb.segment import RECORDS_PER_BATCH, STATISTICS, popularity_prior
from ducklink.storage.parts import save_arrays
from ducklink.text.lexicon import Lexicon

_HASHED_AT_ONCE = 200_000
_QUALIFIER = r"\s*[(（][^()（）]*[)）]$|\s\[[^\[\]]*\]$|,\s.*$"
_COMMA_QUALIFIER = r"^[^(（]*,\s"
_INNER_BRACKETS = r"\s[(\[][^()\[\]]*[)\]]\s"
_PATH = r"^\w{2,}(?:(?:\.|::)\w{2,})+(?:\.|::)\w+$|^\w{2,}(?:\.|::)[^\W\d]\w{3,}$"
"""A qualified identifier, such as "os.path.join", but not "Node.js" or "Booking.com"."""
_UMLAUTS = {"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "ø": "oe", "å": "aa", "Å": "Aa"}


def write_records(folder: Path, kb: Rows, rows: Array) -> None:
    entities = kb.entities.with_columns(row=rows)
    save_arrays(
        folder, ids=_lookup(keys_of(entities)), types=_lookup(listed(entities, "types")), edges=kb.edges
    )
    oldest = pl.CompatLevel.oldest()
    for name, table in (("entities", kb.entities), ("relations", kb.relations), ("outside", kb.outside)):
        schema = table.head(0).to_arrow(compat_level=oldest).schema
        with pa.ipc.new_file(folder / f"{name}.arrow", schema) as file:
            for batch in table.iter_slices(RECORDS_PER_BATCH):
                file.write_table(batch.rechunk().to_arrow(compat_level=oldest))


def read_records(folder: Path) -> Iterator[pl.DataFrame]:
    """The entities that `write_records` wrote, a batch in memory at a time."""
    with pa.OSFile(str(folder / "entities.arrow")) as file:
        reader = pa.ipc.open_file(file)
        for batch in range(reader.num_record_batches):
            yield pl.DataFrame(reader.get_batch(batch))


def _lookup(pairs: pl.DataFrame) -> HashIndex:
    batches = [*pairs.iter_slices(_HASHED_AT_ONCE)] or [pairs]
    keys = [hash_strings(batch["key"].to_list()) for batch in batches]
    return HashIndex.of(np.concatenate(keys), pairs["row"].to_numpy())


def popularity_unit(entities: pl.DataFrame) -> float:
    """A low popularity, so that populations, page views and PageRank all count on one scale."""
    popularity = entities["popularity"]
    return float(popularity.filter(popularity > 0).quantile(0.1) or 1)


def count_statistics(kb: Rows, unit_of_popularity: float, in_degrees: Array) -> Array:
    """A segment's `statistics`, with no description links counted yet."""
    counts = {
        "popularity": kb.entities["popularity"].fill_null(0).clip(0).to_numpy() / unit_of_popularity,
        "in_degree": in_degrees,
        "out_degree": np.diff(kb.edges.offsets),
        "alias_count": kb.entities["alias_counts"].list.sum().to_numpy(),
        "name_count": kb.entities["aliases"].list.len().to_numpy(),
        "description_links": np.zeros(len(kb.entities)),
    }
    return np.stack([np.log1p(counts[name]).astype(np.float32) for name in STATISTICS], axis=1)


def with_description_links(statistics: Array, links: Array) -> Array:
    counted = statistics.copy()
    counted[:, STATISTICS.index("description_links")] = np.log1p(links)
    return counted


def names_of(entities: pl.DataFrame) -> pl.DataFrame:
    """The `slot`, `name`, `count` and `flags` of each name: the own one, its variants, then the aliases."""
    slots = entities.select("name", "aliases", "alias_counts").with_row_index("slot").drop_nulls("name")
    own = slots.select("slot", "name", count=pl.lit(0.0), flags=pl.lit(n.PRIMARY))
    bare = own.filter(pl.col("name").str.contains(_QUALIFIER)).with_columns(
        pl.col("name").str.replace(_QUALIFIER, ""),
        flags=pl.when(pl.col("name").str.contains(_COMMA_QUALIFIER))
        .then(n.BARE | n.BEFORE_COMMA)
        .otherwise(n.BARE),
    )
    unbracketed = own.filter(pl.col("name").str.contains(_INNER_BRACKETS)).with_columns(
        pl.col("name").str.replace_all(_INNER_BRACKETS, " "), flags=pl.lit(n.BARE)
    )
    tails = own.filter(pl.col("name").str.contains(_PATH)).with_columns(
        pl.col("name").str.extract(r"(\w+)$"), flags=pl.lit(n.BARE)
    )
    own = pl.concat([own, bare, unbracketed, tails])
    spelt_out = own.filter(pl.col("name").str.contains_any([*_UMLAUTS])).with_columns(
        pl.col("name").str.replace_many(_UMLAUTS)
    )
    aliases = slots.select("slot", name="aliases", count="alias_counts").explode("name", "count")
    names = (
        pl.concat([own, spelt_out, aliases.drop_nulls().with_columns(flags=pl.lit(0))])
        .group_by("slot", "name", maintain_order=True)
        .agg(pl.col("count").sum(), pl.col("flags").max(), repeats=pl.len())
        # A bare form that the KB also lists as an alias is beyond doubt.
        .select(
            "slot",
            "name",
            "count",
            pl.col("flags") & pl.when(pl.col("repeats") > 1).then(~n.BEFORE_COMMA).otherwise(-1),
        )
        .sort("slot", maintain_order=True)
    )
    common = _is_common_noun(names["name"], entities["description"], names["slot"])
    return names.with_columns(pl.col("flags") | common.cast(pl.Int32) * n.LOWER_CASE)


def _is_common_noun(names: pl.Series, descriptions: pl.Series, slots: pl.Series) -> pl.Series:
    """Whether a name such as "Dragon" is capitalised only as a heading: its description has "dragons"."""
    spaced = " " + descriptions.str.head(DESCRIPTION_CHARACTERS).str.replace_many([*",.;:()"], [" "]) + " "
    texts, word = spaced.gather(slots), " " + names.str.to_lowercase().str.strip_suffix("s")
    forms = (pl.lit(texts).str.contains(pl.lit(word + ending), literal=True) for ending in (" ", "s "))
    return pl.select(pl.any_horizontal(forms)).to_series().fill_null(False) & names.str.contains(
        r"^\p{Lu}\p{Ll}{3}"
    )


class IndexedNames(NamedTuple):
    """What a segment stores of its names."""

    names: n.NameIndex
    first_names: Array
    name_statistics: NameStatistics


def index_entities(
    lexicon: Lexicon,
    batches: Iterable[pl.DataFrame],
    rows: Array,
    statistics: Array,
    of_base: NameStatistics | None = None,
) -> IndexedNames:
    """Index the names of the entities in `rows`, whose records are `batches`.

    Words are weighed by the statistics `of_base`, or else by those of these names themselves.
    """
    parts, numbers, first = [], [], 0
    for entities in batches:
        table = names_of(entities)
        parts.append(n.Names.read(lexicon, table["name"].to_list()))
        numbers.append(table.select(pl.col("slot") + first, "count", "flags"))
        first += len(entities)
    slots, counts, flags = (column.to_numpy() for column in pl.concat(numbers))
    names, first_names = n.Names.join(parts), offsets_of(np.bincount(slots, minlength=len(rows)))
    del parts
    weighing = of_base or count_names(names.phrases, first_names, lexicon.nicknames())
    index = n.index_names(names, weighing, rows[slots], counts, flags, popularity_prior(statistics)[slots])
    return IndexedNames(index, first_names, weighing)


def texts_of(entities: pl.DataFrame) -> tuple[list[str], list[str]]:
    """The names, and as much of the descriptions as is read."""
    descriptions = entities["description"].fill_null("").str.head(DESCRIPTION_CHARACTERS)
    return entities["name"].fill_null("").to_list(), descriptions.to_list()


def aliases_of(entities: pl.DataFrame) -> tuple[Array, list[str]]:
    """As many of each entity's aliases as are read, with the offsets at which each one's begin."""
    lists = entities["aliases"].list.head(ALIASES_READ)
    return offsets_of(lists.list.len().to_numpy()), lists.explode().drop_nulls().to_list()


def profile_entities(profiler: Profiler, entities: pl.DataFrame, rows: Array, linked: Ragged) -> Profiles:
    names, descriptions = texts_of(entities)
    profiles = profiler.profile(rows, names, *aliases_of(entities), descriptions, linked)
    profiles.text_vectors[entities["name"].is_null().to_numpy()] = 0
    return profiles
