"""Plain text and links from MediaWiki markup. Templates are dropped, not expanded.

A full parser is several times too slow for a dump. Every step here is linear in the length of a page.
"""

import html
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple
from unicodedata import category

from ducklink.formats.kb.titles import link_title, page_id

# Every wiki understands these besides its own namespaces, and these are its sister projects.
_NOT_ARTICLES = frozenset(
    "media special talk user project wp wikipedia file image mediawiki template help category portal "  # noqa: SIM905
    "wikt wiktionary commons meta species wikibooks wikidata wikinews wikiquote wikisource wikispecies "
    "wikiversity wikivoyage".split()
)
_INTERWIKI = re.compile(r"[a-z]{1,3}(-[a-z-]+)?|simple")
_MEDIA_FILE = re.compile(r"\.(jpe?g|png|svg|gif|tiff?|og[agv]|webm|pdf)$", re.IGNORECASE)

_HIDDEN_TAGS = (
    "ref|references|math|chem|ce|gallery|timeline|imagemap|score|source|syntaxhighlight|pre|graph|nowiki"
)
_HIDDEN = re.compile(rf"<!--|<({_HIDDEN_TAGS})(?:\s[^<>]*)?(?<!/)>", re.IGNORECASE)
_HIDDEN_ENDS = {tag: re.compile(rf"</{tag}\s*>", re.IGNORECASE) for tag in _HIDDEN_TAGS.split("|")}
_HIDDEN_ENDS[""] = re.compile("-->")

# The few templates whose loss would break a sentence.
_DASH = re.compile(r"\{\{(?:(?:spaced )?[nm]dash|snd)\}\}")
_MEASURE = re.compile(r"\{\{(?:[Cc]onvert|cvt)\|([\d.,]+)\|([a-zA-Z]\w*+)(?<!\bto)(?<!\band)[^{}]*+\}\}")
_WRAPPED = re.compile(
    r"\{\{(?:[Ll]ang\|[\w-]+|[Nn]owrap|[Nn]ihongo)\|((?:[^{}|=\[\]]|\[\[[^{}\[\]]*+\]\])*+)(?:\|[^{}]*+)?\}\}"
)
_TEMPLATE_BRACES = re.compile(r"\{\{|\}\}")
_TABLE_BRACES = re.compile(r"\n[ :]*+(?:\{\||\|\})")
_LINK_BRACKETS = re.compile(r"\[\[|\]\](?!\](?!\]))")
# Letters after a link belong to it, as in [[bus]]es. Each wiki lists its own: the small letters of a script
# with capitals, or Hebrew, Arabic or Indic letters. Scripts that are written without spaces have none.
_SMALL_LETTERS = "".join(letter for letter in map(chr, range(0x2000)) if category(letter) == "Ll")
_CASELESS_LETTERS = "\u05d0-\u05ea\u0621-\u065f\u0671-\u06d3\u0900-\u0963\u0971-\u0dff"
_TRAIL = f"[{_SMALL_LETTERS}{_CASELESS_LETTERS}]*"
_LINK = r"\[\[([^\[\]|{}<>\n]++)(?:\|([^\[\]]*+))?\]\]"
_LISTED_LINK = re.compile(r"^[*#][^\[\n]*+\[\[([^\[\]|{}<>\n]+)", re.MULTILINE)
_EXTERNAL_LINK = re.compile(r"\[(?:https?:|ftp:)?//[^\s\[\]]*+ ?([^\[\]\n]*+)\]")
_HEADING = re.compile(r"\n=[^\n]*=[ \t]*+(?=\n|$)")
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_DECORATION = re.compile(r"'{5}|'{2,3}(?!')|</?[a-zA-Z][^<>]*+>|__[A-Z]+__")
_LINE_START = re.compile(r"\n(?:[*#:; ]+|-{4,})")
_INDENTED = re.compile(r"^:.*", re.MULTILINE)
# What is left of "({{IPA|...}}; born 1950)".
_EMPTY_START = re.compile(r"\([ ,;]+")
_SPACES = re.compile(r"  +")
_BLANK_LINES = re.compile(r"\n\s+")


class Anchor(NamedTuple):
    start: int
    end: int
    target: str


