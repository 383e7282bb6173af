"""Turn the stanzas of an OBO ontology, from a flat file or from JSON, into entities, edges and relations."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ducklink.formats.kb import dumps
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.spill import Spill
from ducklink.formats.kb.synonyms import INEXACT, add_inexact_synonyms

PURL = "http://purl.obolibrary.org/obo/"

Stanza = defaultdict[str, list[str]]
"""The values of each of OBO's tags. Synonyms are under `exact_synonym` or else `synonym`."""
Stanzas = Iterator[tuple[str | None, Stanza]]
"""Each with its kind, such as `Term`. The header's is `None`."""

# The IRIs that have a usual short form, which is how corpora and other sources give them.
SHORT_FORMS = (
    (rf"^{re.escape(PURL)}([A-Za-z][A-Za-z0-9]*)_(\w+)$", "{}:{}"),
    (r"^https?://(?:id\.nlm\.nih\.gov|identifiers\.org)/mesh[/:](?:\d{4}/)?([CD]\d+)$", "MESH:{}"),
    (r"^https?://(?:linkedlifedata\.com/resource/umls/id/|identifiers\.org/umls[/:])(C\d+)$", "UMLS:{}"),
)
_SHORT_FORMS = [(re.compile(pattern), form) for pattern, form in SHORT_FORMS]
_PREFIXED_ID = re.compile(r"([A-Za-z][\w.-]*):([\w.-]+)")
_EXACT_MATCH = re.compile(r"(?:skos:|http://www\.w3\.org/2004/02/skos/core#)?exactMatch")


def short_id(iri: str) -> str:
    """`HP:0001250` for its IRI."""
    for pattern, form in _SHORT_FORMS:
        if match := pattern.match(iri):
            return form.format(*match.groups())
    return iri


def read_ontologies(
    paths: Sequence[Path],
    spill: Spill,
    options: SourceOptions,
    stanzas: Callable[[Path, str | None], Stanzas],
) -> None:
    """Add what `stanzas` finds in each file, given its encoding, to `spill`."""
    writer = _TermWriter(spill)
    for path in paths:
        with dumps.reading(path, spill, options) as advance:
            for kind, stanza in stanzas(path, options.encoding):
                writer.add(kind, stanza)
                advance(1)
    writer.finish()


class _TermWriter:
    def __init__(self, spill: Spill) -> None:
        self._spill = spill
        self._terms, self._edges = spill.buffer("entities"), spill.buffer("edges")
        self._relations = spill.buffer("relations")
        self._inexact = spill.new_parts(INEXACT)
        self._inexact_rows = self._inexact.buffer()
        self._replacements: dict[str, str] = {}
        self._set_header(Stanza(list))

    def add(self, kind: str | None, stanza: Stanza) -> None:
        if kind is None:
            self._set_header(stanza)
        elif kind == "Typedef":
            self._relations.add(stanza["id"][0], _first(stanza["name"]), _first(stanza["def"]))
        elif "true" in stanza["is_obsolete"]:
            self._spill.left_out("obsolete terms")
            if len(stanza["replaced_by"]) == 1:
                self._replacements |= dict.fromkeys(stanza["id"] + stanza["alt_id"], stanza["replaced_by"][0])
        else:
            self._add_term(stanza)

    def finish(self) -> None:
        for old, new in self._replacements.items():
            # A replacement may since have been replaced itself.
            for _ in range(10):
                new = self._replacements.get(new, new)
            self._terms.add(new, *[None] * 6, [old])
        self._relations.add("is_a", "is a", None)
        for rows in (self._terms, self._edges, self._relations, self._inexact_rows):
            rows.flush()
        add_inexact_synonyms(self._inexact.scan(), self._spill)

    def _set_header(self, header: Stanza) -> None:
        self._namespace = header["default-namespace"]
        self._idspaces = {words[0]: words[1] for words in map(str.split, header["idspace"]) if words[1:]}
        self._equivalent = tuple(f"{prefix}:" for prefix in header["treat-xrefs-as-equivalent"])

    def _add_term(self, term: Stanza) -> None:
        identifier = term["id"][0]
        same = [xref for xref in term["xref"] if xref.startswith(self._equivalent)] + term["equivalent_to"]
        edges = [(tag, parent) for tag in ("is_a", "instance_of") for parent in term[tag]]
        # An intersection's parts are `relation target`, or a bare parent.
        for words in map(str.split, term["relationship"] + term["intersection_of"]):
            edges.append((words[0], words[1]) if len(words) > 1 else ("is_a", words[0]))
        for words in map(str.split, term["property_value"] + term["relationship"]):
            if len(words) > 1 and _EXACT_MATCH.fullmatch(words[0]):
                same.append(short_id(words[1].strip('"')))
        self._terms.add(
            identifier,
            _first(term["name"]),
            _first(term["def"]),
            list(dict.fromkeys(term["exact_synonym"])),
            None,
            term["namespace"] or self._namespace,
            _first(term["uri"]) or self._uri(identifier),
            list(dict.fromkeys(term["alt_id"] + same)),
        )
        self._edges.extend((identifier, *edge) for edge in dict.fromkeys(edges))
        self._inexact_rows.extend((identifier, synonym) for synonym in term["synonym"])

    def _uri(self, identifier: str) -> str | None:
        if not (prefixed := _PREFIXED_ID.fullmatch(identifier)):
            return identifier if "://" in identifier else None
        return self._idspaces.get(prefixed[1], f"{PURL}{prefixed[1]}_") + prefixed[2]


def _first(values: list[str]) -> str | None:
    return values[0] if values else None
