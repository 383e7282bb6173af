"""The page's own routes. They pass the same gate as all others, but are no part of the public API."""

import asyncio
from pathlib import Path
from typing import Any

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response

from ducklink.errors import DucklinkError, InputError
from ducklink.formats.corpus.jsonl import JsonObject, checked, document_from_json
from ducklink.formats.json_text import decode_json
from ducklink.linker import Linker
from ducklink.records import Document
from ducklink.server.api import Count, Offset
from ducklink.server.messages import check_documents, json_response, read_text
from ducklink.server.review.corrections import ConflictError, CorrectionsFile, CorrectionsFileError, Entry
from ducklink.server.review.learning import has_learnt_from, learn
from ducklink.server.review.offers import Offers
from ducklink.server.service import service_of
from ducklink.server.settings import Settings

router = APIRouter(include_in_schema=False)


class Review:
    """What these routes share. `file` and `offers` are `None` unless the server was given them."""

    def __init__(self, settings: Settings) -> None:
        self.threads = settings.threads
        self.offers = Offers(settings.review, settings.reading, self.threads) if settings.review else None
        self.file = None if settings.corrections is None else CorrectionsFile(Path(settings.corrections))
        self.learning = asyncio.Lock()


class _Replacement(msgspec.Struct, forbid_unknown_fields=True):
    revisions: list[str]
    documents: list[dict[str, Any]]


@router.get("/setup")
async def setup(request: Request) -> Response:
    """The linker that is served, and what the page can do with it."""
    review, linker = _review(request), await service_of(request).linker()
    served = {"name": linker.path.name, "entities": len(linker), "method": linker.method}
    file = review.file and review.file.path.name
    return json_response(served | {"corrections": file, "review": review.offers is not None})


@router.get("/review")
async def offers(request: Request, limit: Count = 20, offset: Offset = 0) -> Response:
    """The mentions most worth labelling. Their order changes with the linker's `version`."""
    if (offers := _review(request).offers) is None:
        raise HTTPException(404, "There is nothing to review. Start the server with --review FILE.")
    linker = await service_of(request).linker()
    part, total = await offers.part(linker, offset, limit)
    return json_response({"version": linker.version, "total": total, "offers": part})


@router.get("/corrections")
async def corrections(request: Request) -> Response:
    """The documents of the file, each with its `revision`."""
    file, linker = _file(request), await service_of(request).linker()
    return await asyncio.to_thread(lambda: json_response([_shown(linker, e) for e in file.entries()]))


@router.post("/corrections")
async def replace(request: Request) -> Response:
    """Put `documents` in place of those with these `revisions`. The answer comes once they are on disk."""
    file, linker = _file(request), await service_of(request).linker()
    change = checked(decode_json(await read_text(request)), _Replacement, "Send revisions and documents.")
    documents = [document_from_json(record) for record in change.documents]
    check_documents(documents)
    if any(document.mentions is None for document in documents):
        raise InputError("A document has no `mentions`. List its decisions there.")
    is_learning = _review(request).learning.locked()
    records = [
        record
        for record, document in zip(change.documents, documents, strict=True)
        if document.mentions or not document.partial or is_learning or has_learnt_from(linker, document.text)
    ]
    try:
        entries = await asyncio.to_thread(file.replace, set(change.revisions), records)
    except ConflictError as error:
        raise HTTPException(409, str(error)) from None
    except CorrectionsFileError as error:
        raise HTTPException(500, str(error)) from None
    return json_response([_shown(linker, entry) for entry in entries])


@router.post("/learn")
async def train(request: Request) -> Response:
    """Train on the file, and say what changed in its texts, the review corpus and an array of more texts."""
    review, file = _review(request), _file(request)
    texts = checked(decode_json(await read_text(request) or "[]"), list[str], "Send an array of texts.")
    others = [*map(Document, texts)]
    check_documents(others)
    others += review.offers.corpus if review.offers else []
    if review.learning.locked():
        raise HTTPException(409, "The linker is learning already. Try again when it has finished.")
    async with review.learning:
        linker = await service_of(request).linker()
        try:
            return json_response(await asyncio.to_thread(learn, linker, file, others, review.threads))
        except InputError:
            raise
        except DucklinkError as error:
            raise HTTPException(409, str(error)) from None


def _review(request: Request) -> Review:
    return request.app.state.review


def _file(request: Request) -> CorrectionsFile:
    if (file := _review(request).file) is None:
        raise HTTPException(404, "This server writes nothing. Start it with --corrections FILE.")
    return file


def _shown(linker: Linker, entry: Entry) -> JsonObject:
    """A line as the page reads it. In one that was written elsewhere, labels are made strings and named."""
    document, mentions = entry.document, []
    for mention, fields in zip(document.mentions or (), entry.record.get("mentions") or (), strict=True):
        shown = {key: value for key, value in fields.items() if key != "entity"}
        shown["text"] = document.text[mention.start : mention.end]
        if mention.gold is not None:
            shown["entity"] = mention.gold if len(mention.gold) > 1 else next(iter(mention.gold), None)
        if mention.gold and not shown.get("name") and (id := linker.resolve(mention.gold[:1])[0]):
            shown["name"] = linker.entity(id).name
        mentions.append(shown)
    partial = document.partial or document.mentions is None
    return {"revision": entry.revision, "text": document.text, "partial": partial, "mentions": mentions}
