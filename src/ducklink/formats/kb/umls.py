"""The UMLS Metathesaurus in Rich Release Format. RxNorm's files have the same layouts."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from ducklink.errors import InputError
from ducklink.formats.delimited import BLOCK_CHARACTERS
from ducklink.formats.files import open_text
from ducklink.formats.kb import dumps
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.spill import Spill, in_ranges

_LAYOUTS = {
    "CONSO": "CUI LAT TS LUI STT SUI ISPREF AUI SAUI SCUI SDUI SAB TTY CODE STR SRL SUPPRESS CVF",
    "DEF": "CUI AUI ATUI SATUI SAB DEF SUPPRESS CVF",
    "STY": "CUI TUI STN STY ATUI CVF",
    "REL": "CUI1 AUI1 STYPE1 REL CUI2 AUI2 STYPE2 RELA RUI SRUI SAB SL RG DIR SUPPRESS CVF",
    "CUI": "CUI1 VER REL RELA MAPREASON CUI2 MAPIN",
}
_FILE_NAME = re.compile(r"(?:MR|RXN(?!CUI))(CONSO|DEF|STY|REL|CUI)(?![A-Z]).*\.RRF", re.IGNORECASE)
_ATOM = re.compile(r"\s*C\d{7}\|[A-Z]{3}\|(?:[^|\n]*\|){15}")
_LANGUAGES = dict(
    pair.split(":")
    for pair in "ar:ARA cs:CZE da:DAN de:GER el:GRE en:ENG es:SPA et:EST eu:BAQ fi:FIN fr:FRE "  # noqa: SIM905
    "he:HEB hr:SCR hu:HUN is:ISL it:ITA ja:JPN ko:KOR lt:LIT lv:LAV nb:NOR nl:DUT no:NOR pl:POL pt:POR "
    "ru:RUS sv:SWE tr:TUR uk:UKR zh:CHI".split()
)
_RELATIONS = {
    "PAR": "parent of",
    "CHD": "child of",
    "RB": "broader than",
    "RN": "narrower than",
    "RO": "related to",
    "RQ": "possibly a synonym of",
    "SY": "synonym of",
}
# What any of the files says of a concept, one thing a row.
_FACTS = pl.Schema(
    {
        **dict.fromkeys(("id", "name", "description", "type", "other_id", "SAB"), pl.String()),
        "rank": pl.Int8(),
    }
)


def layout_of(name: str, head: str) -> str | None:
    """Which of the files that are read this is. Only the one of names can be told by its content."""
    if named := _FILE_NAME.match(name):
        return named[1].upper()
    return "CONSO" if _ATOM.match(head) else None


def read(paths: Sequence[Path], spill: Spill, options: SourceOptions) -> None:
    """Add the concepts that have a name in the language, and their edges, to `spill`."""
    language = (options.language or "en").split("-")[0]
    reader = _Reader(spill, _LANGUAGES.get(language, language.upper()))
    adders = {
        "CONSO": reader.add_atoms,
        "DEF": reader.add_definitions,
        "STY": reader.add_types,
        "REL": reader.add_edges,
        "CUI": reader.add_history,
    }
    for path in paths:
        layout = layout_of(path.name, dumps.head_of(path, options.encoding)) or "CONSO"
        with dumps.reading(path, spill, options) as advance:
            for rows in _batches(path, _LAYOUTS[layout].split(), options.encoding):
                if "SUPPRESS" in rows:
                    usable = rows.filter(~pl.col("SUPPRESS").is_in(["O", "E", "Y"]))
                    spill.left_out("obsolete and suppressed rows", len(rows) - len(usable))
                    rows = usable
                adders[layout](rows)
                advance(len(rows))
    reader.finish()


def _batches(path: Path, columns: list[str], encoding: str | None) -> Iterator[pl.DataFrame]:
    """Fields end with `|`, and are never quoted."""
    first_line = 1
    with open_text(path, encoding) as stream:
        for block in dumps.line_blocks(stream, 4 * BLOCK_CHARACTERS):
            lines = pl.DataFrame({"text": block}).with_row_index("line", first_line)
            lines = lines.with_columns(pl.col("text").str.strip_chars()).filter(pl.col("text") != "")
            bars = pl.col("text").str.count_matches("|", literal=True)
            is_whole = bars.is_between(len(columns) - 1, len(columns))
            fields = pl.col("text").str.split_exact("|", len(columns) - 1).struct.rename_fields(columns)
            yield lines.filter(is_whole).select(fields).unnest("text")
            for line, _ in lines.filter(~is_whole).head(1).iter_rows():
                if not block[line - first_line].endswith(("\n", "\r")):
                    raise dumps.truncated(path, "it ends within a row", line)
                raise InputError(
                    f"Expected the {len(columns)} fields {'|'.join(columns)}|. Repair the line; "
                    "the parts of a file that was split must first be joined.",
                    path=path,
                    line=line,
                )
            first_line += len(block)


class _Reader:
    def __init__(self, spill: Spill, language: str) -> None:
        self._spill, self._language = spill, language
        self._facts = spill.new_parts(_FACTS)
        self._own_sources: set[str] = set()
        self._foreign_sources: set[str] = set()
        self._relations: set[str] = set()

    def add_atoms(self, atoms: pl.DataFrame) -> None:
        is_own = pl.col("LAT") == self._language
        own, foreign = atoms.filter(is_own), atoms.filter(~is_own)
        self._spill.left_out(f"names that are not in the --language ({self._language})", len(foreign))
        self._own_sources.update(own["SAB"].unique())
        self._foreign_sources.update(foreign["SAB"].unique())
        # The preferred name is the preferred atom of the preferred string of the preferred term.
        rank = 4 * (pl.col("TS") != "P") + 2 * (pl.col("STT") != "PF") + (pl.col("ISPREF") != "Y")
        self._facts.add(own.select(id="CUI", name="STR", rank=rank, other_id=_source_id()))

    def add_definitions(self, rows: pl.DataFrame) -> None:
        text = pl.col("DEF").str.replace_all(r"</?[a-z][^<>]*>", " ").str.replace_all(r"\s+", " ")
        self._facts.add(rows.select("SAB", id="CUI", description=text.str.strip_chars()))

    def add_types(self, rows: pl.DataFrame) -> None:
        self._facts.add(rows.select(id="CUI", type="STY"))

    def add_history(self, rows: pl.DataFrame) -> None:
        """A concept that was merged into another leaves it its id."""
        self._facts.add(rows.filter(pl.col("REL") == "SY").select(id="CUI2", other_id="CUI1"))

    def add_edges(self, rows: pl.DataFrame) -> None:
        """A row gives the relation that its second concept has to its first."""
        relation = pl.when(pl.col("RELA") != "").then("RELA").otherwise("REL")
        # Siblings and MeSH's allowed qualifiers would tie unrelated concepts together.
        rows = rows.filter(pl.col("CUI1") != pl.col("CUI2"), ~pl.col("REL").is_in(["SIB", "AQ", "QB"]))
        edges = rows.select(subject="CUI2", relation=relation, object="CUI1").unique(maintain_order=True)
        self._relations.update(edges["relation"].unique())
        self._spill.add("edges", edges)

    def finish(self) -> None:
        # A definition has no language of its own, but its source has.
        is_foreign = pl.col("SAB").is_in(sorted(self._foreign_sources - self._own_sources)).fill_null(False)
        for piece in in_ranges(self._facts.scan().filter(~is_foreign), "id", self._spill.folder):
            groups = piece.sort("rank", maintain_order=True).group_by("id")
            concepts = groups.agg(
                pl.col("name", "type", "other_id").drop_nulls().unique(maintain_order=True),
                pl.col("description").first(ignore_nulls=True),
            )
            entities = concepts.select(
                "id",
                "description",
                name=pl.col("name").list.first(),
                aliases=pl.col("name").list.slice(1),
                types="type",
                other_ids="other_id",
            )
            self._spill.add("entities", entities.drop_nulls("name"))
        self._facts.discard()
        with self._spill.buffer("relations") as relations:
            for relation in sorted(self._relations):
                relations.add(relation, _RELATIONS.get(relation, relation.replace("_", " ")), None)


def _source_id() -> pl.Expr:
    """Such as `MESH:D003924`. A code spans several concepts, and stands for that of its preferred name."""
    code, source = pl.col("CODE"), pl.col("SAB").replace("MSH", "MESH")
    prefixed = pl.when(code.str.contains(":")).then(code).otherwise(pl.format("{}:{}", source, code))
    return pl.when(pl.col("TTY").is_in(["MH", "NM", "PT"]), ~code.is_in(["", "NOCODE"])).then(prefixed)
