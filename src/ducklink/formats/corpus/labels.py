"""The equivalent ids under which a knowledge base may list a corpus's label.

A corpus says `http://dbpedia.org/resource/New_York` or `D003924` where the KB says `New_York` or
`MESH:D003924`. A mention accepts every spelling, the one in the file first.
"""

import re
from collections.abc import Iterable
from urllib.parse import unquote

_NIL = re.compile(r"-1?|--NME--|<?NIL>?|NIL_\w+|CUI-less|\S*/notInWiki/.*", re.DOTALL)
_PAGE_URL = re.compile(
    r"https?://(?:([a-z-]+)\.)?(?:dbpedia\.org/(?:resource|page)|wikipedia\.org/wiki)/(.+)"
)

# Each pattern's groups fill the templates beside it.
_EQUIVALENTS = [
    (re.compile(pattern), templates)
    for pattern, templates in (
        (
            r"(?:https?://(?:www\.)?wikidata\.org/(?:entity|wiki)/|wd:|(?i:wikidata):)?(Q\d+)",
            ("{0}", "http://www.wikidata.org/entity/{0}"),
        ),
        (r"(?:(?i:mesh):|https?://id\.nlm\.nih\.gov/mesh/)?([CD]\d{6}(?:\d{3})?)", ("{0}", "MESH:{0}")),
        (r"(?:UMLS:)?(C\d{7})", ("{0}", "UMLS:{0}")),
        (r"https?://purl\.obolibrary\.org/obo/([A-Za-z]+)_(\w+)", ("{0}:{1}",)),
        (r"https?://(?:sws\.|www\.)?geonames\.org/(\d+)(?:/.*)?", ("{0}",)),
    )
]


def spellings(labels: Iterable[str]) -> tuple[str, ...] | None:
    """Every acceptable id for these labels: `()` if they all say NIL, and `None` if they are all blank."""
    written = [label.strip() for label in labels if label.strip()]
    if not written:
        return None
    found: list[str] = []
    for label in written:
        if _NIL.fullmatch(label):
            continue
        found.append(label)
        if page := _PAGE_URL.fullmatch(label):
            found += title_spellings(unquote(page[2]), page[1] or "en")
        for pattern, templates in _EQUIVALENTS:
            if match := pattern.fullmatch(label):
                found += (template.format(*match.groups()) for template in templates)
    return tuple(dict.fromkeys(found))


def title_spellings(title: str, language: str = "en") -> tuple[str, ...]:
    """A Wikipedia page as a title, with underscores or spaces, and as its Wikipedia and DBpedia URLs."""
    page = title.replace(" ", "_")
    dbpedia = "dbpedia.org" if language == "en" else f"{language}.dbpedia.org"
    urls = f"https://{language}.wikipedia.org/wiki/{page}", f"http://{dbpedia}/resource/{page}"
    return tuple(dict.fromkeys((title, page, page.replace("_", " "), *urls)))


def concept_spellings(field: str) -> tuple[str, ...] | None:
    """Biomedical corpora join the ids of a composite mention with `|`, `+`, `,` or `;`; any one is right."""
    return spellings(re.split(r"[|+,;]", field))
