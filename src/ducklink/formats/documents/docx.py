"""The text of a Word file: its body, tables and text boxes, then its notes, headers and footers."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE as RELATIONSHIPS
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from lxml import etree

from ducklink.errors import InputError
from ducklink.formats.archives import refuse_zip_bomb

_MAX_XML_BYTES = 128 << 20
# An encrypted file is not a zip archive, but a container of the kind that Word 97 wrote.
_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"
_OTHER_PARTS = (RELATIONSHIPS.FOOTNOTES, RELATIONSHIPS.ENDNOTES, RELATIONSHIPS.HEADER, RELATIONSHIPS.FOOTER)
_PARAGRAPH, _RUN, _TEXT, _VALUE = qn("w:p"), qn("w:r"), qn("w:t"), qn("w:val")
_CHARACTERS = {
    qn("w:tab"): "\t",
    qn("w:ptab"): "\t",
    qn("w:br"): "\n",
    qn("w:cr"): "\n",
    qn("w:noBreakHyphen"): "-",
}
# Tracked deletions, tab stops, ruby, and the second copy of a text box that is kept for old programs.
_NOT_TEXT = (qn("w:del"), qn("w:moveFrom"), qn("w:tabs"), qn("w:rt"), "{*}Fallback")
_CODE_STYLES = frozenset({"Code", "CodeBlock", "SourceCode", "HTMLPreformatted", "PreformattedText"})


def blocks(content: bytes, _encoding: str | None) -> Iterator[str]:
    if content.startswith(_OLD_CONTAINER):
        raise InputError("This Word file is encrypted, or is a .doc. Save it as .docx, without a password.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(archive)
        main = docx.Document(io.BytesIO(content)).part
        others = [link for kind in _OTHER_PARTS for link in main.rels.values() if link.reltype == kind]
        roots = [main.element, *(parse_xml(link.target_part.blob) for link in others)]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, etree.LxmlError, KeyError, ValueError, RuntimeError) as error:
        if "depth" in str(error):
            raise InputError("The markup is nested more than 256 levels deep. Save it as text.") from None
        raise InputError("This is not a whole Word document. Save it again as .docx.") from None
    for root in roots:
        yield from _paragraphs(root)


def _check_size(archive: zipfile.ZipFile) -> None:
    refuse_zip_bomb(archive)
    if sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml")) > _MAX_XML_BYTES:
        raise InputError(f"Its markup is over the limit of {_MAX_XML_BYTES >> 20} MB. Split the document.")


def _paragraphs(root: Any) -> Iterator[str]:
    """python-docx's own `text` leaves out insertions, fields, content controls and text boxes."""
    etree.strip_elements(root, *_NOT_TEXT)
    hidden = [mark for mark in root.iter(qn("w:vanish")) if mark.get(_VALUE) not in ("0", "false", "off")]
    code = [style for style in root.iter(qn("w:pStyle")) if style.get(_VALUE) in _CODE_STYLES]
    for mark in hidden + code:
        owner = mark.getparent().getparent()
        if owner.tag in (_RUN, _PARAGRAPH):
            del owner[1:]  # all but its properties, which come first
    # A text box lies within a paragraph, and has paragraphs of its own.
    open_paragraphs: list[list[str]] = [[]]
    for event, element in etree.iterwalk(root, ("start", "end"), tag=(_PARAGRAPH, _TEXT, *_CHARACTERS)):
        if element.tag != _PARAGRAPH:
            if event == "end":
                open_paragraphs[-1].append(_CHARACTERS.get(element.tag) or element.text or "")
        elif event == "start":
            open_paragraphs.append([])
        else:
            yield "".join(open_paragraphs.pop())
