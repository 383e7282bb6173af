"""OBO flat files. Only the tags that linking needs are parsed, so a flaw in any other does no harm."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ducklink.errors import InputError
from ducklink.formats.files import open_text
from ducklink.formats.kb import dumps
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.spill import RowBuffer, Spill

PURL = "http://purl.obolibrary.org/obo/"

_Stanza = defaultdict[str, list[str]]

_QUOTED_TAGS = frozenset(
    {"def", "synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym"}
)
_SYNONYM_TAGS = sorted(_QUOTED_TAGS - {"def"}, reverse=True)
_PLAIN_TAGS = frozenset(
    {"id", "name", "namespace", "alt_id", "is_a", "instance_of", "relationship", "intersection_of"}
    | {"is_obsolete", "replaced_by", "default-namespace"}
)
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"')
# A value ends at its comment, or at modifiers such as {source="x"}. Names of chemicals hold braces too.
_AFTER_VALUE = re.compile(r"\s(?:!|\{[\w:./#-]+=)")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED_SPACE = {"n": " ", "t": " ", "W": " "}
_PREFIXED_ID = re.compile(r"([A-Za-z]\w*):(\w+)")


def read(paths: Sequence[Path], spill: Spill, options: SourceOptions) -> None:
    """Add the terms, their edges and the relations to `spill`."""
    with (
        spill.buffer("entities") as terms,
        spill.buffer("edges") as edges,
        spill.buffer("relations") as relations,
    ):
        for path in paths:
            default_namespace: list[str] = []
            with dumps.reading(path, spill, options) as advance:
                for kind, stanza in _stanzas(path, options.encoding):
                    advance(1)
                    if kind is None:
                        default_namespace = stanza["default-namespace"]
                    elif kind == "Typedef":
                        relations.add(stanza["id"][0], _first(stanza["name"]), _first(stanza["def"]))
                    elif "true" in stanza["is_obsolete"]:
                        spill.left_out("obsolete terms")
                        if len(stanza["replaced_by"]) == 1:
                            terms.add(stanza["replaced_by"][0], *[None] * 6, stanza["id"] + stanza["alt_id"])
                    else:
                        _add_term(stanza, stanza["namespace"] or default_namespace, terms, edges)
        relations.add("is_a", "is a", None)


def _add_term(term: _Stanza, namespaces: list[str], terms: RowBuffer, edges: RowBuffer) -> None:
    identifier = term["id"][0]
    prefixed = _PREFIXED_ID.fullmatch(identifier)
    uri = f"{PURL}{prefixed[1]}_{prefixed[2]}" if prefixed else identifier if "://" in identifier else None
    synonyms = list(dict.fromkeys(synonym for tag in _SYNONYM_TAGS for synonym in term[tag]))
    terms.add(
        identifier, _first(term["name"]), _first(term["def"]), synonyms, None, namespaces, uri, term["alt_id"]
    )
    pairs = [(tag, parent) for tag in ("is_a", "instance_of") for parent in term[tag]]
    # An intersection's parts are `relation target`, or a bare parent.
    for words in map(str.split, term["relationship"] + term["intersection_of"]):
        pairs.append((words[0], words[1]) if len(words) > 1 else ("is_a", words[0]))
    edges.extend((identifier, *pair) for pair in dict.fromkeys(pairs))


def _stanzas(path: Path, encoding: str | None) -> Iterator[tuple[str | None, _Stanza]]:
    """The header, whose kind is `None`, then each stanza."""
    kind, stanza, start = None, _Stanza(list), 1
    with open_text(path, encoding) as stream:
        for number, whole_line in enumerate(stream, 1):
            line = whole_line.strip()
            if line.startswith("[") and line.endswith("]"):
                yield _checked(kind, stanza, path, start)
                kind, stanza, start = line[1:-1], _Stanza(list), number
            elif line and not line.startswith("!") and not _add_line(line, stanza):
                if not whole_line.endswith(("\n", "\r")):
                    raise dumps.truncated(path, "it ends within a line", number)
                message = 'Expected `tag: value`, with a definition or synonym in "quotes". Repair the line.'
                raise InputError(message, path=path, line=number)
    yield _checked(kind, stanza, path, start)


def _add_line(line: str, stanza: _Stanza) -> bool:
    """Whether the line is well formed."""
    tag, colon, value = line.partition(":")
    if tag in _QUOTED_TAGS:
        if not (quoted := _QUOTED.match(value.lstrip())):
            return False
        value = quoted[1]
    elif tag in _PLAIN_TAGS:
        value = _AFTER_VALUE.split(value, maxsplit=1)[0]
    else:
        return bool(colon)
    if "\\" in value:
        value = _ESCAPE.sub(lambda escape: _ESCAPED_SPACE.get(escape[1], escape[1]), value)
    if value := value.strip():
        stanza[tag].append(value)
    return bool(colon)


def _checked(kind: str | None, stanza: _Stanza, path: Path, line: int) -> tuple[str | None, _Stanza]:
    if kind is not None and len(stanza["id"]) != 1:
        message = f"This [{kind}] has {len(stanza['id'])} ids. Give each stanza one `id:` line."
        raise InputError(message, path=path, line=line)
    return kind, stanza


def _first(values: list[str]) -> str | None:
    return values[0] if values else None
