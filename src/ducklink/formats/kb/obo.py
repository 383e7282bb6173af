"""OBO flat files. Only the tags that linking needs are parsed, so a flaw in any other does no harm."""

import re
from collections.abc import Sequence
from pathlib import Path

from ducklink.errors import InputError
from ducklink.formats.files import open_text
from ducklink.formats.kb import dumps
from ducklink.formats.kb.obo_terms import Stanza, Stanzas, read_ontologies
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.spill import Spill

_QUOTED_TAGS = {
    "def": "def",
    "exact_synonym": "exact_synonym",
    **dict.fromkeys(("synonym", "narrow_synonym", "broad_synonym", "related_synonym"), "synonym"),
}
_PLAIN_TAGS = frozenset(
    {"id", "name", "namespace", "alt_id", "is_a", "instance_of", "relationship", "intersection_of"}
    | {"is_obsolete", "replaced_by", "equivalent_to", "property_value"}
    | {"default-namespace", "idspace", "treat-xrefs-as-equivalent"}
)
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"')
# A value ends at its comment, or at modifiers such as {source="x"}. Names of chemicals hold braces too.
_AFTER_VALUE = re.compile(r"\s(?:!|\{[\w:./#-]+=)")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED_SPACE = {"n": " ", "t": " ", "W": " "}
# How Mondo and the ontologies that follow it mark a cross-reference to the very same thing.
_EQUIVALENT = re.compile(r'source="\w+:equivalentTo"')


def read(paths: Sequence[Path], spill: Spill, options: SourceOptions) -> None:
    """Add the terms, their edges and the relations to `spill`."""
    read_ontologies(paths, spill, options, _stanzas)


def _stanzas(path: Path, encoding: str | None) -> Stanzas:
    """The header, whose kind is `None`, then each stanza."""
    kind, stanza, start = None, Stanza(list), 1
    with open_text(path, encoding) as stream:
        for number, whole_line in enumerate(stream, 1):
            line = whole_line.strip()
            if line.startswith("[") and line.endswith("]"):
                yield _checked(kind, stanza, path, start)
                kind, stanza, start = line[1:-1], Stanza(list), number
            elif line and not line.startswith("!") and not _add_line(line, stanza):
                if not whole_line.endswith(("\n", "\r")):
                    raise dumps.truncated(path, "it ends within a line", number)
                message = 'Expected `tag: value`, with a definition or synonym in "quotes". Repair the line.'
                raise InputError(message, path=path, line=number)
    yield _checked(kind, stanza, path, start)


def _add_line(line: str, stanza: Stanza) -> bool:
    """Whether the line is well formed."""
    tag, colon, value = line.partition(":")
    if tag in _QUOTED_TAGS:
        if not (quoted := _QUOTED.match(value.lstrip())):
            return False
        is_exact = tag == "synonym" and quoted.string[quoted.end() :].lstrip().startswith("EXACT")
        tag, value = "exact_synonym" if is_exact else _QUOTED_TAGS[tag], quoted[1]
    elif tag == "xref":
        tag, value = "equivalent_to" if _EQUIVALENT.search(value) else tag, value.lstrip().partition(" ")[0]
    elif tag in _PLAIN_TAGS:
        value = _AFTER_VALUE.split(value, maxsplit=1)[0]
    else:
        return bool(colon)
    if "\\" in value:
        value = _ESCAPE.sub(lambda escape: _ESCAPED_SPACE.get(escape[1], escape[1]), value)
    if value := value.strip():
        stanza[tag].append(value)
    return bool(colon)


def _checked(kind: str | None, stanza: Stanza, path: Path, line: int) -> tuple[str | None, Stanza]:
    if kind is not None and len(stanza["id"]) != 1:
        message = f"This [{kind}] has {len(stanza['id'])} ids. Give each stanza one `id:` line."
        raise InputError(message, path=path, line=line)
    return kind, stanza
