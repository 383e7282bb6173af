"""Neo4j's exports. Nodes become a table of entities, under their own ids where those tell them apart."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import polars as pl

from ducklink.formats.headers import column_key
from ducklink.formats.kb import cells, dumps, neo4j_files
from ducklink.formats.kb.neo4j_files import SPACES, property_name
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.spill import Parts, Spill
from ducklink.formats.kb.tables import Columns, TableReader

# What relationships know a node by, the id that it gives itself, and its ID space or first label.
_IDS = _KEY, _OWN, _KIND = "__key__", "__own__", "__kind__"
_EDGES = pl.Schema(dict.fromkeys(("start_key", "_start", "relation", "end_key", "_end"), pl.String()))


def read(paths: Sequence[Path], spill: Spill, options: SourceOptions) -> None:
    """Add the nodes and relationships of all the files, which are one graph, to `spill`."""
    mapping = {ours: [*map(property_name, options.columns_for(ours))] for ours in options.columns}
    ids, edges = spill.new_parts(pl.Schema(dict.fromkeys(_IDS, pl.String()))), spill.new_parts(_EDGES)
    nodes: dict[Path, list[Parts]] = {path: [] for path in paths}
    headers: set[str] = set()
    for path in paths:
        spill.begin_source(str(path))
        with dumps.reading(path, spill, options) as advance:
            for batch in neo4j_files.batches(path, options.encoding, spill.note):
                headers.update(map(column_key, batch.columns))
                rows = _with_all_columns(batch)
                edges.add(whole := _edges(rows))
                if len(own := _nodes(rows, mapping)):
                    ids.add(own)
                    nodes[path].append(spill.new_parts(own.schema))
                    nodes[path][-1].add(own)
                spill.left_out("rows with an id missing", max(len(rows) - len(own) - len(whole), 0))
                advance(len(rows))
    mapped = chain.from_iterable(map(options.columns_for, options.columns))
    spill.columns_found.update(
        column_key(name) for name in mapped if column_key(property_name(name)) in headers
    )
    distinct = ids.scan().unique(_KEY, keep="first").collect()
    identifier = _identifier(distinct, spill)
    _add_edges(edges.scan(), distinct.lazy().select(_KEY, id=identifier), spill)
    mapping.pop("id", None)
    tables = TableReader(spill, replace(options, columns=mapping), edit=True)
    for path, batches in nodes.items():
        spill.begin_source(str(path))
        for parts in batches:
            tables.read_rows(parts.scan().with_columns(id=identifier).drop(_IDS), ["entities"])


def _with_all_columns(rows: pl.DataFrame) -> pl.DataFrame:
    texts = (*SPACES, *SPACES.values(), "_type")
    absent = {name: pl.lit(None, pl.String) for name in texts} | {"_labels": pl.lit([], pl.List(pl.String))}
    return rows.with_columns(**{name: empty for name, empty in absent.items() if name not in rows})


def _key(column: str) -> pl.Expr:
    return pl.concat_str(SPACES[column], column, separator=":", ignore_nulls=True)


def _edges(rows: pl.DataFrame) -> pl.DataFrame:
    edges = rows.drop_nulls(["_start", "_end"])
    return edges.select("_start", "_end", start_key=_key("_start"), relation="_type", end_key=_key("_end"))


def _nodes(rows: pl.DataFrame, mapping: Columns) -> pl.DataFrame:
    """The nodes' `_IDS`, `name` and `types`, and the properties that these do not use up."""
    rows = rows.drop_nulls("_id")
    headers = {column_key(name): name for name in rows.columns}

    def present(*names: str) -> list[str]:
        return [headers[key] for key in map(column_key, names) if key in headers]

    def first_of(names: list[str]) -> pl.Expr:
        texts = (cells.as_text(pl.col(name), rows.schema[name]) for name in names)
        return pl.coalesce(*texts, pl.lit(None, pl.String))

    ids, names = present(*mapping.get("id", ()), "id", "_id"), present("name", "title")
    spent = {*ids, *names, *SPACES.values(), "_labels"}
    spent |= {cell.name for cell in rows if cell.null_count() == len(rows) or cell.equals(rows["_id"])}
    spent -= {name for ours in mapping.keys() - {"id"} for name in present(*mapping[ours])}
    spent |= {*present("id", "name", "types")}
    return rows.select(
        *(name for name in rows.columns if name not in spent),
        _key("_id").alias(_KEY),
        first_of(ids).alias(_OWN),
        pl.coalesce("_id_space", pl.col("_labels").list.first()).alias(_KIND),
        name=first_of(names),
        types="_labels",
    )


def _identifier(ids: pl.DataFrame, spill: Spill) -> pl.Expr:
    """The nodes' own ids if possible, as Neo4j's change from one export to the next."""
    if ids[_OWN].is_unique().all():
        return pl.col(_OWN)
    prefixed = pl.concat_str(_KIND, _OWN, separator=":", ignore_nulls=True)
    if ids.select(prefixed.is_unique().all()).item():
        spill.note("Nodes share ids, so each id has its node's ID space or label in front, as in Person:1.")
        return prefixed
    spill.note("Nodes with the same label share an id, so Neo4j's own ids are used.")
    return pl.col(_KEY)


def _add_edges(edges: pl.LazyFrame, ids: pl.LazyFrame, spill: Spill) -> None:
    """An end that is not among the nodes keeps its id, which another source may have."""
    for key, column in (("start_key", "subject"), ("end_key", "object")):
        edges = edges.join(ids.rename({_KEY: key, "id": column}), key, "left", maintain_order="left")
    ends = {"subject": pl.coalesce("subject", "_start"), "object": pl.coalesce("object", "_end")}
    spill.add("edges", edges.select("relation", **ends))
