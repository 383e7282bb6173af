"""brat standoff: a text in `NAME.txt` and its annotations in `NAME.ann`."""

import re
from collections import defaultdict
from pathlib import Path

from ducklink.errors import InputError
from ducklink.formats.corpus.labels import spellings
from ducklink.formats.corpus.spans import check_span, merged
from ducklink.formats.files import located, open_text
from ducklink.records import Document, Mention

_SPAN = re.compile(r"(T\S+)\t\S+ (\d+ \d+(?:;\d+ \d+)*)(?:\t(.*))?")
_NORMALISATION = re.compile(r"N\S+\t\S+ (\S+) ([^:\s]+):([^\t]+)(?:\t.*)?")
_NOTE = re.compile(r"#\S*\t\S+ (\S+)(?:\t(.*))?")
# Relations, events, attributes, modifications and equivalences say nothing about links.
_OTHER = re.compile(r"[REAM*]\S*\t.*")


def read(path: Path, encoding: str | None) -> Document:
    """The document of either file of a pair. A span's label is its normalisation, or else its note."""
    annotations = path.with_suffix(".ann")
    with open_text(path.with_suffix(".txt"), encoding) as file:
        text = file.read()
    spans: dict[str, tuple[int, int]] = {}
    ids: defaultdict[str, list[str]] = defaultdict(list)
    notes: defaultdict[str, list[str]] = defaultdict(list)
    with open_text(annotations, encoding) as file:
        for number, line in enumerate((line.rstrip("\r\n") for line in file), 1):
            with located(str(annotations), number):
                if span := _SPAN.fullmatch(line):
                    spans[span[1]] = _span(text, span[2], span[3])
                elif link := _NORMALISATION.fullmatch(line):
                    ids[link[1]] += [f"{link[2]}:{link[3]}", link[3]]
                elif note := _NOTE.fullmatch(line):
                    notes[note[1]].append(note[2] or "")
                elif line.strip() and not _OTHER.fullmatch(line):
                    raise InputError("This is not brat standoff. Write `T1<tab>Type start end<tab>text`.")
    mentions = (Mention(*span, spellings(ids[name] or notes[name])) for name, span in spans.items())
    return Document(text, merged(mentions), str(path.with_suffix("")))


def _span(text: str, fragments: str, quoted: str | None) -> tuple[int, int]:
    """A discontinuous mention becomes the span from its first fragment to its last."""
    edges = [int(edge) for edge in re.split("[ ;]", fragments)]
    check_span(text, min(edges), max(edges), quoted if len(edges) == 2 else None)
    return min(edges), max(edges)
