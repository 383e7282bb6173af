"""Well-known formats that are not read, so that an error can name one and say what to export instead."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Unread(NamedTuple):
    name: str
    remedy: str
    suffixes: str = ""
    opening: str | None = None
    """A pattern for the start of such a file."""


def _xml(root: str) -> str:
    return rf"(?:\s|<[?!][^>]*>|\]>)*+<(?:[\w.-]+:)?(?:{root})[\s>]"


_COMMENTS = r"(?:\s|#[^\n]*)*+"
_ROBOT = "Save it as RDF/XML or Turtle in Protégé, or run `robot convert --input FILE --output NAME.ttl`."
_NETWORKX = "Load it with NetworkX's `{}`, and pass the graph to `Linker.build`; or export it as CSV tables."
_APOC = "Export the database with `CALL apoc.export.csv.all('graph.csv', {})`."
_MESH = "Use MeSH's RDF download, mesh.nt.gz."
_TABLES = "Export its tables as CSV or Parquet."
_NIF = "Export the documents from INCEpTION as NIF."
_SAVE = "Save it as .docx, PDF or plain text."
_TO_JSONL = "Write JSON Lines with `text`, and `mentions` that have `start`, `end` and `entity`."

_ARCHIVES = Unread("an archive", "Unpack it, and give the folder.", ".tar .tgz .7z .rar")

KNOWLEDGE_BASES = (
    Unread(
        "OWL functional syntax", _ROBOT, ".ofn", _COMMENTS + r"(?:Prefix\s*\(\s*\S*:\s*=|Ontology\s*\(\s*<)"
    ),
    Unread("OWL Manchester syntax", _ROBOT, ".omn", _COMMENTS + r"(?:Prefix:\s+\S*:\s*<|Ontology:\s*<)"),
    Unread("OWL/XML", _ROBOT, ".owx", _xml("Ontology")),
    Unread("HDT", "Convert it to N-Triples with `hdt2rdf`.", ".hdt", r"\$HDT"),
    Unread("TriX", "Convert it to TriG with Jena's `riot --output trig`.", ".trix", _xml("TriX|trix")),
    Unread(
        "a SPARQL result",
        "Download the result as CSV.",
        ".srx .srj",
        _xml("sparql") + r'|\s*\{\s*"head"\s*:\s*\{[^{}]*"vars"',
    ),
    Unread("MeSH XML", _MESH, "", _xml("(?:Descriptor|Supplemental|Qualifier)RecordSet")),
    Unread("MeSH ASCII", _MESH, "", r"\*NEWRECORD"),
    Unread("a minor UMLS file", "Give MRCONSO, MRDEF, MRSTY, MRREL and MRCUI, or their folder.", ".rrf"),
    Unread("GraphML", _NETWORKX.format("read_graphml"), ".graphml", _xml("graphml")),
    Unread("GEXF", _NETWORKX.format("read_gexf"), ".gexf", _xml("gexf")),
    Unread("GML", _NETWORKX.format("read_gml"), "", r"\s*graph\s*\[\s"),
    Unread("node-link JSON", _NETWORKX.format("node_link_graph"), "", r'\s*\{\s*"directed"[^{]*"multigraph"'),
    Unread("a Cypher script", _APOC, ".cypher .cql"),
    Unread("an SQLite database", _TABLES, ".sqlite .sqlite3", "SQLite format 3"),
    Unread("a database dump", f"{_TABLES} From Neo4j, use `apoc.export.csv.all`.", ".sql .dump"),
    Unread("an Access or DuckDB database", _TABLES, ".mdb .accdb .duckdb"),
    Unread("Arrow IPC", "Save it as Parquet, or pass the frame to `Linker.build`.", ".arrow .feather"),
    Unread("a pickle", "Save it as Parquet, or pass the object to `Linker.build`.", ".pkl .pickle"),
    Unread("a Numbers spreadsheet", "Export it as Excel or CSV.", ".numbers"),
    Unread("a document", "Copy its table into a spreadsheet.", ".pdf .docx .doc"),
    _ARCHIVES,
)

CORPORA = (
    Unread("WebAnno TSV", _NIF, "", "#FORMAT=WebAnno TSV"),
    Unread("UIMA CAS XMI", _NIF, ".xmi", _xml("XMI")),
    Unread("UIMA CAS JSON", _NIF, "", r'\s*\{\s*"%(?:TYPES|HEADER|FEATURE_STRUCTURES)"'),
    Unread("CoNLL-U", _TO_JSONL, ".conllu"),
    Unread("a spaCy DocBin", _TO_JSONL, ".spacy"),
    Unread("GATE XML", _TO_JSONL, "", _xml("GateDocument")),
    _ARCHIVES._replace(suffixes=f".zip {_ARCHIVES.suffixes}"),
)

DOCUMENTS = (
    Unread("a Word file of another kind than .docx", _SAVE, ".doc .docm .dotx"),
    Unread("RTF", _SAVE, ".rtf", r"\{\\rtf"),
    Unread("OpenDocument text", _SAVE, ".odt"),
    Unread("a Pages document", _SAVE, ".pages"),
    Unread("a presentation", "Export it as PDF.", ".ppt .pptx .odp"),
    Unread("an e-book", "Convert it to .docx or HTML, as Calibre does.", ".epub .mobi"),
    Unread("an Outlook message", "Save it as HTML or plain text.", ".msg"),
    Unread("a picture", "Turn it into text with OCR.", ".png .jpg .jpeg .tif .tiff .gif .webp .heic"),
)


def explain(formats: Iterable[Unread], head: str, suffix: str) -> str | None:
    """The message for a file that starts with `head`, if it is in one of `formats`."""
    for name, remedy, suffixes, opening in formats:
        if suffix in suffixes.split() or (opening and re.match(opening, head)):
            return f"This is {name}, which is not read. {remedy}"
    return None
