"""Abbreviations that a text defines for itself, as in "World Health Organization (WHO)"."""

import re

_IN_BRACKETS = re.compile(r"[(\[]\s?(\w[\w.&/-]{1,9}(?: \w{1,4})?)\s?[)\];,]")
_CLAUSE_BREAK = re.compile(r"[.;:!?]\s|[()\[\]]")
_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r"\w[\w.&/-]*\w|\w")
_LOOK_BACK = 160


def find_abbreviations(text: str) -> dict[str, tuple[int, int]]:
    """Each short form, with the offsets of its long form. The first definition holds."""
    found: dict[str, tuple[int, int]] = {}
    for match in _IN_BRACKETS.finditer(text):
        short = match[1]
        if short in found or 3 * sum(map(str.isupper, short)) < len(short) - 1:
            continue
        clause = _CLAUSE_BREAK.split(text[max(match.start() - _LOOK_BACK, 0) : match.start()])[-1]
        start = _long_form_start(short, clause)
        if start is not None and short not in clause[start:] and len(clause[start:].rstrip()) > len(short):
            offset = match.start() - len(clause)
            found[short] = offset + start, offset + len(clause.rstrip())
    return found


def spell_out(surface: str, long_forms: dict[str, str]) -> str:
    """`surface` with its short forms replaced, whole or as words of it."""

    def token(match: re.Match[str]) -> str:
        return _long_form(match[0], long_forms) or _WORD.sub(word, match[0])

    def word(match: re.Match[str]) -> str:
        return _long_form(match[0], long_forms) or match[0]

    return long_forms.get(surface) or _TOKEN.sub(token, surface)


def _long_form(short: str, long_forms: dict[str, str]) -> str | None:
    return long_forms.get(short) or long_forms.get(short.removesuffix("s")) or long_forms.get(short + "s")


def _long_form_start(short: str, clause: str) -> int | None:
    letters = [letter.lower() for letter in short if letter.isalnum()]
    starts = [word.start() for word in _WORD.finditer(clause)][-min(len(letters) + 5, 2 * len(letters)) :]
    if not starts:
        return None
    initials = [clause[start].lower() for start in starts]
    if sorted(initials[-len(letters) :]) == sorted(letters):
        return starts[-len(letters)]
    return _in_order(letters, clause, starts)


def _in_order(letters: list[str], clause: str, starts: list[int]) -> int | None:
    """After Schwartz and Hearst (2003): match the letters from the right; the first must begin a word."""
    position = len(clause)
    for letter in reversed(letters[1:]):
        position = next((p for p in range(position - 1, starts[0], -1) if clause[p].lower() == letter), 0)
    return next((s for s in reversed(starts) if s < position and clause[s].lower() == letters[0]), None)
