"""The word2vec format: a line with the number of vectors and their length, then each word and its vector."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple, TextIO

import numpy as np
from xopen import xopen

from ducklink._core.arrays import Array
from ducklink.errors import InputError
from ducklink.formats.files import StrPath, format_suffix, open_binary, open_text
from ducklink.storage.atomic import atomic_output

_BLOCK_VALUES = 1 << 22
_SEPARATOR = re.compile(r"[ \t\n\r\f\v]")


class WordVectors(NamedTuple):
    words: list[str]
    vectors: Array
    """float32 (words, dim)"""


def as_words(ids: Sequence[str]) -> list[str]:
    """The format has no quoting, so white space becomes `_`, as in word2vec's own phrases."""
    words = [_SEPARATOR.sub("_", name) for name in ids] if _SEPARATOR.search("".join(ids)) else list(ids)
    if len(set(words)) < len(words):
        [(word, _)] = Counter(words).most_common(1)
        clash = " and ".join(repr(name) for name, other in zip(ids, words, strict=True) if other == word)
        raise InputError(
            f"The word2vec format cannot hold spaces, and {clash} would both become {word!r}. Rename one."
        )
    return words


def write_word2vec(path: StrPath, ids: Sequence[str], vectors: Array) -> None:
    """Write the text format, compressed if the suffix says so, with digits enough to read back exactly."""
    import polars as pl

    words = pl.Series("word", as_words(ids), pl.String)
    count, dim = vectors.shape
    block_rows = max(1, _BLOCK_VALUES // dim)
    with atomic_output(path) as scratch, xopen(scratch, "wb", threads=0) as out:
        out.write(f"{count} {dim}\n".encode())
        for first in range(0, count, block_rows):
            rows = slice(first, first + block_rows)
            block = pl.from_numpy(vectors[rows], orient="row").insert_column(0, words[rows])
            out.write(block.write_csv(include_header=False, separator=" ", quote_style="never").encode())


def read_word2vec(path: StrPath, *, limit: int | None = None) -> WordVectors:
    """The first `limit` vectors, or all. `.bin` is the binary format; text may lack its header (GloVe)."""
    entries = _binary_entries(path) if format_suffix(path) == ".bin" else _text_entries(path)
    words, values = [], bytearray()
    for word, vector in islice(entries, limit):
        if not np.isfinite(vector).all():
            raise InputError(f"The vector of {word!r} is not finite. Remove it or train again.", path=path)
        words.append(word)
        values += vector.tobytes()
    if not words:
        raise InputError("This file holds no vectors. Give one in word2vec or GloVe format.", path=path)
    return WordVectors(words, np.frombuffer(values, "<f4").reshape(len(words), -1))


def _parse_header(line: str | bytes) -> tuple[int, int] | None:
    try:
        count, dim = map(int, line.split())
    except ValueError:
        return None
    return (count, dim) if count >= 0 and dim > 0 else None


def _check_count(found: int, promised: int, path: StrPath) -> None:
    if found != promised:
        raise InputError(
            f"The header promises {promised:,} vectors, but {found:,} follow. Download or copy it again.",
            path=path,
        )


def _text_entries(path: StrPath) -> Iterator[tuple[str, Array]]:
    with open_text(path) as stream:
        lines = _filled_lines(stream)
        if (first := next(lines, None)) is None:
            return
        header = _parse_header(first[1])
        dim = header[1] if header else first[1].count(" ")
        found = 0
        for number, line in lines if header else chain([first], lines):
            yield _parse_line(line, dim, path, number)
            found += 1
        if header:
            _check_count(found, header[0], path)


def _filled_lines(stream: TextIO) -> Iterator[tuple[int, str]]:
    return ((number, text) for number, line in enumerate(stream, 1) if (text := line.rstrip(" \r\n")))


def _parse_line(line: str, dim: int, path: StrPath, number: int) -> tuple[str, Array]:
    word, *values = line.rsplit(" ", dim)  # from the right, because some of GloVe's words hold spaces
    try:
        return word, np.array(values, "<f4").reshape(max(dim, 1))
    except ValueError:
        raise InputError(
            f"Expected a word and {dim or 'its'} numbers, separated by spaces. "
            "Correct the line; if the file is binary, give it the suffix .bin.",
            path=path,
            line=number,
        ) from None


def _binary_entries(path: StrPath) -> Iterator[tuple[str, Array]]:
    with open_binary(path) as stream:
        if (header := _parse_header(stream.readline())) is None:
            raise InputError(
                "Expected the number of vectors and their length. For fastText, give the .vec file.",
                path=path,
                line=1,
            )
        count, dim = header
        for found in range(count):
            word, values = _read_word(stream), stream.read(4 * dim)
            if len(values) < 4 * dim:
                _check_count(found, count, path)
            # The original tool cuts long words at a byte limit, at times inside a character.
            yield word.decode(errors="replace"), np.frombuffer(values, "<f4")


def _read_word(stream: io.BufferedReader) -> bytes:
    """Up to the next space. Some writers end the previous vector with a newline."""
    word = bytearray()
    while (byte := stream.read(1)) not in (b" ", b""):
        word += byte
    return bytes(word.lstrip(b"\n"))
