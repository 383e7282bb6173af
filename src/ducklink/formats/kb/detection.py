"""The formats of knowledge bases, and how each is recognised: by its content where that tells.

To add a format, write a module of its name with `read(paths, spill, options)`, and here list it in `FORMATS`
and recognise it in `format_of`.
"""

import re
from pathlib import Path

from ducklink.errors import InputError
from ducklink.formats import tabular
from ducklink.formats.files import format_suffix
from ducklink.formats.kb import dumps, geonames

FORMATS = {
    "table": "table",
    "wikidata": "Wikidata JSON",
    "wikipedia": "Wikipedia XML",
    "kilt": "KILT",
    "rdf": "RDF",
    "obo": "OBO",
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
_JSON = re.compile(r"[\s\[]*\{")
# Keys that only this format has, all of which its first record shows.
_JSON_KEYS: dict[str, list[str]] = {
    "wikidata": [
        r'"type"\s*:\s*"(item|property|lexeme)"|"mainsnak"',
        r'"(labels|claims|lemmas)"\s*:\s*(\{|\[\])',
    ],
    "kilt": [r'"wikipedia_title"\s*:', r'"text"\s*:\s*\['],
    "rdf": [r'"@(context|id|graph)"\s*:'],
}


def format_of(path: Path, encoding: str | None) -> str | None:
    """A key of `FORMATS`, or `None` if the file shows no sign of any."""
    if tabular.is_parquet(path) or format_suffix(path) in tabular.EXCEL_SUFFIXES:
        return "table"
    head = dumps.head_of(path, encoding)
    # Turtle may begin with what looks like two tags.
    if format_suffix(path) not in _TURTLE_SUFFIXES and (root := dumps.xml_root(head)):
        return "wikipedia" if root == "mediawiki" else "rdf" if root == "RDF" else None
    if _JSON.match(head):
        for kind, keys in _JSON_KEYS.items():
            if all(re.search(key, head) for key in keys):
                return kind
    elif geonames.layout_of(head):
        return "geonames"
    elif _OBO.match(head):
        return "obo"
    elif _TURTLE.match(head):
        return "rdf"
    return _BY_SUFFIX.get(format_suffix(path))


def format_of_named_file(path: Path, encoding: str | None) -> str:
    """A file that the user names is taken for a table if it is nothing else, unless it is XML."""
    if known := format_of(path, encoding):
        return known
    if root := dumps.xml_root(dumps.head_of(path, encoding)):
        message = f"XML with the root <{root}> is not a known format. Save it as RDF/XML, Turtle or a table."
        raise InputError(message, path=path)
    return "table"
