"""Sources that are Python objects: data frames, lists of records and NetworkX graphs.

Pandas and NetworkX are recognised without being imported, so neither needs to be installed.
"""

import sys
from collections.abc import Mapping
from typing import Any

import polars as pl

from ducklink.errors import InputError
from ducklink.formats.json_tables import records_frame
from ducklink.formats.kb.tables import TableReader, table_named
from ducklink.kb.schema import SCHEMAS


def read(source: object, tables: TableReader, label: str) -> None:
    """Read a frame, a list of dicts, a graph or a dict of tables. Messages call it `label`."""
    if _is_instance(source, "networkx", "Graph"):
        _read_graph(source, tables, label)
    elif isinstance(source, Mapping):
        for name, frame in source.items():
            if (table := table_named(str(name))) is None:
                raise InputError(f"{label} has the key {name!r}. Name its tables {', '.join(SCHEMAS)}.")
            tables.read_frame(_as_frame(frame, label), f"{label}, {name}", table)
    else:
        tables.read_frame(_as_frame(source, label), label)


def _is_instance(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _as_frame(source: Any, label: str) -> pl.LazyFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy()
    if _is_instance(source, "pandas", "DataFrame"):
        return _from_pandas(source).lazy()
    if hasattr(source, "__arrow_c_stream__"):
        return pl.DataFrame(source).lazy()
    if isinstance(source, list | tuple) and all(isinstance(record, dict) for record in source):
        return records_frame(source).lazy()
    raise InputError(
        f"{label} is a {type(source).__name__}. Give a path, a data frame, a list of dicts, "
        "a NetworkX graph, or a dict of tables by name."
    )


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Column by column, as one may mix numbers, texts and lists. A named index is a column too."""
    import pyarrow as pa

    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for name, column in frame.items():
        try:
            columns.append(pl.Series(str(name), pa.array(column, from_pandas=True)))
        except (pa.ArrowInvalid, pa.ArrowTypeError):
            cells = column.astype(object).where(column.notna(), None)
            columns.append(records_frame([{str(name): cell} for cell in cells]).to_series())
    return pl.DataFrame(columns)


def _read_graph(graph: Any, tables: TableReader, label: str) -> None:
    """Attributes are columns. A node's key is its id, and its name unless it has a `name` or a `label`."""
    nodes = [
        {"name": attributes.get("label", str(node)), **_named(attributes), "id": str(node)}
        for node, attributes in graph.nodes(data=True)
    ]
    edges = [
        {"relation": attributes.get("label"), **_named(attributes), "subject": str(start), "object": str(end)}
        for start, end, attributes in graph.edges(data=True)
    ]
    if nodes:
        tables.read_frame(records_frame(nodes).lazy(), f"{label}, nodes", "entities")
    if edges:
        tables.read_frame(records_frame(edges).lazy(), f"{label}, edges", "edges")


def _named(attributes: Mapping[object, object]) -> dict[str, object]:
    return {str(name): value for name, value in attributes.items()}
