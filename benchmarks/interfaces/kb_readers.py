"""The readers of knowledge bases, each in a process of its own. Every format holds the same entities.

The dumps of Wikidata and Wikipedia are in `benchmarks.readers`, beside other programs that read them.
"""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl
import pyoxigraph as rdf

from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.timing import Case, Row, process_cost
from ducklink.formats.kb.obo_terms import PURL

_READ = """
import pathlib, sys
from ducklink.formats.kb.sources import read_sources
read_sources(sys.argv[1:], pathlib.Path(sys.argv[1]).with_name("scratch"))
"""
_ENTITIES = 50_000
_SKOS = "http://www.w3.org/2004/02/skos/core#"

Writer = Callable[[pl.DataFrame, Path], object]


def _lines(line_of: Callable[..., str]) -> Writer:
    return lambda table, path: path.write_text("".join(f"{line_of(*row)}\n" for row in table.iter_rows()))


def _obo(id: str, name: str, description: str, alias: str, parent: str) -> str:
    definition, synonym = (json.dumps(text, ensure_ascii=False) for text in (description, alias))
    tags = f"name: {name}\ndef: {definition} []\nsynonym: {synonym} EXACT []\nis_a: P:{parent}"
    return f"[Term]\nid: P:{id}\n{tags}"


def _geonames(id: str, name: str, description: str, alias: str, parent: str) -> str:
    return f"{id}\t{name}\t\t{alias}\t0\t0\tP\tPPL\tUS\t\t{parent}\t\t\t\t100\t\t\t\t"


def _kilt(id: str, name: str, description: str, alias: str, parent: str) -> str:
    anchor = {"text": alias, "href": f"Page {parent}", "paragraph_id": 1, "start": 0, "end": len(alias)}
    text = [name, f"{alias}: {description}"]
    return json.dumps(
        {"wikipedia_id": id, "wikipedia_title": f"Page {id}", "text": text, "anchors": [anchor]}
    )


def _obographs(table: pl.DataFrame, path: Path) -> None:
    nodes, edges = [], []
    for id, name, description, alias, parent in table.iter_rows():
        meta = {"definition": {"val": description}, "synonyms": [{"pred": "hasExactSynonym", "val": alias}]}
        nodes.append({"id": f"{PURL}P_{id}", "lbl": name, "type": "CLASS", "meta": meta})
        edges.append({"sub": f"{PURL}P_{id}", "pred": "is_a", "obj": f"{PURL}P_{parent}"})
    path.write_text(json.dumps({"graphs": [{"nodes": nodes, "edges": edges}]}, indent=2))


def _folder(files: dict[str, Writer]) -> Writer:
    def write(table: pl.DataFrame, path: Path) -> None:
        path.unlink()
        path.mkdir()
        for name, write_file in files.items():
            write_file(table, path / name)

    return write


def _template(line: str) -> Writer:
    return lambda table, path: path.write_text(
        "".join(line.format(**row) for row in table.iter_rows(named=True))
    )


_UMLS = {
    "MRCONSO.RRF": _template(
        "C{id}|ENG|P|L|PF|S|Y|A||||MSH|MH|D{id}|{name}|0|N||\n"
        "C{id}|ENG|S|L|PF|S|Y|A||||MSH|ET|D{id}|{aliases}|0|N||\n"
    ),
    "MRDEF.RRF": _template("C{id}|A|AT||MSH|{description}|N||\n"),
    "MRREL.RRF": _template("C{parent}|A|AUI|CHD|C{id}|A|AUI|isa|R||MSH|MSH|||N||\n"),
}
_NEO4J_ADMIN: dict[str, Writer] = {
    "nodes.csv": lambda table, path: table.drop("parent").rename({"id": "id:ID"}).write_csv(path),
    "edges.csv": lambda table, path: table.select(**{":START_ID": "id", ":END_ID": "parent"}).write_csv(path),
}


def _neo4j_json(id: str, name: str, description: str, alias: str, parent: str) -> str:
    properties = {"name": name, "description": description, "aliases": [alias]}
    node = {"type": "node", "id": id, "labels": ["Place"], "properties": properties}
    edge = {"type": "relationship", "id": id, "label": "IN", "start": {"id": id}, "end": {"id": parent}}
    return f"{json.dumps(node)}\n{json.dumps(edge)}"


def _rdf(syntax: rdf.RdfFormat) -> Writer:
    def triples(id: str, name: str, description: str, alias: str, parent: str) -> Iterator[rdf.Triple]:
        node, broader = (rdf.NamedNode(f"http://example.org/{number}") for number in (id, parent))
        values = {"prefLabel": name, "definition": description, "altLabel": alias}
        for predicate, value in values.items():
            yield rdf.Triple(node, rdf.NamedNode(_SKOS + predicate), rdf.Literal(value, language="en"))
        yield rdf.Triple(node, rdf.NamedNode(f"{_SKOS}broader"), broader)

    return lambda table, path: rdf.serialize(
        (triple for row in table.iter_rows() for triple in triples(*row)), path, syntax
    )


_FORMATS: dict[str, tuple[str, Writer]] = {
    "CSV": ("csv", pl.DataFrame.write_csv),
    "TSV": ("tsv", lambda table, path: table.write_csv(path, separator="\t")),
    "JSON Lines": ("jsonl", pl.DataFrame.write_ndjson),
    "Parquet": ("parquet", pl.DataFrame.write_parquet),
    "Excel": ("xlsx", pl.DataFrame.write_excel),
    "GeoNames": ("txt", _lines(_geonames)),
    "OBO": ("obo", _lines(_obo)),
    "OBO Graphs JSON": ("json", _obographs),
    "UMLS RRF": ("meta", _folder(_UMLS)),
    "Neo4j admin CSV": ("import", _folder(_NEO4J_ADMIN)),
    "Neo4j JSON": ("json", _lines(_neo4j_json)),
    "KILT": ("json", _lines(_kilt)),
    "N-Triples": ("nt", _rdf(rdf.RdfFormat.N_TRIPLES)),
    "Turtle": ("ttl", _rdf(rdf.RdfFormat.TURTLE)),
    "RDF/XML": ("rdf", _rdf(rdf.RdfFormat.RDF_XML)),
    "JSON-LD": ("jsonld", _rdf(rdf.RdfFormat.JSON_LD)),
}


def _entities(inputs: Inputs, count: int) -> pl.DataFrame:
    """Real places under new ids, each with an alias and a parent."""
    places, number = inputs.places.sample(count, with_replacement=True, seed=0), pl.int_range(pl.len())
    return places.select(
        id=number.cast(pl.String),
        name="name",
        description=pl.col("description").fill_null("place"),
        aliases=pl.format("Old {}", "name"),
        parent=(number // 10).cast(pl.String),
    )


def rows(inputs: Inputs) -> Iterator[Row]:
    def cost(suffix: str, write: Writer, count: int) -> str:
        write(_entities(inputs, count), path := inputs.file(f"kb.{suffix}", ""))
        return process_cost(sys.executable, "-c", _READ, path)

    for title, form in _FORMATS.items():
        yield Row(title, *(Case(f"{n:,} entities", lambda f=form, n=n: cost(*f, n)) for n in (20, _ENTITIES)))
