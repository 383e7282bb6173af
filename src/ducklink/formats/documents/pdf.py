"""The text layer of a PDF, a page at a time."""

import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress

import pypdfium2 as pdfium

from ducklink.errors import InputError

_MAX_STREAM_BYTES = 256 << 20
_STEP_BYTES = 1 << 14
_FULL_SHARE, _NARROWEST_COLUMN = 0.7, 20
_STREAM = re.compile(rb">>\s*stream\r?\n")
_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
# PDFium joins the lines around a hyphen that ends one, and leaves this mark for the hyphen.
_LINE_END_HYPHEN = re.compile("[\x02\ufffe](.?)")
_PDFIUM = threading.Lock()
"""No two threads may call PDFium at once, even for different files."""


def blocks(content: bytes, _encoding: str | None) -> Iterator[str | None]:
    """The text of each page, or `None` for a page that is only a picture."""
    _refuse_bomb(content)
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(content)) as document:
            for page in document:
                with closing(page):
                    yield _text_of(page)
    except pdfium.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise InputError("This PDF is encrypted. Save a copy without its password.") from None
        raise InputError("This is not a whole PDF. Export or copy it again.") from None


def _text_of(page: pdfium.PdfPage) -> str | None:
    text = page.get_textpage().get_text_bounded()
    if not text.strip() and any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
        return None
    # "Oak-mere" was one word, and "Rolls-Royce" has a hyphen of its own.
    text = _LINE_END_HYPHEN.sub(lambda mark: mark[1] if mark[1].islower() else f"-{mark[1]}", text)
    return _unwrapped([" ".join(line.split()) for line in text.splitlines()] or [""])


def _unwrapped(lines: list[str]) -> str:
    """A line that fills its column runs on, perhaps within a name. A short one, such as a heading, ends."""
    column = sorted(map(len, lines))[len(lines) * 3 // 4]
    full = max(_FULL_SHARE * column, _NARROWEST_COLUMN)
    return "".join(line + (" " if len(line) >= full else "\n") for line in lines)


def _refuse_bomb(content: bytes) -> None:
    """PDFium inflates a page whole, and has no limit to set. Pictures it leaves packed."""
    end = 0
    while stream := _STREAM.search(content, end):
        is_picture = re.search(rb"/Subtype\s*/Image", content[end : stream.start()].rpartition(b" obj")[2])
        end = content.find(b"endstream", stream.end()) % (len(content) + 1)
        if not is_picture and _is_too_large(content[stream.end() : end]):
            raise InputError(
                f"A part of this PDF unpacks to more than the limit of {_MAX_STREAM_BYTES >> 20} MB. "
                "Save it as text."
            )


def _is_too_large(packed: bytes) -> bool:
    inflater, size = zlib.decompressobj(), 0
    with suppress(zlib.error):  # It is packed in another way, or not at all.
        for start in range(0, len(packed), _STEP_BYTES):
            size += len(inflater.decompress(packed[start : start + _STEP_BYTES]))
            if inflater.eof or size > _MAX_STREAM_BYTES:
                break
    return size > _MAX_STREAM_BYTES
