"""Make users' text safe to show: a name or a document must not move the cursor or retitle the window."""

CONTROLS = (*range(0x20), *range(0x7F, 0xA0))
"""The code points that a terminal may act on."""
_REORDERING = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in (*CONTROLS, *_REORDERING) if chr(code) not in "\t\n"}


def escaped(text: object) -> str:
    r"""The text with its control characters spelt out, as in `\x1b`. Tabs and line feeds stay."""
    return str(text).translate(_ESCAPES)


def one_line(text: object) -> str:
    """As `escaped`, with a space for each line feed."""
    return escaped(text).strip().replace("\n", " ")
