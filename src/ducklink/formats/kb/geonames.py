"""GeoNames' dump files. Read together, the code lists name each place's kind, region and country."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from ducklink.errors import InputError
from ducklink.formats.files import open_text
from ducklink.formats.kb import dumps
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.spill import Parts, Spill

# For each kind of file: how its first row starts, how many cells a row has, and where the ones we use stand.
_LAYOUTS: dict[str, tuple[str, int, dict[str, int]]] = {
    "places": (
        r"\d+\t([^\t]*\t){3}-?[\d.]+\t-?[\d.]+\t[A-Z]?\t([^\t]*\t){11}",
        19,
        {"id": 0, "name": 1, "ascii": 2, "aliases": 3, "class": 6, "kind": 7, "country": 8}
        | {"admin1": 10, "admin2": 11, "population": 14},
    ),
    "regions": (r"[A-Z]{2}\.[^\t]+\t[^\t]+\t[^\t]*\t\d+$", 4, {"code": 0, "name": 1, "ascii": 2, "id": 3}),
    "countries": (
        r"[A-Z]{2}\t[A-Z]{3}\t\d{3}\t([^\t]*\t){13}\d*\t",
        18,
        {"code": 0, "name": 4, "population": 7, "id": 16, "neighbours": 17},
    ),
    "kinds": (r"[AHLPRSTUV]\.[A-Z][A-Z\d]{1,4}\t[^\t]+\t[^\t]*$", 2, {"code": 0, "name": 1}),
    "names": (r"\d+\t\d+\t[\w-]*\t[^\t]+(\t1?){4}(\t|$)", 8, {"id": 1, "language": 2, "name": 3}),
    "hierarchy": (r"\d+\t\d+\tADM$", 2, {"parent": 0, "child": 1}),
}
_RELATIONS = {
    "in_country": "country",
    "in_admin1": "first-level division",
    "in_admin2": "second-level division",
    "part_of": "part of",
    "borders": "shares a border with",
}
_BLOCK_CHARACTERS = 1 << 23
_URI = pl.format("https://sws.geonames.org/{}/", "id")


def layout_of(head: str) -> str | None:
    """Which of GeoNames' files starts like this, if any. None has a header row."""
    row = next((line for line in head.splitlines() if line.strip() and not line.startswith("#")), "")
    return next((layout for layout, (pattern, _, _) in _LAYOUTS.items() if re.match(pattern, row)), None)


def read(paths: Sequence[Path], spill: Spill, options: SourceOptions) -> None:
    """Add the places, countries and divisions of these files to `spill`, with their edges."""
    files = {
        layout: spill.new_parts(pl.Schema(dict.fromkeys(columns, pl.String())))
        for layout, (_, _, columns) in _LAYOUTS.items()
    }
    for path in paths:
        with dumps.reading(path, spill, options) as advance:
            for layout, rows in _rows(path, options.encoding):
                files[layout].add(rows)
                advance(len(rows))
    areas = _areas(files)
    _add_names(files["names"].scan(), spill, options.language or "en")
    _add_countries(files["countries"].scan().drop_nulls("id").collect(), areas, spill)
    kinds = (
        files["kinds"]
        .scan()
        .select(feature="code", kind_name="name")
        .unique("feature", keep="first")
        .collect()
    )
    for places in files["places"].batches():
        _add_places(places.drop_nulls("id"), kinds, areas, spill)
    for regions in files["regions"].batches():
        _add_places(_as_places(regions.drop_nulls("id")), kinds, areas, spill)
    spill.add(
        "edges",
        files["hierarchy"].scan().select(subject="child", relation=pl.lit("part_of"), object="parent"),
    )
    relations = pl.LazyFrame({"id": list(_RELATIONS), "name": list(_RELATIONS.values())})
    spill.add("relations", relations)
    for parts in files.values():
        parts.discard()


def _rows(path: Path, encoding: str | None) -> Iterator[tuple[str, pl.DataFrame]]:
    layout, first_line = None, 1
    with open_text(path, encoding) as stream:
        for block in dumps.line_blocks(stream, _BLOCK_CHARACTERS):
            layout = layout or layout_of("".join(block[:200]))
            assert layout is not None, "the file was recognised by the same lines"
            _, width, columns = _LAYOUTS[layout]
            text = pl.col("text")
            rows = (
                pl.DataFrame({"text": block})
                .with_row_index("line", first_line)
                .filter(text.str.strip_chars() != "", ~text.str.starts_with("#"))
                .select("line", cells=text.str.strip_chars_end("\r\n").str.split("\t"))
            )
            first_line += len(block)
            short = rows.filter(pl.col("cells").list.len() < width)["line"]
            is_cut = short.to_list() == [first_line - 1] and not block[-1].endswith("\n")
            if len(short) and not is_cut:
                message = (
                    f"A row of this GeoNames file needs {width} cells, separated by tabs. Repair the line."
                )
                raise InputError(message, path=path, line=short[0])
            cells = (
                pl.col("cells").list.get(at).replace("", None).alias(name) for name, at in columns.items()
            )
            yield layout, _checked(rows.head(len(rows) - is_cut).select("line", *cells), path)
            if is_cut:
                raise dumps.truncated(path, "it ends within a row", short[0])


