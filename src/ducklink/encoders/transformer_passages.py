"""Cut texts into the passages that a transformer reads, each with the tokens that are pooled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from ducklink._core.arrays import Array
from ducklink.storage.parts import Part, save_json

MARKERS = 3
"""Reserved tokens: the start of a mention, its end, and the end of a title."""
_OPENING_DIVISOR, _OVERLAP_DIVISOR = 12, 10
"""A window spends 1/12 of its length on the text's opening, and overlaps each neighbour by 1/10."""
_MAX_CHARACTERS_PER_TOKEN = 32
_SURROGATE = re.compile("[\ud800-\udfff]")


class Passage(NamedTuple):
    """Its vector is the mean of the vectors of `tokens[start:end]`."""

    tokens: tuple[int, ...]
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class TokenSpan:
    """A mention: `tokens[first:last]` of its text."""

    tokens: Array
    first: int
    last: int


@dataclass(frozen=True)
class Passages:
    """A tokenizer, with the rules that make a `Passage` of a mention or an entity."""

    tokenizer: Tokenizer
    cls_token: int
    """[CLS]"""
    sep_token: int
    """[SEP]"""
    marker: int | None
    """The first of the `MARKERS`. With them the vector is that of [CLS]; without, the span's own mean."""

    def __post_init__(self) -> None:
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        # "[SEP]" in a user's text is text.
        self.tokenizer.encode_special_tokens = True

    @classmethod
    def load(cls, part: Part) -> "Passages":
        return cls(Tokenizer.from_buffer(part.bytes("tokenizer.json")), *part.json("reserved.json"))

    def save(self, folder: Path) -> None:
        self.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        save_json(folder / "reserved.json", [self.cls_token, self.sep_token, self.marker])

    def place(self, texts: Sequence[str], owners: Array, starts: Array, ends: Array) -> list[TokenSpan]:
        """Tokenise. Span `s` is `texts[owners[s]][starts[s]:ends[s]]`; `owners` is sorted."""
        places = []
        bounds = np.searchsorted(owners, np.arange(len(texts) + 1))
        for text, own in zip(texts, map(slice, bounds[:-1], bounds[1:]), strict=True):
            encoding = self.tokenizer.encode(_cleaned(text), add_special_tokens=False)
            tokens, offsets = np.array(encoding.ids, np.int32), np.array(encoding.offsets).reshape(-1, 2)
            firsts = np.searchsorted(offsets[:, 1], starts[own], side="right")
            lasts = np.maximum(np.searchsorted(offsets[:, 0], ends[own]), firsts)
            places += [TokenSpan(tokens, *span) for span in zip(firsts.tolist(), lasts.tolist(), strict=True)]
        return places

    def mention(self, place: TokenSpan, length: int) -> Passage:
        """The passage of at most `length` tokens for a mention."""
        return (
            self._in_window(place, length)
            if self.marker is None
            else self._marked(place, length, self.marker)
        )

    def titled(
        self, texts: Sequence[tuple[str, str]], length: int, *, parallel: bool = False
    ) -> list[Passage]:
        """A passage for each title and description. `parallel` starts threads that a fork would lose."""
        limit = length * _MAX_CHARACTERS_PER_TOKEN
        pieces = [_cleaned(piece[:limit]) for text in texts for piece in text]
        if parallel:
            encodings = self.tokenizer.encode_batch_fast(pieces, add_special_tokens=False)
        else:
            encodings = [self.tokenizer.encode(piece, add_special_tokens=False) for piece in pieces]
        pairs = zip(encodings[::2], encodings[1::2], strict=True)
        return [self._titled(title.ids, text.ids, length) for title, text in pairs]

    def _titled(self, title: list[int], text: list[int], length: int) -> Passage:
        named = title[: length // 2]
        described = text[: length - len(named) - 3]
        between = self.sep_token if self.marker is None else self.marker + 2
        tokens = (self.cls_token, *named, between, *described, self.sep_token)
        return Passage(tokens, 1, 1 + max(len(named), 1)) if self.marker is None else Passage(tokens, 0, 1)

    def _marked(self, place: TokenSpan, length: int, marker: int) -> Passage:
        """The mention between two markers, with as much context on each side as fits."""
        tokens, first = place.tokens, place.first
        last = min(place.last, first + length // 2)
        room = length - 4 - (last - first)
        left = min(first, max(room // 2, room - (len(tokens) - last)))
        before, own, after = (
            tokens[first - left : first],
            tokens[first:last],
            tokens[last : last + room - left],
        )
        marked = (*before.tolist(), marker, *own.tolist(), marker + 1, *after.tolist())
        return Passage((self.cls_token, *marked, self.sep_token), 0, 1)

    def _in_window(self, place: TokenSpan, length: int) -> Passage:
        """The windows depend on the text alone, so the mentions that fall in one share its pass."""
        tokens, first = place.tokens, place.first
        opening, margin = length // _OPENING_DIVISOR, length // _OVERLAP_DIVISOR
        size = length - 3 - opening
        stride = size - 2 * margin
        start = max(first - margin - opening, 0) // stride * stride
        if start:
            start = min(start + opening, max(len(tokens) - size, opening))
        head = [self.cls_token, *tokens[:opening].tolist(), self.sep_token] if start else [self.cls_token]
        body = tokens[start : start + length - len(head) - 1].tolist()
        at = len(head) + min(first - start, len(body))
        end = min(len(head) + place.last - start, len(head) + len(body))
        return Passage((*head, *body, self.sep_token), at, max(end, at + 1))


def _cleaned(text: str) -> str:
    """The tokenizer refuses half of a surrogate pair."""
    return _SURROGATE.sub("\ufffd", text)
