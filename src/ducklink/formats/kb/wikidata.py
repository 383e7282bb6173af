"""Wikidata's JSON dumps, one entity a line, and the single entities that its API returns."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from ducklink.errors import InputError
from ducklink.formats.json_text import TOO_DEEP
from ducklink.formats.kb import dumps
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.spill import RowBuffer, Spill
from ducklink.formats.kb.titles import page_id
from ducklink.formats.kb.wiki_languages import label_codes, wikipedia_of

ENTITY_IRI = "http://www.wikidata.org/entity/"
LITERAL = "(value)"
"""The object of a claim about a date, a number or a text. That an entity has one still tells its kind."""

WIKIMEDIA_PAGES = frozenset(
    {"Q4167410", "Q22808320", "Q61996773", "Q66480449"}  # disambiguation pages
    | {"Q4167836", "Q15407973", "Q15647814", "Q20010800", "Q23894233", "Q24046192"}  # categories
    | {"Q56428020", "Q59541917", "Q59542487"}  # more categories
    | {"Q11266439", "Q11753321", "Q19887878", "Q15184295"}  # templates and modules
    | {"Q4663903", "Q14204246"}  # portals and project pages
)
"""The classes of items that stand for a page of a wiki, and not for a thing."""

_INSTANCE_OF, _SUBCLASS_OF = "P31", "P279"
_API_RESPONSE = re.compile(rb'\{\s*"(entities|success|warnings|normalized)"')

# The structs name only what is used, so the parser skips the rest, most of a dump, without building it.
# Wikibase writes an empty object as an empty list.
_Empty = list[None]


class _Value(msgspec.Struct, gc=False, rename="kebab"):
    id: str | None = None
    entity_type: str | None = None
    numeric_id: int | None = None


class _DataValue(msgspec.Struct, gc=False):
    value: _Value | str


class _Snak(msgspec.Struct, gc=False):
    snaktype: str = "value"
    datatype: str | None = None
    datavalue: _DataValue | None = None


class _Claim(msgspec.Struct, gc=False):
    mainsnak: _Snak
    rank: str = "normal"


class _Term(msgspec.Struct, gc=False):
    value: str


class _Sitelink(msgspec.Struct, gc=False):
    title: str | None = None


class _Answer(msgspec.Struct, gc=False):
    missing: str | bool | None = None


def _entity_type(language: str) -> Any:
    """The struct of an entity, whose terms are in `language`, its parent, or the one for all languages."""
    names = {f"in_{at}": code for at, code in enumerate(label_codes(language))}

    def by_language(kind: Any) -> Any:
        fields = [(name, kind | None, None) for name in names]
        return msgspec.defstruct("ByLanguage", fields, rename=names, gc=False) | _Empty

    fields: list[Any] = [
        ("id", str),
        ("type", str),
        ("redirects", dict[str, str], {}),
        ("datatype", str | None, None),
        ("labels", by_language(_Term), []),
        ("descriptions", by_language(_Term), []),
        ("aliases", by_language(list[_Term]), []),
        ("claims", dict[str, list[_Claim]] | _Empty, []),
        ("sitelinks", dict[str, msgspec.Raw] | _Empty, []),
    ]
    return msgspec.defstruct("Entity", fields, gc=False)


def read(paths: Sequence[Path], spill: Spill, options: SourceOptions) -> None:
    """Add the items and their claims to `spill`, and the properties as relations."""
    language = options.language or "en"
    site = f"{wikipedia_of(language).replace('-', '_')}wiki"
    with (
        spill.buffer("entities") as items,
        spill.buffer("edges") as edges,
        spill.buffer("relations") as relations,
    ):
        for path in paths:
            with dumps.reading(path, spill, options) as advance:
                for entity in _entities(path, _entity_type(language), options.encoding, spill):
                    advance(1)
                    if entity.type == "item":
                        title = _article(entity, site)
                        if title is None and options.sitelinked:
                            spill.left_out(f"items that have no article in {site}")
                            if options.classes:  # It may be a class between the wanted one and an instance.
                                edges.extend(_edges_of(entity, _SUBCLASS_OF))
                        else:
                            _add_item(entity, title, items, edges, spill)
                    elif entity.type != "property":
                        spill.left_out(f"entities of the type {entity.type}")
                    elif entity.datatype == "external-id":
                        spill.left_out("properties that are external identifiers")
                    else:
                        relations.add(entity.id, _first(entity.labels), _first(entity.descriptions))


def _entities(path: Path, kind: Any, encoding: str | None, spill: Spill) -> Iterator[Any]:
    numbered = enumerate(dumps.byte_lines(path, encoding), 1)
    lines = ((number, line) for number, line in numbered if not line.isspace())
    top = [next(lines)]
    is_array = top[0][1].strip() == b"["
    if is_array:
        top += [next(lines, (2, b""))]
    first = top[-1][1].strip()
    if not is_array and _API_RESPONSE.match(first) and first.endswith(b"}"):
        for _, response in chain(top, lines):
            yield from _whole_document(response, kind, path, spill)
        return
    if first == b"{" or first.startswith(b"[") or _API_RESPONSE.match(first):
        yield from _whole_document(b"".join(line for _, line in chain(top, lines)), kind, path, spill)
        return
    decoder = msgspec.json.Decoder(kind)
    number, is_open = 1, is_array
    for number, line in chain(top[is_array:], lines):
        if len(line) < 8 and line.strip() in (b"[", b"]"):
            is_open = b"[" in line
        else:
            yield dumps.decode_line(decoder, line, path, number)
    if is_open:
        raise dumps.truncated(path, "the closing ] is missing", number)


def _whole_document(content: bytes, kind: Any, path: Path, spill: Spill) -> list[Any]:
    """An entity, a list of them, or `{"entities": {...}}`, laid out in any way."""
    try:
        if content.lstrip().startswith(b"["):
            return msgspec.json.decode(content, type=list[kind])
        fields = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
        if "entities" in fields:
            answers = msgspec.json.decode(fields["entities"], type=dict[str, msgspec.Raw]).values()
            found = [raw for raw in answers if msgspec.json.decode(raw, type=_Answer).missing is None]
            spill.left_out("ids and titles that Wikidata does not have", len(answers) - len(found))
            return [msgspec.json.decode(raw, type=kind) for raw in found]
        return [msgspec.json.decode(content, type=kind)]
    except RecursionError:
        raise InputError(TOO_DEEP, path=path) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"This is not whole Wikidata JSON ({error}). Download it again.", path=path
        ) from None


def _add_item(item: Any, title: str | None, items: RowBuffer, edges: RowBuffer, spill: Spill) -> None:
    types = [target for _, _, target in _edges_of(item, _INSTANCE_OF) if target != LITERAL]
    if not WIKIMEDIA_PAGES.isdisjoint(types):
        spill.left_out("items for disambiguation pages, categories and templates")
        return
    name, *aliases = [term.value for term in _present(item.labels)] or [title]
    aliases += [term.value for terms in _present(item.aliases) for term in terms]
    items.add(
        item.id,
        name,
        _first(item.descriptions),
        [alias for alias in dict.fromkeys(aliases) if alias != name],
        float(len(item.sitelinks)),
        types,
        ENTITY_IRI + item.id,
        [other for other in (title and page_id(title), item.redirects.get("from")) if other],
    )
    edges.extend(_edges(item.id, item.claims or {}))


def _edges_of(item: Any, relation: str) -> dict[tuple[str, str, str], None]:
    return _edges(item.id, {relation: (item.claims or {}).get(relation, [])})


def _edges(subject: str, claims: dict[str, list[_Claim]]) -> dict[tuple[str, str, str], None]:
    """Distinct and in order."""
    edges: dict[tuple[str, str, str], None] = {}
    for relation, statements in claims.items():
        for claim in statements:
            snak = claim.mainsnak
            if snak.datatype == "external-id":
                break
            if claim.rank != "deprecated" and snak.snaktype != "novalue":
                value = snak.datavalue and snak.datavalue.value
                target = (value.id or _numbered(value)) if type(value) is _Value else LITERAL
                edges[subject, relation, target] = None
    return edges


def _numbered(value: _Value) -> str:
    """Older dumps give only an entity's number."""
    if value.numeric_id is None:
        return LITERAL
    return f"{'P' if value.entity_type == 'property' else 'Q'}{value.numeric_id}"


def _article(item: Any, site: str) -> str | None:
    return msgspec.json.decode(item.sitelinks[site], type=_Sitelink).title if site in item.sitelinks else None


def _present(by_language: Any) -> list[Any]:
    return [] if by_language == [] else [terms for terms in msgspec.structs.astuple(by_language) if terms]


def _first(by_language: Any) -> str | None:
    return next((term.value for term in _present(by_language)), None)
