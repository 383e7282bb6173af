"""The words that are no prose: those inside URLs, e-mail addresses, file names and tags."""

import re

import numpy as np

from ducklink._core.arrays import Array
from ducklink.batch.tokenised import TokenisedBatch

_TAG = re.compile(
    r"</?[A-Za-z][\w:-]*(?:\s+[\w:-]+=(?:\"[^\"<>]*\"|'[^'<>]*'|[^\s<>]+)|\s+[\w:-]+(?=[^<>]{0,200}=))*\s*/?>"
)
_ADDRESS_SIGN = re.compile(r"://|www\.|@[\w-]+\.\w")
_ADDRESS_END = re.compile(r"[^\s<>\"]*")
_ADDRESS_START = re.compile(r"[\w.%+-]{0,64}\Z")


def markup_regions(tokenised: TokenisedBatch) -> Array:
    """Where each address or tag starts and ends in `words.codes`, in no order."""
    regions = []
    for origin, text in zip(tokenised.words.text_starts.tolist(), tokenised.texts, strict=False):
        found = [match.span() for match in _TAG.finditer(text)] if "<" in text else []
        end = 0
        while sign := _ADDRESS_SIGN.search(text, end):
            before = _ADDRESS_START.findall(text, max(sign.start() - 64, 0), sign.start())[0]
            end = rest.end() if (rest := _ADDRESS_END.match(text, sign.end())) else sign.end()
            found.append((sign.start() - len(before), end))
        regions += [(origin + start, origin + end) for start, end in found]
    return np.array(regions, np.int64).reshape(-1, 2)


def in_markup(tokenised: TokenisedBatch) -> Array:
    """A mask of the words."""
    firsts, lasts = tokenised.words.starts.searchsorted(markup_regions(tokenised).T)
    count = len(tokenised.words.starts) + 1
    return np.cumsum(np.bincount(firsts, minlength=count) - np.bincount(lasts, minlength=count))[:-1] > 0
