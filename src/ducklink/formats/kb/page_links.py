"""Links between Wikipedia's pages, resolved once every title is known, into edges, priors and a corpus."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl
from xopen import xopen

from ducklink.formats.corpus.jsonl import encode_line
from ducklink.formats.kb.spill import Parts, Spill, in_ranges, looked_up
from ducklink.formats.kb.wikitext import Anchor
from ducklink.storage.atomic import atomic_output

_MAX_REDIRECT_HOPS = 3
_TEXTS_PER_BATCH = 500
_AMBIGUOUS = ""
"""What the title of a disambiguation page resolves to."""


def _schema(*texts: str, numbers: Sequence[str] = ()) -> pl.Schema:
    return pl.Schema({**dict.fromkeys(texts, pl.String()), **dict.fromkeys(numbers, pl.Int64())})


class PageLinks:
    """Collects pages and links as a dump is read. Titles and targets are spelt as by `titles.page_id`."""

    def __init__(self, spill: Spill) -> None:
        self._spill = spill
        self._pages = spill.new_parts(_schema("target", "entity"))
        self._redirected = spill.new_parts(self._pages.schema)
        self._external_redirects = spill.new_parts(self._pages.schema)
        """Redirects that lead out of the dump."""
        self._redirects = spill.new_parts(_schema("title", "alias", "target"))
        self._links = spill.new_parts(_schema("subject", "target", "alias"))
        self._texts = spill.new_parts(_schema("id", "text", numbers=["document"]))
        self._anchors = spill.new_parts(_schema("target", numbers=["document", "start", "end"]))
        self._title_rows, self._redirect_rows = self._pages.buffer(), self._redirects.buffer()
        self._link_rows, self._anchor_rows = self._links.buffer(), self._anchors.buffer()
        self._text_rows = self._texts.buffer(_TEXTS_PER_BATCH)
        self._documents = 0

    def add_article(self, title: str, entity: str, links: Iterable[tuple[str, str | None]]) -> None:
        self._title_rows.add(title, entity)
        self._link_rows.extend((entity, target, words) for target, words in links)

    def add_redirect(self, title: str, alias: str, target: str) -> None:
        self._redirect_rows.add(title, alias, target)

    def add_disambiguation(self, title: str, alias: str, targets: Iterable[str]) -> None:
        self._title_rows.add(title, _AMBIGUOUS)
        self._link_rows.extend((None, target, alias) for target in targets)

    def add_text(self, entity: str, text: str, anchors: Sequence[Anchor]) -> None:
        if anchors:
            self._documents += 1
            self._text_rows.add(entity, text, self._documents)
            self._anchor_rows.extend((target, self._documents, start, end) for start, end, target in anchors)

    def finish(self, corpus: Path | None) -> None:
        """Resolve the links, add them to the KB, and write the texts to `corpus` if it is given."""
        for rows in (
            self._title_rows,
            self._redirect_rows,
            self._link_rows,
            self._anchor_rows,
            self._text_rows,
        ):
            rows.flush()
        self._resolve_redirects()
        self._add_edges_and_priors()
        if corpus is not None:
            self._write_corpus(corpus)
        for parts in (self._redirects, self._links, self._texts, self._anchors):
            parts.discard()

    def _resolved(self, rows: Parts, *more: Parts) -> Iterator[pl.DataFrame]:
        """Rows with the `entity` that their target names, or null if it lies outside the dump."""
        titles = pl.concat(parts.scan() for parts in (self._pages, self._redirected, *more))
        return looked_up(rows.scan(), titles, "target", self._spill.folder)

    def _unambiguous(self, links: Parts) -> Iterator[pl.DataFrame]:
        """Links with their `entity`, or title if outside the dump. None to disambiguation pages."""
        for piece in self._resolved(links, self._external_redirects):
            entity = pl.coalesce("entity", "target")
            yield piece.with_columns(entity).filter(pl.col("entity") != _AMBIGUOUS)

    def _resolve_redirects(self) -> None:
        """Each round reaches the redirects that lead to a title known from the round before."""
        pending = self._redirects
        for _ in range(_MAX_REDIRECT_HOPS):
            rows, pending = pending, self._spill.new_parts(pending.schema)
            for piece in self._resolved(rows):
                pending.add(piece.filter(pl.col("entity").is_null()))
                found = piece.drop_nulls("entity")
                self._redirected.add(found.select("entity", target="title"))
                ambiguous = (found["entity"] == _AMBIGUOUS).sum()
                self._spill.left_out("redirects to disambiguation pages", int(ambiguous))
                names = found.filter(pl.col("entity") != _AMBIGUOUS).group_by(
                    id="entity", maintain_order=True
                )
                self._spill.add("entities", names.agg(aliases="alias", other_ids="title"))
        # Their targets may be in another source, and links through them should meet there.
        self._spill.add("aliases", pending.scan().select("alias", entity="target"))
        self._external_redirects.add(pending.scan().select(target="title", entity="target"))

    def _add_edges_and_priors(self) -> None:
        counts = self._spill.new_parts(_schema("entity", "alias", numbers=["count"]))
        for links in self._unambiguous(self._links):
            edges = links.select("subject", object="entity").filter(pl.col("subject") != pl.col("object"))
            self._spill.add("edges", edges.unique(maintain_order=True))
            # A disambiguation page has no subject: its links give an alias, but do not add to its count.
            counts.add(links.group_by("entity", "alias").agg(count=pl.col("subject").count()))
        popularity = self._spill.new_parts(_schema("id", numbers=["popularity"]))
        for piece in in_ranges(counts.scan(), "entity", self._spill.folder):
            totals = piece.group_by("entity", "alias").agg(pl.col("count").sum()).sort("entity", "alias")
            self._spill.add("aliases", totals.drop_nulls("alias"))
            popularity.add(totals.group_by(id="entity").agg(popularity=pl.col("count").sum()))
        articles = self._pages.scan().filter(pl.col("entity") != _AMBIGUOUS).select(id="entity")
        for piece in looked_up(articles, popularity.scan(), "id", self._spill.folder):
            self._spill.add("entities", piece.with_columns(pl.col("popularity").fill_null(0)))
        counts.discard()

    def _write_corpus(self, path: Path) -> None:
        """A page outside the dump keeps its title, which another source may know, and is otherwise NIL."""
        mentions = self._spill.new_parts(_schema("entity", numbers=["document", "start", "end"]))
        for piece in self._unambiguous(self._anchors):
            mentions.add(piece)
        rows = pl.concat([self._texts.scan(), mentions.scan()], how="diagonal")
        with atomic_output(path) as scratch, xopen(scratch, "wb", threads=0) as file:
            for piece in in_ranges(rows, "document", self._spill.folder):
                marks = piece.drop_nulls("entity").sort("start").group_by("document")
                texts = piece.drop_nulls("id").select("document", "id", "text", partial=True)
                documents = texts.join(marks.agg(mentions=pl.struct("start", "end", "entity")), "document")
                file.writelines(
                    map(encode_line, documents.sort("document").drop("document").iter_rows(named=True))
                )
        mentions.discard()
