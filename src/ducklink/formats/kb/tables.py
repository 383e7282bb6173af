"""Users' own tables: which of the four each one is, and how its columns map to that table's schema.

As in `--columns OURS=YOURS`, "ours" is a column of the schema and "theirs" or "own" one of the user's.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path

import polars as pl

from ducklink._core import progress
from ducklink.errors import InputError
from ducklink.formats import tabular
from ducklink.formats.cell_text import FORMULA_ERRORS
from ducklink.formats.files import listed
from ducklink.formats.grid import LINE
from ducklink.formats.headers import column_key
from ducklink.formats.kb import cells
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.spill import Spill
from ducklink.kb.rules import KINDS, NEVER
from ducklink.kb.schema import SCHEMAS, TableName

Columns = dict[str, list[str]]
"""For each of our columns that a table has, its own columns that fill it."""

_REQUIRED: dict[TableName, tuple[str, ...]] = {
    "entities": ("id", "name"),
    "aliases": ("entity", "alias"),
    "edges": ("subject", "object"),
    "relations": ("id",),
}
_OURS = tuple(dict.fromkeys(name for schema in SCHEMAS.values() for name in schema))
_EDGES_PREFIX = "edges."
_SAMPLE_ROWS = 10_000


def table_named(name: str) -> TableName | None:
    """The table that a file's or a sheet's name announces: `Edges.csv.gz`, `entities-003.parquet`."""
    stem = re.sub(r"[\s_-]*\d+$", "", name.split(".")[0].casefold())
    return next((table for table in SCHEMAS if stem == table), None)


class TableReader:
    """Reads any number of tables with one column mapping."""

    def __init__(self, spill: Spill, options: SourceOptions, *, edit: bool) -> None:
        if not options.list_separator:
            raise InputError("The list separator is empty. Give one such as '|' or ';'.")
        self._spill = spill
        self._separator, self._encoding = options.list_separator, options.encoding
        self._required = {**_REQUIRED, "entities": ("id",)} if edit else _REQUIRED
        self._mapping = _checked_mapping(options)

    def read_file(self, path: Path, table: TableName | None = None) -> None:
        """Read each table of a file. Unless `table` or a name says which one it is, its columns do."""
        table = table or table_named(path.name)
        if tabular.is_parquet(path):
            frame = tabular.scan_parquet(path)
            found = self.read_frame(frame, str(path), table, in_place=True)
            self._record_read(str(path), found, frame.select(pl.len()).collect().item())
            return
        theirs = list(chain.from_iterable(self._mapping.values()))
        by_position = bool(theirs) and all(name.isdecimal() for name in theirs)
        known = [*_OURS, *theirs]
        for sheet in tabular.read_sheets(path, known, header=not by_position, encoding=self._encoding):
            self._spill.begin_source(sheet.label)
            self._read_sheet(sheet, table_named(sheet.name or "") or table)

    def read_frame(
        self, frame: pl.LazyFrame, label: str, table: TableName | None = None, *, in_place: bool = False
    ) -> list[TableName]:
        """Read a data frame, and return which tables it held. With `in_place`, clean rows are not copied."""
        self._spill.begin_source(label)
        columns = self._find_columns(frame.collect_schema().names())
        try:
            tables = self._tables_in(frame, columns, table)
            self.read_rows(frame, tables, in_place=in_place)
            self._suggest_separator(frame, columns)
        except pl.exceptions.PolarsError as error:
            message = f"The table cannot be read ({str(error).splitlines()[0]}). Export it again."
            raise InputError(message, path=label) from error
        return tables

    def check_mapping_was_used(self) -> None:
        for name in chain.from_iterable(self._mapping.values()):
            if column_key(name) not in self._spill.columns_found:
                raise InputError(
                    f"No table has the column {name!r} that --columns names, and no graph has such a "
                    "predicate or property. Check its spelling."
                )

    def _read_sheet(self, sheet: tabular.Sheet, table: TableName | None) -> None:
        first = next(sheet.batches, None)
        columns = self._find_columns([] if first is None else first.columns)
        if first is None or (sheet.name is not None and not columns and table_named(sheet.name) is None):
            self._spill.note("Not read: it is empty." if first is None else "Not read: no column is known.")
            return
        if sheet.name is None and not tabular.is_json(Path(sheet.label)):
            _refuse_thousands_points(first, columns, sheet.label)
        found: dict[TableName, None] = {}
        count = 0
        with progress.task(f"Reading {Path(sheet.label).name}") as advance:
            for batch in chain([first], sheet.batches):
                # In JSON Lines a graph's edges may follow its nodes, and only then bring their keys.
                columns |= self._find_columns(batch.columns)
                rows = batch.lazy() if sheet.name is None else _without_formula_errors(batch.lazy())
                tables = self._tables_in(rows, columns, table)
                self.read_rows(rows, tables)
                found |= dict.fromkeys(tables)
                count += len(batch)
                advance(len(batch))
        self._record_read(sheet.label, found, count)
        for note in sheet.notes:
            self._spill.note(note)
        self._suggest_separator(first.lazy(), self._find_columns(first.columns))

    def _record_read(self, label: str, tables: Iterable[TableName], rows: int) -> None:
        self._spill.record_read(label, f"{progress.counted(rows, 'rows')} of {' and '.join(tables)}")

    def _suggest_separator(self, rows: pl.LazyFrame, columns: Columns) -> None:
        """Point to --list-separator where a column of lists never has the separator, but has another."""
        schema = rows.collect_schema()
        lists = (own for name, theirs in columns.items() if cells.is_list(_kind_of(name)) for own in theirs)
        for own in (own for own in lists if schema[own] == pl.String):
            sample = rows.head(_SAMPLE_ROWS).collect()[own]
            if other := cells.other_separator(sample, self._separator):
                self._spill.note(
                    f"No cell of {own!r} has the list separator {self._separator!r}, so {other[1][:60]!r} "
                    f"is one item. If it is several, pass --list-separator {other[0]!r}."
                )

    def _find_columns(self, headers: Iterable[str]) -> Columns:
        """A mapped column replaces the one with our name, in the tables that have it."""
        by_key = {column_key(header): header for header in reversed(list(headers))}
        defaults = {name: [name] for name in _OURS}
        columns: Columns = {}
        for mapping in (defaults, self._mapping):
            for ours, theirs in mapping.items():
                if found := [by_key[key] for key in map(column_key, theirs) if key in by_key]:
                    columns[ours] = found
        self._spill.columns_found.update(by_key)
        return columns

    def _tables_in(self, rows: pl.LazyFrame, columns: Columns, named: TableName | None) -> list[TableName]:
        """Usually one table, but a graph database may export its nodes and edges as one."""

        def missing(table: TableName) -> list[str]:
            only_rules = table == "aliases" and "rule" in columns
            return [
                name for name in (("alias",) if only_rules else self._required[table]) if name not in columns
            ]

        possible: list[TableName] = [named] if named else ["aliases", "edges", "entities"]
        if found := [table for table in possible if not missing(table)]:
            # An alias or an edge may have an id of its own.
            return found if "name" in columns and "aliases" not in found else found[:1]
        table = max(reversed(possible), key=lambda table: len(self._required[table]) - len(missing(table)))
        headers = [name for name in rows.collect_schema() if name != LINE]
        raise InputError(
            f"Missing column {' and '.join(map(repr, missing(table)))} of the {table} table; "
            f"found {_listed(headers)}. Rename yours in the header, or pass --columns "
            f"{','.join(f'{name}=YOUR_COLUMN' for name in missing(table))} "
            "(by position, from 1, if there is no header).",
            path=self._spill.labels[-1],
        )

    def read_rows(self, rows: pl.LazyFrame, tables: list[TableName], *, in_place: bool = False) -> None:
        """Read one batch of the current source, which holds `tables`."""
        schema = rows.collect_schema()
        columns = self._find_columns(schema.names())
        numbered = rows if LINE in schema else tabular.with_lines(rows)
        used = {LINE}
        for table in tables:
            values = {name: self._value(name, columns, schema) for name in SCHEMAS[table]}
            used.update(*(columns.get(name, ()) for name in values))
            own_rows = numbered
            if len(tables) > 1:
                is_edge = self._value("subject", columns, schema).is_not_null()
                own_rows = numbered.filter(
                    is_edge if table == "edges" else values["id"].is_not_null() | ~is_edge
                )
            self._add(table, own_rows, values, columns, rows if in_place and len(tables) == 1 else None)
        if "entities" in tables:
            for name in filter(lambda name: name.startswith(_EDGES_PREFIX), columns):
                self._add_listed_edges(numbered, name, columns, schema)
                used.update(columns[name])
        if unused := [name for name in schema if name not in used]:
            self._spill.note(f"Columns not used: {_listed(unused)}.")

    def _value(self, name: str, columns: Columns, schema: pl.Schema) -> pl.Expr:
        """The schema's column `name`. If several fill it, lists are joined, or else the first value wins."""
        kind = _kind_of(name)
        if name not in columns:
            return pl.lit(None, kind)
        theirs = [
            (pl.nth(schema.names().index(own) + (LINE not in schema)), schema[own]) for own in columns[name]
        ]
        for own in columns[name]:
            if schema[own].is_nested() and not (cells.is_list(kind) and cells.is_list(schema[own])):
                message = f"The column {own!r} holds {schema[own]} values. Give one plain value a row."
                raise InputError(message, path=self._spill.labels[-1])
        if cells.is_list(kind):
            return pl.concat_list(cells.as_list(*column, self._separator) for column in theirs)
        if name == "rule":
            return pl.coalesce(cells.as_text(*column) for column in theirs).str.to_lowercase()
        convert = cells.as_number if kind == pl.Float64 else cells.as_text
        return pl.coalesce(convert(*column) for column in theirs)

    def _add(
        self,
        table: TableName,
        rows: pl.LazyFrame,
        values: Mapping[str, pl.Expr],
        columns: Columns,
        file: pl.LazyFrame | None,
    ) -> None:
        """Check and keep rows. Aliases and edges that are clean already stay in their `file`."""
        self._check_numbers(rows, values, columns)
        # A name may still come from another source, so its absence is judged after merging.
        keys = [name for name in _REQUIRED[table] if name != "name"]
        if file is not None and table in ("aliases", "edges") and _is_clean(file, table, columns):
            self._spill.add_in_place(table, file.select(_unconverted(table, columns)))
            return
        usable = pl.all_horizontal(pl.col(keys).is_not_null())
        converted = rows.select(LINE, **values)
        if table == "aliases" and "rule" in columns:
            self._check_rules(converted)
            usable |= pl.col("alias").is_not_null() & pl.col("rule").is_not_null()
        number, line = converted.filter(~usable).select(pl.len(), pl.col(LINE).min()).collect().row(0)
        self._spill.left_out(f"rows with no {' or no '.join(keys)}", number, line)
        self._spill.add(table, converted.filter(usable))

    def _check_numbers(self, rows: pl.LazyFrame, values: Mapping[str, pl.Expr], columns: Columns) -> None:
        for name in {"popularity", "count"} & values.keys() & columns.keys():
            written = pl.coalesce(pl.col(columns[name]).cast(pl.String))
            for line, value in (
                rows.filter(values[name].is_nan()).select(LINE, written).head(1).collect().rows()
            ):
                raise InputError(
                    f"The {name} {value!r} is not a number of at least 0. "
                    "Write it as 1234.5, with no unit or thousands separator, or leave the cell empty.",
                    path=self._spill.labels[-1],
                    line=line,
                )

    def _check_rules(self, rows: pl.LazyFrame) -> None:
        rule = pl.col("rule")
        faulty = rows.filter(~rule.is_in(KINDS) | (pl.col("entity").is_null() & (rule != NEVER)))
        for line, value in faulty.select(LINE, "rule").head(1).collect().rows():
            message = (
                f"The rule {value!r} needs an entity. Give one: only {NEVER!r} can do without."
                if value in KINDS
                else f"The rule {value!r} is unknown. Write {', '.join(KINDS)}, or nothing."
            )
            raise InputError(message, path=self._spill.labels[-1], line=line)

    def _add_listed_edges(self, rows: pl.LazyFrame, name: str, columns: Columns, schema: pl.Schema) -> None:
        edges = rows.select(
            subject=self._value("id", columns, schema),
            relation=pl.lit(name.removeprefix(_EDGES_PREFIX) or None, pl.String),
            object=self._value(name, columns, schema),
        )
        self._spill.add("edges", edges.explode("object").drop_nulls(["subject", "object"]))


