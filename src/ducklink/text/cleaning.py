"""Undo what markup and typesetting do to names, without moving any character's offset."""

import html

import regex

FILLER = "\ufe0f"
"""It pads a character reference to its old length. It is invisible, and stays with the word before it."""

_REFERENCE = regex.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_FOOTNOTE = regex.compile(r"[⁰¹²³⁴-⁹](?<=\p{L}{3}.)[⁰¹²³⁴-⁹]*")


def clean(text: str) -> str:
    """Resolve HTML character references, and turn footnote numbers into plain marks."""
    if "&" in text:
        text = _REFERENCE.sub(lambda match: html.unescape(match[0]).ljust(len(match[0]), FILLER), text)
    return text if text.isascii() else _FOOTNOTE.sub(lambda match: "*" * len(match[0]), text)
