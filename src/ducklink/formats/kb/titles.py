"""The ids of Wikipedia's pages, which join its dumps with Wikidata's sitelinks, KILT and DBpedia."""

import html
import re
from urllib.parse import quote, unquote

_WIKIDATA_ID = re.compile(r"[PQ]\d+")
_SPACES = re.compile(r"[\s_\u200e\u200f]+")
_NEEDS_CLEANING = re.compile(r"[^ -~]|[%&#_]|  ")


def page_id(title: str) -> str:
    """The title with underscores. The page `Q1` is not the item `Q1`, so such titles get a prefix."""
    return f"wikipedia:{title}" if _WIKIDATA_ID.fullmatch(title) else title.replace(" ", "_")


def link_title(target: str, *, capitalise: bool = True) -> str:
    """The title of the page that a link means; empty for a section of the same page."""
    if _NEEDS_CLEANING.search(target):
        target = _SPACES.sub(" ", html.unescape(unquote(target)).partition("#")[0])
    title = target.strip(" :")
    initial = title[:1].upper()
    # Neither the German ß nor a Georgian letter has a capital that starts a word.
    has_capital = len(initial) == 1 and initial == title[:1].title()
    return initial + title[1:] if capitalise and has_capital else title


def article_base(main_page: str) -> str | None:
    """What stands before the title in a wiki's addresses. A title with a namespace may hold a slash."""
    match = re.match(r".*?[?&]title=|\w+://[^/]+/(?:[^/:?]*/)*", main_page.strip())
    return match[0] if match else None


def page_url(base: str, title: str) -> str:
    return base + quote(title.replace(" ", "_"), safe=";@$!*(),/~:")
