"""From a file of any of these formats to its text, with a blank line between blocks.

Each format has a module of its name with `blocks(content, encoding)`, imported only when it is needed.
"""

import re
import unicodedata
from collections.abc import Generator, Iterable
from contextlib import closing
from importlib import import_module
from typing import IO

from ducklink._core import progress
from ducklink.errors import DucklinkError, InputError, require_extra

_LIBRARIES = {"html": ["w3lib"], "markdown": ["pyromark", "w3lib"], "pdf": ["pypdfium2"], "docx": ["docx"]}
_MAX_MEGABYTES = {"html": 64, "markdown": 64, "pdf": 512, "docx": 512}
_MAX_CHARACTERS = 50_000_000
# Soft hyphens, zero-width spaces and control characters would split a name, and ligatures disguise it.
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1f\xad\u200b\u2060\ufeff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_OCR = "Add a text layer with OCR, as `ocrmypdf` does."


class NoTextError(InputError):
    """A document whose text cannot be had. It need not stop the others."""


def extract_text(stream: IO[bytes], form: str, source: str, encoding: str | None) -> str:
    """The text of the file `source`, whose format is `form`: html, markdown, pdf or docx."""
    try:
        require_extra("documents", *_LIBRARIES[form])
        limit = _MAX_MEGABYTES[form]
        if len(content := stream.read((limit << 20) + 1)) > limit << 20:
            raise InputError(f"It is over the limit of {limit} MB for its format. Split it.")
        module = import_module(f"ducklink.formats.documents.{form}")
        blocks: Generator[str | None, None, None] = module.blocks(content, encoding)
        with closing(blocks):
            texts, scanned = _collected(blocks)
    except DucklinkError as error:
        raise NoTextError(str(error).removeprefix(f"{source}: "), path=source) from error
    if scanned and not texts:
        raise NoTextError(f"This PDF is scanned: its pages are pictures, with no text. {_OCR}", path=source)
    if scanned:
        progress.warn(f"{source}: Left out {progress.counted(scanned, 'scanned pages')}. {_OCR}")
    elif not texts and form == "pdf":
        raise NoTextError(f"This PDF has no text, so it is blank or scanned. {_OCR}", path=source)
    elif not texts:
        progress.warn(f"{source}: It has no text. Scripts, styles and code blocks do not count.")
    text = _UNSEEN.sub("", "\n\n".join(texts))
    return _LIGATURE.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), text)


def _collected(blocks: Iterable[str | None]) -> tuple[list[str], int]:
    """The blocks that hold text, and how many are pictures."""
    texts, pictures, size = [], 0, 0
    for block in blocks:
        if block is None:
            pictures += 1
        elif text := block.strip():
            texts.append(text)
            if (size := size + len(text)) > _MAX_CHARACTERS:
                raise InputError(f"Its text is over the limit of {_MAX_CHARACTERS:,} characters. Split it.")
    return texts, pictures
