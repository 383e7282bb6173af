"""MediaWiki's XML dumps, such as Wikipedia's `pages-articles`. The parts of one dump are read as one."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ducklink.formats.kb import dumps
from ducklink.formats.kb.options import SourceOptions
from ducklink.formats.kb.page_links import PageLinks
from ducklink.formats.kb.spill import RowBuffer, Spill
from ducklink.formats.kb.titles import article_base, page_id, page_url
from ducklink.formats.kb.wikitext import Wiki, visible

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_REDIRECT = re.compile(r"\s*+#\w++[\s:]*+\[\[([^\]|]+)")
_QUALIFIER = re.compile(r" \([^()]*\)$")
# A dump does not flag these pages, so they are known by the templates of the larger Wikipedias.
_DISAMBIGUATION = re.compile(
    r"\{\{\s*+(?:(?!italic)(?:[a-z-]++ ){0,3}disambiguation(?: cleanup)?|disambig|disamb|dab"
    r"|hndis|geodis|numberdis|homonymie|begriffsklärung|desambiguación|desambiguação|desambiguació"
    r"|disambigua|dp|ujednoznacznienie|förgrening|täsmennyssivu|rozcestník|egyértelműsítő|неоднозначность"
    r"|многозначность|неоднозначність|пояснение|aimai|曖昧さ回避|消歧义|消歧義|동음이의|توضيح)\s*[|}]",
    re.IGNORECASE,
)


def read(paths: Sequence[Path], spill: Spill, options: SourceOptions) -> None:
    """Add the articles to `spill`, and write their links to `options.links_corpus` if it is set."""
    links = PageLinks(spill)
    corpus = None if options.links_corpus is None else Path(options.links_corpus)
    with spill.buffer("entities") as entities:
        for path in paths:
            reader = _PageReader(entities, links, spill, with_texts=corpus is not None)
            with dumps.reading(path, spill, options) as advance:
                for element in dumps.xml_records(path):
                    reader.read(element)
                    advance(1)
    links.finish(corpus)


class _PageReader:
    def __init__(self, entities: RowBuffer, links: PageLinks, spill: Spill, *, with_texts: bool) -> None:
        self._entities, self._links, self._spill, self._with_texts = entities, links, spill, with_texts
        self._wiki = Wiki()
        self._base: str | None = None

    def read(self, element: Any) -> None:
        if element.tag.endswith("siteinfo"):
            namespaces = [namespace.text for namespace in element.iterfind("{*}namespaces/{*}namespace")]
            capitalise = element.findtext("{*}case") != "case-sensitive"
            is_chinese = element.getparent().get(_LANGUAGE, "").startswith("zh")
            self._wiki = Wiki(namespaces, capitalise=capitalise, trails=not is_chinese)
            self._base = article_base(element.findtext("{*}base", ""))
        elif element.tag.endswith("page"):
            self._read_page(element)

    def _read_page(self, page: Any) -> None:
        title, namespace = page.findtext("{*}title"), page.findtext("{*}ns")
        if not title or not (self._wiki.is_article(title) if namespace is None else namespace == "0"):
            self._spill.left_out("pages that are not articles")
            return
        # A dump with history lists the newest revision last.
        revisions = page.findall("{*}revision/{*}text")
        markup = (revisions[-1].text if revisions else None) or ""
        flag, written = page.find("{*}redirect"), _REDIRECT.match(markup)
        # Only dumps too old to have namespaces lack the flag.
        if flag is not None or (written and namespace is None):
            self._add_redirect(
                title, (flag is not None and flag.get("title")) or (written[1] if written else "")
            )
            return
        markup = visible(markup)
        if title.endswith("(disambiguation)") or "__DISAMBIG__" in markup or _DISAMBIGUATION.search(markup):
            self._spill.left_out("disambiguation pages, which give aliases only")
            self._links.add_disambiguation(
                page_id(title), _QUALIFIER.sub("", title), self._wiki.listed(markup)
            )
        else:
            self._add_article(title, markup)

    def _add_redirect(self, title: str, target: str) -> None:
        if article := self._wiki.article_id(target):
            self._links.add_redirect(page_id(title), title, article)
        else:
            self._spill.left_out("redirects that lead to no article")

    def _add_article(self, title: str, markup: str) -> None:
        entity = page_id(title)
        uri = page_url(self._base, title) if self._base else None
        self._entities.add(entity, title, self._wiki.lead(markup) or None, None, None, None, uri, None)
        self._links.add_article(entity, entity, self._wiki.links(markup))
        if self._with_texts:
            self._links.add_text(entity, *self._wiki.plain(markup))
