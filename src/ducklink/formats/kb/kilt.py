"""KILT's knowledge source: Wikipedia as JSON Lines, in plain paragraphs with their anchors."""

from collections.abc import Sequence
from itertools import accumulate, takewhile
from pathlib import Path

import msgspec

from ducklink.formats.kb import dumps
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.page_links import PageLinks
from ducklink.formats.kb.spill import RowBuffer, Spill
from ducklink.formats.kb.titles import link_title, page_id, page_url
from ducklink.formats.kb.wikitext import Anchor

_BASE = "https://en.wikipedia.org/wiki/"
_SECTION = "Section::::"
_BULLET = "BULLET::::"


class _Anchor(msgspec.Struct, gc=False):
    text: str
    href: str
    paragraph_id: int
    start: int
    end: int
    wikipedia_title: str | None = None

    def target(self) -> str:
        return page_id(self.wikipedia_title or link_title(self.href))


class _Wikidata(msgspec.Struct, gc=False):
    wikidata_id: str | None = None


class _Page(msgspec.Struct, gc=False):
    wikipedia_id: str | int
    wikipedia_title: str
    text: list[str]
    anchors: list[_Anchor] = []
    categories: str | None = None
    wikidata_info: _Wikidata | None = None


def read(paths: Sequence[Path], spill: Spill, options: SourceOptions) -> None:
    """Add the articles to `spill`, and write their anchors to `options.links_corpus` if it is set."""
    links, decoder = PageLinks(spill), msgspec.json.Decoder(_Page)
    corpus = None if options.links_corpus is None else Path(options.links_corpus)
    with spill.buffer("entities") as entities:
        for path in paths:
            with dumps.reading(path, spill, options) as advance:
                for number, line in enumerate(dumps.byte_lines(path, options.encoding), 1):
                    if not line.isspace():
                        page = dumps.decode_line(decoder, line, path, number)
                        _add_page(page, entities, links, spill, with_text=corpus is not None)
                        advance(1)
    links.finish(corpus)


def _add_page(page: _Page, entities: RowBuffer, links: PageLinks, spill: Spill, *, with_text: bool) -> None:
    entity, title = str(page.wikipedia_id), page.wikipedia_title.strip()
    anchors = [
        anchor for anchor in page.anchors if 0 <= anchor.paragraph_id < len(page.text) and anchor.target()
    ]
    if title.endswith("(disambiguation)") or "disambiguation pages" in (page.categories or "").lower():
        spill.left_out("disambiguation pages, which give aliases only")
        firsts = {anchor.paragraph_id: anchor for anchor in reversed(anchors)}
        listed = [anchor.target() for at, anchor in firsts.items() if page.text[at].startswith(_BULLET)]
        links.add_disambiguation(page_id(title), title.removesuffix(" (disambiguation)"), listed)
        return
    # The first paragraph repeats the title.
    paragraphs = page.text[1:] if page.text and page.text[0].strip() == title else page.text
    lead = "".join(f"{text} " for text in takewhile(lambda text: not text.startswith(_SECTION), paragraphs))
    item = page.wikidata_info and page.wikidata_info.wikidata_id
    # The title "1984" would pass for the id of another page.
    others = [other for other in (page_id(title), item) if other and not other.isdecimal()]
    description = " ".join(lead.replace(_BULLET, "").split()) or None
    entities.add(entity, title or None, description, None, None, None, page_url(_BASE, title), others)
    links.add_article(
        page_id(title), entity, ((anchor.target(), anchor.text.strip() or None) for anchor in anchors)
    )
    if with_text:
        links.add_text(entity, *_marked_text(page.text, anchors, spill))


def _marked_text(paragraphs: list[str], anchors: list[_Anchor], spill: Spill) -> tuple[str, list[Anchor]]:
    lines = [text if text.endswith("\n") else f"{text}\n" for text in paragraphs]
    starts = [0, *accumulate(map(len, lines))]
    marks = [
        Anchor(starts[at] + anchor.start, starts[at] + anchor.end, anchor.target())
        for anchor in anchors
        if 0 <= anchor.start < anchor.end <= len(lines[at := anchor.paragraph_id])
        and lines[at][anchor.start : anchor.end] == anchor.text
    ]
    spill.left_out("anchors of the corpus whose offsets miss their text", len(anchors) - len(marks))
    return "".join(lines), marks