def _kind_of(name: str) -> pl.DataType:
    """The type of one of our columns. `edges.RELATION` is a list."""
    return next((table[name] for table in SCHEMAS.values() if name in table), pl.List(pl.String))


def _without_formula_errors(rows: pl.LazyFrame) -> pl.LazyFrame:
    return rows.with_columns(pl.col(pl.String).replace(FORMULA_ERRORS, None))


def _refuse_thousands_points(rows: pl.DataFrame, columns: Columns, label: str) -> None:
    """In CSV, `1.200` may be 1200 or 1.2, depending on the locale that wrote it."""
    for own in chain(columns.get("popularity", ()), columns.get("count", ())):
        for line, value in rows.filter(cells.may_be_thousands(pl.col(own))).select(LINE, own).head(1).rows():
            raise InputError(
                f"The {own} {value!r} could mean two things. Leave out a thousands separator, "
                "or give a fraction one more 0.",
                path=label,
                line=line,
            )


def _checked_mapping(options: SourceOptions) -> Columns:
    mapping = {}
    for ours in options.columns:
        if ours not in _OURS and not ours.startswith(_EDGES_PREFIX):
            raise InputError(
                f"--columns cannot fill {ours!r}. Write OURS=YOURS, where OURS is one of "
                f"{', '.join(_OURS)} or edges.RELATION."
            )
        mapping[ours] = options.columns_for(ours)
    return mapping


def _unconverted(table: TableName, columns: Columns) -> list[pl.Expr]:
    return [
        (pl.col(columns[name][0]) if name in columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in SCHEMAS[table].items()
    ]


def _is_clean(file: pl.LazyFrame, table: TableName, columns: Columns) -> bool:
    """Whether converting the file's cells would change nothing but their types."""
    schema = file.collect_schema()
    flaws = []
    for name in SCHEMAS[table].keys() & columns.keys():
        own, *others = columns[name]
        cell, is_text = pl.col(own), name != "count"
        if (
            name == "rule"
            or others
            or not (schema[own].is_integer() or schema[own] == (pl.String if is_text else pl.Float64))
        ):
            return False
        if name in _REQUIRED[table]:
            flaws.append(cell.is_null().any())
        if schema[own] == pl.String:
            flaws.append(
                ((cell == "") | (cell.str.strip_chars().str.len_bytes() < cell.str.len_bytes())).any()
            )
        elif schema[own] == pl.Float64:
            flaws.append(cell.is_nan().any())
    return not file.select(pl.any_horizontal(flaws)).collect(engine="streaming").item()


def _listed(names: list[str]) -> str:
    return listed([repr(name[:60]) for name in names], 12)