def _checked(rows: pl.DataFrame, path: Path) -> pl.DataFrame:
    if "population" in rows.columns:
        wrong = rows.filter(~pl.col("population").str.contains(r"^-?[0-9]+$"))
        for line, value in wrong.select("line", "population").head(1).iter_rows():
            raise InputError(
                f"The population {value!r} is not a whole number. Repair it.", path=path, line=line
            )
    return rows


def _area_code(level: int) -> pl.Expr:
    """Such as `US`, `US.TX` and `US.TX.277`."""
    return pl.concat_str(["country", "admin1", "admin2"][: level + 1], separator=".")


def _areas(files: dict[str, Parts]) -> pl.DataFrame:
    """The id and name of each country and division, from the code lists or else from their own rows."""
    kind = pl.col("kind")
    code = (
        pl.when(kind.is_in(["PCL", "PCLI", "PCLD", "PCLF", "PCLS", "PCLIX"])).then(_area_code(0))
        .when(kind == "ADM1").then(_area_code(1))
        .when(kind == "ADM2").then(_area_code(2))
    )  # fmt: skip
    tables = (
        files["countries"].scan(),
        files["regions"].scan(),
        files["places"].scan().with_columns(code=code),
    )
    areas = pl.concat(table.select("code", "id", "name").drop_nulls() for table in tables)
    return areas.collect(engine="streaming").unique("code", keep="first")


def _as_places(regions: pl.DataFrame) -> pl.DataFrame:
    parts = pl.col("code").str.splitn(".", 3).struct.rename_fields(["country", "admin1", "admin2"])
    return regions.with_columns(parts.struct.unnest()).with_columns(
        pl.lit("A").alias("class"),
        kind=pl.when(pl.col("admin2").is_null()).then(pl.lit("ADM1")).otherwise(pl.lit("ADM2")),
        aliases=pl.lit(None, pl.String),
        population=pl.lit(None, pl.String),
    )


def _add_places(places: pl.DataFrame, kinds: pl.DataFrame, areas: pl.DataFrame, spill: Spill) -> None:
    places = places.with_columns(feature=pl.concat_str("class", "kind", separator="."))
    places = places.join(kinds, "feature", "left", maintain_order="left")
    area_names = []
    for level, relation in reversed(list(enumerate(("in_country", "in_admin1", "in_admin2")))):
        area = places.select(code=_area_code(level)).join(areas, "code", "left", maintain_order="left")
        is_within = area["id"] != places["id"]
        edges = pl.DataFrame({"subject": places["id"], "object": area["id"]}).filter(is_within)
        spill.add("edges", edges.with_columns(relation=pl.lit(relation)))
        area_names.append(pl.when(is_within).then(area["name"]))
    where = pl.concat_str(area_names, separator=", ", ignore_nulls=True).replace("", None)
    aliases = pl.concat_list("ascii", pl.col("aliases").str.split(",").fill_null([])).list.drop_nulls()
    entities = places.select(
        "id",
        "name",
        description=pl.concat_str("kind_name", where, separator=" in ", ignore_nulls=True).replace("", None),
        aliases=aliases.list.set_difference(pl.concat_list("name")).list.sort(),
        popularity=pl.col("population").cast(pl.Float64).clip(0),
        types=pl.concat_list("class", "kind").list.drop_nulls(),
        uri=_URI,
    )
    spill.add("entities", entities)


def _add_countries(countries: pl.DataFrame, areas: pl.DataFrame, spill: Spill) -> None:
    population = pl.col("population").cast(pl.Float64)
    entities = countries.select("id", "name", popularity=population, types=pl.lit(["A", "country"]), uri=_URI)
    spill.add("entities", entities)
    borders = countries.select(subject="id", code=pl.col("neighbours").str.split(",")).explode("code")
    borders = borders.join(areas, "code", maintain_order="left")
    spill.add("edges", borders.select("subject", relation=pl.lit("borders"), object="id"))


def _add_names(names: pl.LazyFrame, spill: Spill, language: str) -> None:
    """Names in `language`, in none, and abbreviations. The column also marks links and postal codes."""
    is_ours = pl.col("language").str.to_lowercase().is_in([language, language.split("-")[0]])
    wanted = names.filter(is_ours | (pl.col("language").fill_null("abbr") == "abbr")).drop_nulls(
        ["id", "name"]
    )
    spill.add("aliases", wanted.select(entity="id", alias="name"))
