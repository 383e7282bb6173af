"""Write labelled documents as text with brackets."""

import re

from ducklink import Document, Mention

_MARK = re.compile(r"\[([^\]|]+)(?:\|([^\]]+))?\]")


def marked(text: str, **fields) -> Document:
    """ "[Paris|paris-fr]" is a mention with its label, "[Paris]" is NIL, and "[Paris|?]" is unlabelled."""
    plain, mentions, position = "", [], 0
    for match in _MARK.finditer(text):
        plain += text[position : match.start()]
        gold = {None: (), "?": None}.get(match[2], (match[2],))
        mentions.append(Mention(len(plain), len(plain) + len(match[1]), gold))
        plain, position = plain + match[1], match.end()
    return Document(plain + text[position:], mentions, **fields)
