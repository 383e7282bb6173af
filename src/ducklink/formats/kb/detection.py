"""The formats of knowledge bases, and how each is recognised: by its content where that tells.

To add a format, write a module of its name with `read(paths, spill, options)`, and here list it in `FORMATS`
and recognise it in `format_of`.
"""

import re
from pathlib import Path

from ducklink.errors import InputError
from ducklink.formats import tabular, unread
from ducklink.formats.files import format_suffix
from ducklink.formats.kb import dumps, geonames, neo4j_files, umls

FORMATS = {
    "table": "table",
    "wikidata": "Wikidata JSON",
    "wikipedia": "Wikipedia XML",
    "kilt": "KILT",
    "rdf": "RDF",
    "obo": "OBO",
    "obographs": "OBO Graphs JSON",
    "umls": "UMLS RRF",
    "neo4j": "Neo4j",
    "geonames": "GeoNames",
}
"""What the report calls each."""

_TURTLE_SUFFIXES = (".ttl", ".turtle", ".nt", ".n3", ".nq", ".trig")
_BY_SUFFIX: dict[str, str] = {
    **dict.fromkeys((*_TURTLE_SUFFIXES, ".rdf", ".owl", ".jsonld"), "rdf"),
    **dict.fromkeys(tabular.SUFFIXES, "table"),
    ".obo": "obo",
}
_COMMENTS = r"(?:\s+|[#!][^\n]*)*+"
_TURTLE = re.compile(
    _COMMENTS + r"(?:@prefix|@base|(?i:prefix)\s+\w*:\s*<|(?:<[^\s<>]+>|_:\S+)\s+<[^\s<>]+>\s+[<\"_])"
)
_OBO = re.compile(_COMMENTS + r"(?:format-version:|\[Term\])")
# Keys that only this format has, all of which its first record shows.
_JSON_KEYS: list[tuple[str, list[str]]] = [
    (
        "wikidata",
        [r'"type"\s*:\s*"(item|property|lexeme)"|"mainsnak"', r'"(labels|claims|lemmas)"\s*:\s*(\{|\[\])'],
    ),
    ("wikidata", [r'"entities"\s*:\s*\{\s*"([PQ]\d+|-1)"\s*:\s*\{']),
    ("kilt", [r'"wikipedia_title"\s*:', r'"text"\s*:\s*\[']),
    ("obographs", [r'"graphs"\s*:\s*\[\s*\{']),
    ("neo4j", [r'"type"\s*:\s*"node"|"identity"\s*:\s*\d', r'"properties"\s*:\s*\{']),
    ("neo4j", [r'"type"\s*:\s*"relationship"', r'"start"\s*:\s*\{']),
    ("rdf", [r'"@(context|id|graph)"\s*:']),
]


def format_of(path: Path, encoding: str | None) -> str | None:
    """A key of `FORMATS`, or `None` if the file shows no sign of any."""
    suffix = format_suffix(path)
    if tabular.is_parquet(path):
        header = ",".join(tabular.scan_parquet(path).collect_schema())
        return "neo4j" if neo4j_files.is_table(path, header) else "table"
    if suffix in tabular.EXCEL_SUFFIXES:
        return "table"
    head = dumps.head_of(path, encoding)
    # Turtle may begin with what looks like two tags.
    if suffix not in _TURTLE_SUFFIXES and (root := dumps.xml_root(head)):
        return "wikipedia" if root == "mediawiki" else "rdf" if root == "RDF" else None
    if unread.explain(unread.KNOWLEDGE_BASES, head, ""):
        return None
    if dumps.is_json(head):
        for kind, keys in _JSON_KEYS:
            if all(re.search(key, head) for key in keys):
                return kind
    elif geonames.layout_of(head):
        return "geonames"
    elif umls.layout_of(path.name, head):
        return "umls"
    elif _OBO.match(head):
        return "obo"
    elif _TURTLE.match(head):
        return "rdf"
    elif _BY_SUFFIX.get(suffix, "table") == "table" and neo4j_files.is_table(path, head):
        return "neo4j"
    return _BY_SUFFIX.get(suffix)


def refuse_unread_format(path: Path, encoding: str | None) -> None:
    """Raise if the file is in a well-known format that is not read."""
    if message := unread.explain(unread.KNOWLEDGE_BASES, dumps.head_of(path, encoding), format_suffix(path)):
        raise InputError(message, path=path)


def format_of_named_file(path: Path, encoding: str | None) -> str:
    """A file that the user names is taken for a table if it is nothing else, unless it is XML."""
    if known := format_of(path, encoding):
        return known
    refuse_unread_format(path, encoding)
    if root := dumps.xml_root(dumps.head_of(path, encoding)):
        message = f"XML with the root <{root}> is not a known format. Save it as RDF/XML, Turtle or a table."
        raise InputError(message, path=path)
    return "table"
