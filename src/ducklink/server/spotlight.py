"""DBpedia Spotlight's `/rest/annotate`."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Request, Response
from lxml import etree

from ducklink.errors import InputError
from ducklink.formats.corpus.jsonl import checked
from ducklink.inspection.portraits import in_degree
from ducklink.linker import Linker
from ducklink.pipeline import LinkOptions
from ducklink.records import Document, Entity, Link
from ducklink.server import shapes
from ducklink.server.messages import html_response, json_response, read_fields
from ducklink.server.nif import turtle_response
from ducklink.server.service import service_of
from ducklink.server.taxonomy import Taxonomy, taxonomy_of

router = APIRouter(tags=["DBpedia Spotlight"])

_JSON, _HTML, _TURTLE = "application/json", "text/html", "text/turtle"
_XML = ("text/xml", "application/xml")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class _Parameters(msgspec.Struct):
    text: Annotated[str, msgspec.Meta(min_length=1)]
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1, description="The lowest score to list.")] = 0.5
    support: Annotated[int, msgspec.Meta(description="The fewest edges that must lead to an entity.")] = 0
    types: Annotated[str, msgspec.Meta(description="The KB's types, joined by commas.")] = ""
    policy: Literal["whitelist", "blacklist"] = "whitelist"
    offsets: Literal["code-points", "utf-16"] = "code-points"


_FIELDS = msgspec.json.schema(_Parameters)["$defs"]["_Parameters"]["properties"]


@dataclass
class _Resource:
    link: Link
    entity: Entity
    support: int


@router.get("/rest/annotate", openapi_extra=shapes.query(_FIELDS, ["text"]), operation_id="annotate_by_get")
@router.post("/rest/annotate", openapi_extra=shapes.form(_FIELDS, ["text"]), operation_id="annotate")
async def annotate(request: Request) -> Response:
    """Find and link the mentions in a text. `Accept` chooses JSON, XML, HTML or Turtle."""
    fields, service = await read_fields(request), service_of(request)
    if fields.get("url") or fields.get("sparql"):
        raise InputError("This server fetches no url and runs no sparql. Send the text, and filter by types.")
    parameters = checked(
        {name: value for name, value in fields.items() if value}, _Parameters, "Correct the field."
    )
    linker = await service.linker()
    [links] = await service.link(linker, [Document(parameters.text)], LinkOptions(top_k=2))
    types = _types(await taxonomy_of(linker), parameters.types) if parameters.types else set()
    kind = _preferred(request.headers.get("accept", ""))
    return await asyncio.to_thread(
        lambda: _answer(linker, parameters, [*_filtered(linker, parameters, types, links)], kind)
    )


def _types(taxonomy: Taxonomy, listed: str) -> set[str]:
    """With their subclasses. Spotlight's clients write the KB's type Place as DBpedia:Place."""
    types: set[str] = set()
    for name in filter(None, map(str.strip, listed.split(","))):
        if not (within := taxonomy.within(name) or taxonomy.within(name.partition(":")[2])):
            raise InputError(f"No entity has the type {name!r}. Give a value of the KB's types column.")
        types |= within
    return types


def _preferred(accept: str) -> str:
    """The known media type of highest quality, or JSON."""
    qualities: dict[str, float] = {}
    for offer in accept.lower().split(","):
        quality = re.search(r";\s*q=(\d(?:\.\d*)?)", offer)
        qualities[offer.partition(";")[0].strip()] = float(quality[1]) if quality else 1
    known = [
        kind for kind, quality in qualities.items() if kind in (_JSON, _HTML, _TURTLE, *_XML) and quality
    ]
    return max(known, key=qualities.__getitem__, default=_JSON)


def _answer(linker: Linker, parameters: _Parameters, resources: Sequence[_Resource], kind: str) -> Response:
    if kind == _TURTLE:
        return turtle_response(
            linker, [Document(parameters.text)], [[found.link for found in resources]], kind
        )
    if kind == _HTML:
        return html_response("annotated.html", text=parameters.text, resources=resources)
    annotation = {
        "text": parameters.text,
        "confidence": str(parameters.confidence),
        "support": str(parameters.support),
    }
    annotation |= {"types": parameters.types, "sparql": "", "policy": parameters.policy}
    described = list(_described(parameters, resources))
    if kind in _XML:
        return Response(_as_xml(annotation, described), media_type=f"{kind}; charset=utf-8")
    listed = {"Resources": list(map(_as_attributes, described))} if described else {}
    return json_response({**_as_attributes(annotation), **listed})


def _filtered(
    linker: Linker, parameters: _Parameters, types: set[str], links: Sequence[Link]
) -> Iterator[_Resource]:
    for link in links:
        if link.entity is not None and link.score >= parameters.confidence:
            entity, support = (
                linker.entity(link.entity),
                in_degree(linker.store, linker.store.row(link.entity)),
            )
            typed = not types or types.isdisjoint(entity.types) == (parameters.policy == "blacklist")
            if typed and support >= parameters.support:
                yield _Resource(link, entity, support)


def _described(parameters: _Parameters, resources: Sequence[_Resource]) -> Iterator[dict[str, str]]:
    """Every value is a string, as in Spotlight."""
    position = offset = 0
    for found in resources:
        link, passed = found.link, parameters.text[position : found.link.start]
        offset += len(passed.encode("utf-16-le")) // 2 if parameters.offsets == "utf-16" else len(passed)
        position = link.start
        second = link.alternatives[1].score if len(link.alternatives) > 1 else 0.0
        yield {
            "URI": found.entity.uri,
            "support": str(found.support),
            "types": ",".join(found.entity.types),
            "surfaceForm": link.text,
            "offset": str(offset),
            "similarityScore": str(link.score),
            "percentageOfSecondRank": str(second / link.score if second else 0.0),
        }


def _as_attributes(attributes: dict[str, str]) -> dict[str, str]:
    return {f"@{name}": value for name, value in attributes.items()}


def _as_xml(annotation: dict[str, str], resources: Sequence[dict[str, str]]) -> bytes:
    def writable(attributes: dict[str, str]) -> dict[str, str]:
        # XML cannot hold these characters even escaped. One for one, so that offsets hold.
        return {name: _NOT_IN_XML.sub("\ufffd", value) for name, value in attributes.items()}

    root = etree.Element("Annotation", writable(annotation))
    if resources:
        listed = etree.SubElement(root, "Resources")
        for resource in resources:
            etree.SubElement(listed, "Resource", writable(resource))
    return etree.tostring(root, encoding="utf-8", xml_declaration=True)