class Wiki:
    """The markup of one wiki, whose `namespaces` tell links to articles from all others."""

    def __init__(
        self, namespaces: Collection[str] = (), *, capitalise: bool = True, trails: bool = True
    ) -> None:
        self._link = re.compile(f"{_LINK}({_TRAIL * trails})")
        self._own_namespaces = {name.casefold() for name in namespaces if name}
        self._capitalise = capitalise
        self.article_id = lru_cache(1 << 15)(self._article_id)

    def is_article(self, title: str) -> bool:
        """For dumps too old to give each page's namespace."""
        prefix, colon, _ = title.partition(":")
        return not colon or prefix.casefold() not in (self._own_namespaces or _NOT_ARTICLES)

    def _article_id(self, target: str) -> str | None:
        prefix, colon, rest = target.lstrip(" :").partition(":")
        if colon:
            folded = prefix.replace("_", " ").strip().casefold()
            is_foreign = _INTERWIKI.fullmatch(prefix) or _MEDIA_FILE.search(rest.rstrip())
            if is_foreign or folded in self._own_namespaces or folded in _NOT_ARTICLES:
                return None
        return page_id(link_title(target, capitalise=self._capitalise)) or None

    def links(self, markup: str) -> Iterator[tuple[str, str | None]]:
        """The target and the words of each link to an article, in templates, tables and captions too."""
        for target, label, trail in self._link.findall(markup):
            if article := self.article_id(target):
                words = (label or target.lstrip(" :")) + trail
                if "'" in words or "<" in words or "&" in words:
                    words = html.unescape(_undecorated(words))
                yield article, None if "{" in words else " ".join(words.split()) or None

    def listed(self, markup: str) -> list[str]:
        """The articles that a disambiguation page offers: the first link of each item."""
        return [article for target in _LISTED_LINK.findall(markup) if (article := self.article_id(target))]

    def lead(self, markup: str) -> str:
        """The text above the first heading, without the notes that point elsewhere."""
        heading = _HEADING.search("\n" + markup)
        top = markup[: heading.start()] if heading else markup
        return " ".join(self.plain(_INDENTED.sub("", top))[0].split())

    def plain(self, markup: str) -> tuple[str, list[Anchor]]:
        """The running text, and where its links to articles stand."""
        pieces = self._link.split(self._prose(markup))
        text, anchors = [html.unescape(pieces[0])], []
        length = len(text[0])
        for at in range(1, len(pieces), 4):
            target, label, trail, after = pieces[at : at + 4]
            words = html.unescape((label or target.lstrip(" :")) + trail)
            if (article := self.article_id(target)) and words.strip():
                start = length + len(words) - len(words.lstrip())
                anchors.append(Anchor(start, length + len(words.rstrip()), article))
            text += words, html.unescape(after)
            length += len(words) + len(text[-1])
        return "".join(text), anchors

    def _prose(self, markup: str) -> str:
        """The running text, with all markup removed except simple links."""
        markup = _WRAPPED.sub(r"\1", _MEASURE.sub(r"\1 \2", _DASH.sub("–", "\n" + markup)))
        markup = _without(markup, _outermost(markup, _TEMPLATE_BRACES, "{"))
        if "{|" in markup:
            markup = _without(markup, _outermost(markup, _TABLE_BRACES, "{"))
        links = _outermost(markup, _LINK_BRACKETS, "[")
        markup = _without(
            markup, [span for span in links if self._is_embedded(markup[span[0] + 2 : span[1] - 2])]
        )
        markup = _undecorated(_EXTERNAL_LINK.sub(r"\1", _HEADING.sub("", markup)))
        markup = _EMPTY_START.sub("(", _LINE_START.sub("\n", markup)).replace(" ()", "")
        return _BLANK_LINES.sub("\n", _SPACES.sub(" ", markup)).strip()

    def _is_embedded(self, link: str) -> bool:
        """Whether a link is a picture, a category or another language, which put no words in the text."""
        target, bar, _ = link.partition("|")
        if ":" not in target or target.startswith(":") or self.article_id(target):
            return False
        prefix = target.partition(":")[0].strip().casefold()
        is_namespace = prefix in self._own_namespaces or prefix in ("file", "image", "category")
        return is_namespace or not bar or bool(_MEDIA_FILE.search(target.rstrip()))


def visible(markup: str) -> str:
    """The markup without comments, footnotes, formulas and code."""
    spans, position, unclosed = [], 0, set()
    while opening := _HIDDEN.search(markup, position):
        tag, position = (opening[1] or "").lower(), opening.end()
        ending = None if tag in unclosed else _HIDDEN_ENDS.get(tag)
        if ending and (closing := ending.search(markup, position)):
            spans.append((opening.start(), position := closing.end()))
        else:
            unclosed.add(tag)
    return _without(markup, spans)


def _undecorated(markup: str) -> str:
    return _DECORATION.sub("", _LINE_BREAK.sub(" ", markup))


def _outermost(markup: str, brackets: re.Pattern[str], opener: str) -> list[tuple[int, int]]:
    """The spans of the pairs of brackets that lie in no other pair. A bracket with no partner is text."""
    starts: list[int] = []
    spans: list[tuple[int, int]] = []
    for bracket in brackets.finditer(markup):
        if opener in bracket[0]:
            starts.append(bracket.start())
        elif starts:
            start = starts.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, bracket.end()))
    return spans


def _without(markup: str, spans: list[tuple[int, int]]) -> str:
    kept, position = [], 0
    for start, end in spans:
        kept.append(markup[position:start])
        position = end
    return "".join(kept) + markup[position:]
